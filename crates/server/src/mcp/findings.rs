//! The tools that give findings: a line for each, and then any one in full.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use miesc_driver::Audited;
use miesc_driver::proving::abridged;
use miesc_engine::{Info, Progress};
use miesc_findings::{
    AnalyzerRun, Classifications, Evidence, EvidenceLevel, Finding, Location, Report, Severity, SeverityCounts,
    Standing, Status,
};
use miesc_render::problem_line;
use rmcp::model::ProgressNotificationParam;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::silence;
use super::tool::{Call, Tool, or_root};
use crate::problem::Problem;
use crate::request::{AuditOptions, Code, any_case};

const KEPT_REPORTS: usize = 16;
const MAX_LISTED: usize = 10;

/// Finds vulnerabilities in Solidity with the built-in static analysis, which is instant and needs no compiler. Give a
/// `path`, or `sources` that are not saved yet, or neither for the whole workspace. Findings come ranked, a line each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Scan {
    #[serde(flatten)]
    code: Code,
    /// List findings from this severity up; Medium by default. The rest are counted.
    #[serde(default, deserialize_with = "any_case")]
    min_severity: Option<Severity>,
}

/// Runs every available analyzer, and tries to prove serious findings with transactions in an in-memory EVM. It takes
/// seconds to many minutes; bound it with `budget_seconds`. It takes code as `scan` does.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Audit {
    #[serde(flatten)]
    code: Code,
    #[serde(flatten)]
    options: AuditOptions,
    /// List findings from this severity up; Medium by default. The rest are counted.
    #[serde(default, deserialize_with = "any_case")]
    min_severity: Option<Severity>,
}

/// Gives one finding of a recent `scan` or `audit` in full: its code, related places, proof and recommended fix.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetFinding {
    /// As `scan` or `audit` gave it.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Digest {
    /// Whether all input was understood and every analyzer finished.
    complete: bool,
    /// Why it is not complete.
    gaps: Vec<String>,
    /// What a lack of findings says nothing about, and what to do for it.
    not_covered: Vec<String>,
    files_examined: usize,
    /// The analyzers that ran.
    analyzers: Vec<String>,
    /// Those that are not installed, or do not apply.
    skipped: Vec<String>,
    /// All open findings, listed or not.
    open: SeverityCounts,
    findings: Vec<Line>,
}

#[derive(Serialize, JsonSchema)]
struct Line {
    id: String,
    severity: Severity,
    r#type: String,
    /// `file:line`
    at: String,
    message: String,
    evidence: EvidenceLevel,
    /// Left out if it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Standing>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Detail {
    id: String,
    title: String,
    r#type: String,
    severity: Severity,
    confidence: f64,
    status: Standing,
    message: String,
    location: Location,
    /// The other places that tell the story, each as `file:line: note`.
    related: Vec<String>,
    description: String,
    recommendation: String,
    classifications: Classifications,
    detected_by: Vec<String>,
    evidence: Evidence,
}

/// The findings of the last reports, the newest first.
#[derive(Default)]
pub(super) struct Recent(Mutex<VecDeque<Vec<Finding>>>);

impl Recent {
    pub(super) fn keep(&self, findings: Vec<Finding>) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push_front(findings);
        kept.truncate(KEPT_REPORTS);
    }

    fn digest(&self, Audited { project, mut report, .. }: Audited, least: Option<Severity>) -> Digest {
        self.keep(report.findings.clone());
        report.retain_from(least.unwrap_or(Severity::Medium));
        let names = |skipped| {
            let runs = report.analyzers.iter().filter(|run| (run.status == Status::Skipped) == skipped);
            runs.map(|run| run.name.clone()).collect()
        };
        Digest {
            complete: report.complete,
            gaps: gaps(&report),
            not_covered: silence::not_covered(&project, &report),
            files_examined: report.coverage.files_examined.len(),
            analyzers: names(false),
            skipped: names(true),
            open: report.summary.by_severity,
            findings: report.findings.into_iter().map(Line::from).collect(),
        }
    }
}

pub(super) fn gaps(report: &Report) -> Vec<String> {
    let problems = report.coverage.problems.iter().filter(|problem| problem.incomplete).map(problem_line);
    let unfinished = report.analyzers.iter().filter(|run| !run.is_complete()).map(ending);
    let mut gaps: Vec<_> = problems.chain(unfinished).collect();
    if gaps.is_empty() && report.is_empty_handed() {
        gaps.push("nothing was analysed, since no chosen analyzer could run; see `list_analyzers`".to_owned());
    }
    abridged(gaps, MAX_LISTED)
}

