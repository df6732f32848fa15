//! Settings, the registry of analyzers, plans and runs, for any interface.
//!
//! A client describes what it wants as a [`Request`], and [`Run::prepare`] reads the [`settings`] and makes the plan.
//! [`Run::execute`] then loads the code, runs the analyzers, and applies suppressing comments, the baseline and triage.
//! Nothing here prints, reads the process's arguments or watches for signals: news goes to the client's `Progress` or
//! into the result, and the client holds the plan's `Cancellation`.

mod batch;
pub mod cache;
mod earlier;
mod git;
pub mod harnesses;
mod home;
pub mod merge;
mod pdf;
mod plan;
pub mod policies;
pub mod proving;
mod publish;
pub mod registry;
mod review;
mod run;
pub mod settings;
pub mod tools;
pub mod versions;
mod vouched;
mod why;

pub use batch::BatchPlan;
pub use git::repository_around;
pub use home::{Home, read_report};
pub use miesc_fuzz::Outputs;
pub use plan::Depth;
pub use publish::Publisher;
pub use review::{Baseline, annotate};
pub use run::{Audited, Input, Loaded, Request, Run, start_threads};
pub use why::SourceLine;
