//! The weakness catalog, and the way from analyzers' observations to a merged, ranked report.

pub mod catalog;
mod coverage;
mod finding;
mod observation;
mod severity;

pub use catalog::Weakness;
pub use coverage::GapKind;
pub use finding::{AnalyzerReport, Classifications, Evidence, EvidenceLevel, Finding, Location, Metadata, Related};
pub use observation::{Check, Observation, Proof, Step, Technique};
pub use severity::Severity;
