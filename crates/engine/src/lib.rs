//! Runs analyzers in layers, within budgets.

mod analyzer;
mod budget;
mod cache;
mod context;
mod inspect;
mod job;
mod registry;
mod run;

pub use analyzer::{Analyzer, Availability, Cost, Error, Info, Yield};
pub use cache::Cache;
pub use context::{Cancellation, Context, Output};
pub use inspect::{AnyInspector, Inspector};
pub use miesc_findings::{Layer, Technique};
pub use registry::{Registry, Selected, Selection, SelectionError};
pub use run::{Plan, Progress, Silent, run};
