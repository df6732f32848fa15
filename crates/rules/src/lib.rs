//! Every built-in check of source: short queries over the facts of `miesc-sema`, one rule a file.

mod access;
mod analyzer;
mod arithmetic;
mod calls;
mod chain;
mod consistency;
mod coverage;
mod examples;
mod exception;
mod gas;
mod hygiene;
mod liveness;
mod logic;
mod markets;
mod one_cause;
mod overview;
mod pass;
mod places;
pub mod policies;
mod practices;
mod registry;
mod report;
mod rule;
mod signatures;
mod sink;
mod storage;
mod units;
mod upgrades;
mod why;
mod wiring;

pub use analyzer::SourceAnalyzer;
pub use registry::{ANALYZERS, BEST_PRACTICES, GAS, STATIC, UPGRADE_GUARD};
pub use why::why;

/// What nearly every rule needs.
mod prelude {
    pub(crate) use miesc_findings::Severity::{self, High, Informational, Low, Medium};
    pub(crate) use miesc_project::File;
    pub(crate) use miesc_protocol::Protocol;
    pub(crate) use miesc_sema::facts::{Access, Asset, Payment, Usage};
    pub(crate) use miesc_sema::interfaces::erc20;
    pub(crate) use miesc_sema::ir::{self, Builtin, CallKind, Env};
    pub(crate) use miesc_sema::model::{Contract, ContractId, Function, FunctionId, Model, Type, VariableId};
    pub(crate) use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
    pub(crate) use miesc_sema::trace::{Arithmetic, Call, Entry, EntryId, EntryKind, Event, EventKind, Test, Write};
    pub(crate) use miesc_sema::{Facts, U256, effects, naming, proxy};
    pub(crate) use miesc_syntax::{Loc, ast};

    pub(crate) use crate::exception::Exception;
    pub(crate) use crate::overview::Overview;
    pub(crate) use crate::places::{own_place, quote};
    pub(crate) use crate::report::Report;
    pub(crate) use crate::rule::{Code, Query, Rule};
    pub(crate) use crate::sink::Sink;
}
