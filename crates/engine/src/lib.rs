//! Runs analyzers in stages, within budgets.

mod analyzer;
mod budget;
mod cache;
mod context;
mod job;
mod registry;
mod run;
mod running;
mod schedule;

pub use analyzer::{Analyzer, Availability, Cost, Error, Info, Needs, PassMember, SharedPass, Yield};
pub use cache::Cache;
pub use context::{Cancellation, Context, Output};
pub use job::isolate;
pub use miesc_findings::{Layer, Technique};
pub use registry::{Registry, Selected, Selection, SelectionError};
pub use run::{Plan, Progress, Silent, run};
