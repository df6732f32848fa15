//! An audit as clients see it.

use miesc_engine::Plan;
use miesc_findings::{AnalyzerRun, Layer, Report, SeverityCounts, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub(crate) struct Audit {
    #[serde(skip)]
    pub number: i64,
    pub id: String,
    pub project: String,
    /// Null for uploaded sources.
    pub path: Option<String>,
    pub state: State,
    /// How often it was started. It starts again after the server is killed.
    pub attempts: u32,
    /// RFC 3339, in UTC.
    pub created_at: String,
    pub started_at: Option<String>,
    pub finished_at: Option<String>,
    /// By layer.
    pub analyzers: Vec<Step>,
    /// Set if there is a report.
    pub result: Option<Outcome>,
    /// The open findings under the project's decisions as they are now. Set if there is a report.
    pub open: Option<SeverityCounts>,
    /// Why it failed.
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AuditState")]
pub(crate) enum State {
    Queued,
    Running,
    Cancelling,
    /// It has a report, which says whether every analyzer finished.
    Done,
    /// If it had started, it has a report of what was found until then.
    Cancelled,
    /// It has no report.
    Failed,
}

impl State {
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled | Self::Failed)
    }
}

/// One analyzer's part in an audit, so far.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AnalyzerProgress")]
pub(crate) struct Step {
    pub name: String,
    pub layer: Layer,
    pub status: Stage,
    pub raw_findings: usize,
    /// What it last said, or why its status is not `ok`.
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(crate) enum Stage {
    Waiting,
    Running,
    #[serde(untagged)]
    Ended(Status),
}

impl Step {
    pub(crate) fn planned(plan: &Plan) -> Vec<Self> {
        let infos = plan.analyzers.iter().map(|selected| selected.analyzer.info());
        let status = Stage::Waiting;
        infos.map(|it| Self { name: it.name.into(), layer: it.layer, status, raw_findings: 0, message: None }).collect()
    }
}

impl From<&AnalyzerRun> for Step {
    fn from(run: &AnalyzerRun) -> Self {
        let AnalyzerRun { name, layer, status, raw_findings, reason, .. } = run.clone();
        Self { name, layer, status: Stage::Ended(status), raw_findings, message: reason }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AuditResult")]
pub(crate) struct Outcome {
    /// Whether all input was understood and every analyzer finished.
    complete: bool,
    /// The open findings, before any decision made through the server.
    pub by_severity: SeverityCounts,
}

impl From<&Report> for Outcome {
    fn from(report: &Report) -> Self {
        Self { complete: report.complete, by_severity: report.summary.by_severity }
    }
}
