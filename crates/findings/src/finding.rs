//! One bug, as a report states it.

use miesc_syntax::Loc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Backing, Balance, Change, Explanation, Location, ProofTest, Severity, Standing, Step, Suppression, Tracking,
    Triage, Weakness,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// `MIESC-` and a fingerprint that survives reformatting, moved lines and edits elsewhere.
    pub id: String,
    /// The catalog id.
    #[serde(rename = "type")]
    pub weakness: String,
    /// The weakness's title, or the auditor's.
    pub title: String,
    pub severity: Severity,
    #[schemars(range(min = 0, max = 1))]
    pub confidence: f64,
    /// The offending operation or, if that lies out of scope, the last place in scope on the way to it.
    pub location: Location,
    /// The span of `location`, in the project that was analysed. A finding that is read back from a file has none.
    #[serde(skip)]
    pub loc: Option<Loc>,
    /// The other places that tell the story, the most telling first.
    pub related: Vec<Related>,
    pub message: String,
    /// Markdown.
    pub description: String,
    /// Markdown.
    pub recommendation: String,
    pub references: Vec<String>,
    pub classifications: Classifications,
    /// Analyzer names.
    pub detected_by: Vec<String>,
    /// What each analyzer said, so that merging loses nothing.
    pub reports: Vec<AnalyzerReport>,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    pub metadata: Metadata,
    pub status: Standing,
    pub triage: Option<Triage>,
    pub suppression: Option<Suppression>,
    /// Set if the run was compared with an earlier one.
    pub baseline: Option<Change>,
    pub tracking: Tracking,
}

impl Finding {
    /// Stands in `detected_by` for a finding that a person wrote.
    pub const AUDITOR: &str = "auditor";

    pub fn is_written_by_auditor(&self) -> bool {
        self.detected_by == [Self::AUDITOR]
    }

    pub fn is_proven(&self) -> bool {
        self.evidence.level == EvidenceLevel::Proven
    }

    /// Whether it rests on a model's word alone, and no auditor has decided on it.
    pub fn is_suggestion(&self) -> bool {
        self.evidence.level == EvidenceLevel::Suggested && self.status == Standing::Open
    }

    /// Whether it counts towards the exit code.
    pub fn can_fail_run(&self) -> bool {
        self.status.is_active() && !self.is_suggestion() && self.baseline != Some(Change::Unchanged)
    }

    /// A copy for the report of another run, in whose project the spans would mean nothing.
    pub(crate) fn without_spans(&self) -> Self {
        let related = self.related.iter().map(|related| Related { loc: None, ..related.clone() }).collect();
        Self { loc: None, related, ..self.clone() }
    }

    /// The severity before any triage.
    pub fn analysed_severity(&self) -> Severity {
        self.triage.as_ref().and_then(|triage| triage.original.severity).unwrap_or(self.severity)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Related {
    #[serde(flatten)]
    pub location: Location,
    pub note: String,
    /// As [`Finding::loc`].
    #[serde(skip)]
    pub loc: Option<Loc>,
    /// Set by [`Report::track_related`](crate::Report::track_related).
    #[serde(skip)]
    pub tracking: Option<Tracking>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Classifications {
    pub swc_id: Option<String>,
    pub cwe_id: Option<String>,
    pub dasp_id: Option<String>,
    /// The category in the newest edition that has one, as in `SC08:2026-Reentrancy`.
    pub owasp: Option<String>,
    /// The category in each edition that has one, the oldest first.
    pub owasp_editions: Vec<String>,
}

impl From<&Weakness> for Classifications {
    fn from(weakness: &Weakness) -> Self {
        let owasp_editions = weakness.owasp_ids();
        Self {
            swc_id: weakness.swc_id(),
            cwe_id: weakness.cwe_id(),
            dasp_id: weakness.dasp_id(),
            owasp: owasp_editions.last().cloned(),
            owasp_editions,
        }
    }
}

/// One analyzer's claim, in its own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AnalyzerReport {
    pub analyzer: String,
    pub check: String,
    /// The catalog id that the check maps to.
    #[serde(rename = "type")]
    pub weakness: String,
    /// On the analyzer's own scale.
    pub severity: String,
    pub confidence: f64,
    pub message: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// Only for a model's claim.
    #[serde(default, skip_serializing_if = "Backing::is_none")]
    pub backing: Backing,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub level: EvidenceLevel,
    /// The replayed transactions of a proven finding, or those that break a property which a model wrote.
    pub trace: Vec<Step>,
    /// The harm that the trace does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// The balances that the trace changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub balances: Vec<Balance>,
    /// All that was guessed or stood in for, to run the trace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<ProofTest>,
}

impl Evidence {
    pub(crate) fn unproven(level: EvidenceLevel) -> Self {
        Self { level, trace: Vec::new(), outcome: None, balances: Vec::new(), assumptions: Vec::new(), test: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceLevel {
    /// By a language model alone.
    Suggested,
    /// By one technique.
    Flagged,
    /// By two techniques.
    Corroborated,
    /// Replayed.
    Proven,
}

impl EvidenceLevel {
    pub fn name(self) -> &'static str {
        match self {
            Self::Suggested => "suggested",
            Self::Flagged => "flagged",
            Self::Corroborated => "corroborated",
            Self::Proven => "proven",
        }
    }
}

/// The only part of a finding that differs between two runs on the same input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Metadata {
    /// RFC 3339, in UTC.
    pub first_detected: String,
    /// The time that the analyzers in `detected_by` took, together.
    pub analysis_duration_ms: u64,
    pub miesc_version: String,
}
