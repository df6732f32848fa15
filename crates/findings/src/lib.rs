//! The weakness catalog, and the way from analyzers' observations to a merged, ranked report.

mod anchor;
pub mod catalog;
mod coverage;
mod finding;
mod fingerprint;
mod layer;
mod location;
mod merge;
mod observation;
mod report;
mod severity;

pub use catalog::Weakness;
pub use coverage::{Coverage, CoverageBuilder, Exclusion, Gap, GapKind, Problem, ScopeOrigins};
pub use finding::{AnalyzerReport, Classifications, Evidence, EvidenceLevel, Finding, Metadata, Related};
pub use layer::Layer;
pub use location::Location;
pub use merge::{Witness, merge};
pub use observation::{Check, Observation, Proof, Step, Technique};
pub use report::{
    AnalyzerRun, LayerCounts, Outcome, Provenance, Report, SCHEMA_VERSION, SeverityCounts, Status, Summary,
};
pub use severity::Severity;
