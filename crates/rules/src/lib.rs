//! The built-in static analyzer: short queries over the facts of `miesc-sema`, one rule a file.

mod access;
mod analyzer;
mod arithmetic;
mod calls;
mod chain;
mod hygiene;
mod logic;
mod markets;
mod registry;
mod rule;
mod signatures;
mod sink;
mod storage;

pub use analyzer::StaticAnalyzer;
pub use markets::exchanges::{Trade, is_spot_quote, trade};

/// What nearly every rule needs.
mod prelude {
    pub(crate) use miesc_findings::Severity::{self, High, Informational, Low, Medium};
    pub(crate) use miesc_project::File;
    pub(crate) use miesc_sema::facts::{Access, Asset, Payment, Usage};
    pub(crate) use miesc_sema::ir::{Builtin, CallKind, Env};
    pub(crate) use miesc_sema::model::{Contract, Function, Model, Type};
    pub(crate) use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
    pub(crate) use miesc_sema::trace::{Arithmetic, ArmId, Call, EntryId, EntryKind, Event, EventKind, Test, Write};
    pub(crate) use miesc_sema::{Facts, U256};
    pub(crate) use miesc_syntax::Loc;

    pub(crate) use crate::rule::{Code, Query, Rule};
    pub(crate) use crate::sink::Sink;
}
