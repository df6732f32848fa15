//! What is kept of one target's report. It holds no times, so equal input gives equal bytes.

use std::cmp::Reverse;

use miesc_findings::{EvidenceLevel, Report, Severity, Status, Technique};
use serde::{Deserialize, Serialize};

/// `miesc scan` on the target tells the rest.
const MAX_PROBLEMS: usize = 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Analysis {
    pub status: Completion,
    /// Why it is not complete.
    pub problems: Vec<String>,
    /// In scope.
    pub files: usize,
    pub lines: usize,
    pub analyzers: Vec<AnalyzerStatus>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Completion {
    Complete,
    /// Something was analysed, but not all.
    Incomplete,
    Failed,
}

impl Completion {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Incomplete => "incomplete",
            Self::Failed => "failed",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AnalyzerStatus {
    pub name: String,
    pub status: Status,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Finding {
    #[serde(rename = "type")]
    pub weakness: String,
    pub severity: Severity,
    pub confidence: f64,
    pub evidence: EvidenceLevel,
    pub location: Location,
    pub message: String,
    pub detected_by: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub contract: Option<String>,
    pub function: Option<String>,
}

impl Analysis {
    pub(crate) fn failed(reason: String) -> Self {
        let (status, problems) = (Completion::Failed, vec![reason]);
        Self { status, problems, files: 0, lines: 0, analyzers: Vec::new(), findings: Vec::new() }
    }

    pub(crate) fn of(report: Report, lines: usize) -> Self {
        let status = match report.complete {
            true => Completion::Complete,
            false if report.is_empty_handed() => Completion::Failed,
            false => Completion::Incomplete,
        };
        let files = report.summary.files_in_scope;
        let of_input = report.coverage.problems.iter().filter(|it| it.incomplete).map(miesc_render::problem_line);
        let unfinished = report.analyzers.iter().filter(|run| !run.is_complete() && files > 0);
        // The problems of the input are what makes an analyzer's run partial, unless it asks a model.
        let of_analyzers = unfinished
            .filter(|run| run.status != Status::Partial || run.technique == Technique::Model)
            .map(|run| format!("{} {}: {}", run.name, run.status.name(), run.reason.as_deref().unwrap_or_default()));
        let problems = of_analyzers.chain(of_input).take(MAX_PROBLEMS).collect();
        let analyzers = report.analyzers.into_iter().map(|run| AnalyzerStatus { name: run.name, status: run.status });
        let findings = report.findings.into_iter().map(Finding::from).collect();
        Self { status, problems, files, lines, analyzers: analyzers.collect(), findings }
    }

    pub(crate) fn has_timed_out(&self) -> bool {
        self.analyzers.iter().any(|analyzer| analyzer.status == Status::TimedOut)
    }

    pub(crate) fn rename_file(&mut self, old: &str, new: &str) {
        let of_findings = self.findings.iter_mut().flat_map(|it| [&mut it.location.file, &mut it.message]);
        for text in of_findings.chain(&mut self.problems).filter(|text| text.contains(old)) {
            *text = text.replace(old, new);
        }
    }

    /// All findings but those that rest on a model's word alone.
    pub(crate) fn counted(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.evidence != EvidenceLevel::Suggested)
    }

    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.counted().filter(|finding| finding.severity == severity).count()
    }

    /// Orders targets so that those with more of the worse findings come first.
    pub(crate) fn rank(&self) -> Reverse<[usize; 5]> {
        Reverse(Severity::ALL.map(|severity| self.count(severity)))
    }
}

impl From<miesc_findings::Finding> for Finding {
    fn from(finding: miesc_findings::Finding) -> Self {
        let miesc_findings::Finding { weakness, severity, confidence, evidence, message, detected_by, .. } = finding;
        let miesc_findings::Location { file, line, column, contract, function, .. } = finding.location;
        let location = Location { file, line, column, contract, function };
        Self { weakness, severity, confidence, evidence: evidence.level, location, message, detected_by }
    }
}
