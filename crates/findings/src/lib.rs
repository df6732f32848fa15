//! The weakness catalog, and the way from analyzers' observations to a merged, ranked report.

mod anchor;
mod availability;
pub mod baseline;
pub mod catalog;
mod coverage;
pub mod execution;
mod finding;
mod fingerprint;
mod follow;
mod layer;
mod location;
mod merge;
mod model;
mod observation;
mod report;
mod severity;
mod sources;
mod standing;
mod stored;
pub mod suppress;
pub mod threats;
mod tracking;
pub mod triage;
pub mod trial;

pub use availability::AnalyzerEntry;
pub use catalog::Weakness;
pub use coverage::{Coverage, CoverageBuilder, Exclusion, Gap, GapKind, Problem, ScopeOrigins};
pub use finding::{AnalyzerReport, Classifications, Evidence, EvidenceLevel, Finding, Metadata, Related};
pub use follow::FileExists;
pub use layer::Layer;
pub use location::Location;
pub use merge::{Comparison, Pair, Place, State, Witness, comparisons, merge};
pub use model::{Answers, AuditedTwins, Backing, Claims, Explanation, Measurement, ModelScore, ModelUse};
pub use observation::{Balance, Check, Observation, Proof, ProofTest, Step, Technique};
pub use report::{
    AnalyzerRun, LayerCounts, Outcome, Provenance, Report, Repository, SCHEMA_VERSION, SeverityCounts, Status, Summary,
};
pub use severity::Severity;
pub use sources::{Excerpt, SourceFile};
pub use standing::{Change, Decision, Overruled, Rating, Standing, Suppression, Triage, Wording};
pub use stored::{ReadError, read_report_text};
pub use tracking::{StatementTracking, Tracking};
