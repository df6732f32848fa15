//! The built-in analyzers that review a project beyond its bugs: upgrades, threats, gas, practices and tests.

mod advice;
mod gas;
mod practices;
mod threat_model;
mod upgrade_guard;

pub use gas::Gas;
pub use practices::BestPractices;
pub use threat_model::ThreatModeller;
pub use upgrade_guard::UpgradeGuard;

/// What nearly every check needs.
mod prelude {
    pub(crate) use miesc_engine::{Analyzer, AnyInspector, Context, Cost, Error, Info, Inspector};
    pub(crate) use miesc_findings::Severity::{High, Informational, Low, Medium};
    pub(crate) use miesc_findings::{Check, Layer, Observation, Technique};
    pub(crate) use miesc_review::{effects, proxy, roles};
    pub(crate) use miesc_sema::facts::Access;
    pub(crate) use miesc_sema::ir::{self, CallKind};
    pub(crate) use miesc_sema::model::{Contract, ContractId, Function, FunctionId, Type, VariableId};
    pub(crate) use miesc_sema::term::{Origin, Sort, Term, TermId};
    pub(crate) use miesc_sema::trace::{Entry, EntryKind, Event, EventKind, Write};
    pub(crate) use miesc_sema::{Facts, Model};
    pub(crate) use miesc_syntax::{Loc, ast};

    pub(crate) use crate::advice::{Advice, entry_points, observation, own_place};
}