fn ending(AnalyzerRun { name, status, reason, .. }: &AnalyzerRun) -> String {
    format!("{name} {}{}", status.name(), reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default())
}

impl From<Finding> for Line {
    fn from(Finding { id, severity, weakness, location, message, evidence, status, .. }: Finding) -> Self {
        let (at, status) =
            (format!("{}:{}", location.file, location.line), (status != Standing::Open).then_some(status));
        Self { id, severity, r#type: weakness, at, message, evidence: evidence.level, status }
    }
}

impl From<Finding> for Detail {
    fn from(finding: Finding) -> Self {
        let related =
            finding.related.iter().map(|it| format!("{}:{}: {}", it.location.file, it.location.line, it.note));
        Self {
            related: abridged(related, MAX_LISTED),
            id: finding.id,
            title: finding.title,
            r#type: finding.weakness,
            severity: finding.severity,
            confidence: finding.confidence,
            status: finding.status,
            message: finding.message,
            location: finding.location,
            description: finding.description,
            recommendation: finding.recommendation,
            classifications: finding.classifications,
            detected_by: finding.detected_by,
            evidence: Evidence { test: None, ..finding.evidence },
        }
    }
}

impl Tool for Scan {
    const NAME: &str = "scan";
    const PAGED: Option<&str> = Some("findings");
    type Answer = Digest;

    async fn run(self, Call { assistant, .. }: &Call) -> Result<Digest, Problem> {
        let scanned = assistant.service.quickly(|service, stop| service.scan(or_root(self.code), stop)).await?;
        Ok(assistant.recent.digest(scanned, self.min_severity))
    }
}

impl Tool for Audit {
    const NAME: &str = "audit";
    const PAGED: Option<&str> = Some("findings");
    const USES_NETWORK: bool = true;
    type Answer = Digest;

    async fn run(self, Call { assistant, context }: &Call) -> Result<Digest, Problem> {
        let (Self { code, options, min_severity }, service) = (self, &assistant.service);
        let mut run = service.quickly(move |service, _| service.prepare(or_root(code), Some(&options))).await?;
        let (sender, mut news) = mpsc::unbounded_channel();
        let total = 2 * run.plan.analyzers.len();
        let progress: Arc<dyn Progress> = Arc::new(Herald { sender, steps: AtomicUsize::new(0) });
        let mut audit = std::pin::pin!(service.in_lane(&service.workers, move |_, stop| {
            run.plan.cancellation = stop;
            Ok(run.execute(&progress)?)
        }));
        loop {
            let (steps, message) = tokio::select! {
                biased;
                Some(step) = news.recv() => step,
                audited = &mut audit => return Ok(assistant.recent.digest(audited?, min_severity)),
            };
            if let Some(token) = context.meta.get_progress_token() {
                let note = ProgressNotificationParam::new(token, steps as f64).with_total(total as f64);
                // A client that has gone is noticed by its cancellation.
                let _ = context.peer.notify_progress(note.with_message(message)).await;
            }
        }
    }
}

/// Progress has to rise with every notification, so each analyzer counts twice: as it starts, and as it ends.
struct Herald {
    sender: mpsc::UnboundedSender<(usize, String)>,
    steps: AtomicUsize,
}

impl Herald {
    fn step(&self, message: String) {
        let _ = self.sender.send((self.steps.fetch_add(1, Ordering::Relaxed) + 1, message));
    }
}

impl Progress for Herald {
    fn started(&self, analyzer: &Info) {
        self.step(format!("{}: {} starts", analyzer.layer.title(), analyzer.name));
    }

    fn finished(&self, run: &AnalyzerRun) {
        self.step(format!("{}: {}", run.layer.title(), ending(run)));
    }
}

impl Tool for GetFinding {
    const NAME: &str = "get_finding";
    const PAGED: Option<&str> = None;
    type Answer = Detail;

    async fn run(self, call: &Call) -> Result<Detail, Problem> {
        let kept = call.assistant.recent.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = kept.iter().flatten().find(|finding| finding.id.eq_ignore_ascii_case(self.id.trim()));
        found.cloned().map(Detail::from).ok_or_else(|| {
            Problem::missing(format!(
                "none of the last {KEPT_REPORTS} reports has that id; run `scan` or `audit` again"
            ))
        })
    }
}
