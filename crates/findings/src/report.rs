//! The result of a run. Its JSON form is the published format, and every other format is made from it.

use miesc_project::Project;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::threats::ThreatModel;
use crate::{Coverage, Finding, Layer, ModelUse, Severity, SourceFile, Standing, Technique};

/// Raised when a field is removed or changes its meaning. Fields may be added without that.
pub const SCHEMA_VERSION: u32 = 1;

/// A MIESC report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    /// Whether all input was understood and every analyzer finished. If not, a lack of findings means little.
    pub complete: bool,
    pub summary: Summary,
    pub analyzers: Vec<AnalyzerRun>,
    pub coverage: Coverage,
    pub provenance: Provenance,
    /// Ranked by severity, then evidence, then confidence. What only a language model suggests comes last.
    pub findings: Vec<Finding>,
    /// Findings that are gone from the code: the baseline's, and those that triage marks as fixed.
    pub fixed: Vec<Finding>,
    /// The baseline's findings that this run could not look for.
    pub not_rechecked: Vec<Finding>,
    /// The files in scope.
    pub sources: Vec<SourceFile>,
    /// Present if the `threat-model` analyzer ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threat_model: Option<ThreatModel>,
}

/// What a run amounts to. The values are the exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed = 0,
    Findings = 1,
    NothingAnalysed = 2,
    Incomplete = 3,
}

impl Report {
    pub fn new(
        files_in_scope: usize,
        analyzers: Vec<AnalyzerRun>,
        coverage: Coverage,
        provenance: Provenance,
        mut findings: Vec<Finding>,
    ) -> Self {
        for Finding { metadata, detected_by, .. } in &mut findings {
            let detectors = analyzers.iter().filter(|run| detected_by.contains(&run.name));
            metadata.analysis_duration_ms = detectors.map(|run| run.duration_ms).sum();
            metadata.first_detected.clone_from(&provenance.started_at);
            metadata.miesc_version.clone_from(&provenance.miesc_version);
        }
        let complete = !coverage.files_examined.is_empty()
            && !coverage.problems.iter().any(|problem| problem.incomplete)
            && analyzers.iter().all(AnalyzerRun::is_complete);
        let summary = Summary::new(files_in_scope, &analyzers, &findings);
        let (fixed, not_rechecked, sources) = Default::default();
        Self {
            schema_version: SCHEMA_VERSION,
            complete,
            summary,
            analyzers,
            coverage,
            provenance,
            findings,
            fixed,
            not_rechecked,
            sources,
            threat_model: None,
        }
    }

    /// Takes from the project what is needed to show the findings, and to recognise them in a later run.
    #[must_use]
    pub fn with_sources(mut self, project: &Project) -> Self {
        crate::tracking::track(project, &mut self.findings);
        self.sources = crate::sources::collect(project, &self.findings, self.coverage.execution.as_ref());
        self
    }

    /// Lets a baseline or triage recognise an earlier finding that is now a related place of another. It hashes many more
    /// functions, so a run that will be compared with nothing leaves it out.
    pub fn track_related(&mut self, project: &Project) {
        crate::tracking::track_related(project, &mut self.findings);
    }

    /// Changes the findings and keeps the threat model and the summary true, that also of the findings that are not listed.
    pub(crate) fn revise(&mut self, change: impl FnOnce(&mut Vec<Finding>)) {
        self.findings.iter().for_each(|finding| self.summary.tally(finding, -1));
        change(&mut self.findings);
        self.findings.iter().for_each(|finding| self.summary.tally(finding, 1));
        self.threat_model.iter_mut().for_each(|model| model.link(&self.findings));
    }

    /// An id can pass from a finding that is gone to an identical statement. The one that is gone then gets a `+`.
    pub(crate) fn keep_ids_distinct(&mut self) {
        let mut taken: FxHashSet<_> = self.findings.iter().map(|finding| finding.id.clone()).collect();
        for gone in self.fixed.iter_mut().chain(&mut self.not_rechecked) {
            while !taken.insert(gone.id.clone()) {
                gone.id.push('+');
            }
        }
    }

    /// `fail_on` is the least severity that fails the run, if any does.
    pub fn outcome(&self, fail_on: Option<Severity>) -> Outcome {
        let fails = |severity| fail_on.is_some_and(|least| severity >= least);
        let counted = if self.provenance.baseline.is_some() { self.summary.new } else { self.summary.by_severity };
        if self.is_empty_handed() {
            Outcome::NothingAnalysed
        } else if counted.counts().any(|(severity, count)| count > 0 && fails(severity)) {
            Outcome::Findings
        } else if self.complete {
            Outcome::Passed
        } else {
            Outcome::Incomplete
        }
    }

    /// Whether nothing was analysed: no analyzer got through a file, or found anything on the way.
    pub fn is_empty_handed(&self) -> bool {
        self.coverage.files_examined.is_empty() && self.summary.merged_findings == 0
    }

    /// Leaves out the findings below `least`, unless they are proven or were High or above before someone set them
    /// aside. The summary still counts them.
    pub fn retain_from(&mut self, least: Severity) {
        self.findings.retain(|finding| {
            let was_set_aside = !finding.status.is_active() || finding.severity < finding.analysed_severity();
            finding.severity >= least
                || finding.is_proven()
                || (was_set_aside && finding.analysed_severity() >= Severity::High)
        });
    }
}

/// Counts every finding, also those that `--min-severity` leaves out of `findings`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub files_in_scope: usize,
    /// The analyzers' reports in scope, before merging.
    pub raw_findings: usize,
    pub merged_findings: usize,
    /// The findings that are open or confirmed, but for those of `suggested`.
    pub by_severity: SeverityCounts,
    /// The open findings that rest on a language model's word alone.
    #[serde(default)]
    pub suggested: SeverityCounts,
    /// Those of `by_severity` that the baseline lacks. All zero if there is no baseline.
    pub new: SeverityCounts,
    /// The findings that comments in the code suppress.
    pub suppressed: SeverityCounts,
    /// The findings that triage marks as false positives, accepted, fixed or duplicates.
    pub dismissed: SeverityCounts,
    pub by_layer: Vec<LayerCounts>,
}

impl Summary {
    fn new(files_in_scope: usize, analyzers: &[AnalyzerRun], findings: &[Finding]) -> Self {
        let layer_counts = |runs: &[AnalyzerRun]| {
            let detected = |finding: &&Finding| runs.iter().any(|run| finding.detected_by.contains(&run.name));
            LayerCounts {
                layer: runs[0].layer,
                raw_findings: runs.iter().map(|run| run.raw_findings).sum(),
                merged_findings: findings.iter().filter(detected).count(),
            }
        };
        let none = SeverityCounts::default();
        let mut summary = Self {
            files_in_scope,
            raw_findings: analyzers.iter().map(|run| run.raw_findings).sum(),
            merged_findings: findings.len(),
            by_severity: none,
            suggested: none,
            new: none,
            suppressed: none,
            dismissed: none,
            by_layer: analyzers.chunk_by(|a, b| a.layer == b.layer).map(layer_counts).collect(),
        };
        findings.iter().for_each(|finding| summary.tally(finding, 1));
        summary
    }

    fn tally(&mut self, finding: &Finding, by: isize) {
        let counts = match finding.status {
            Standing::Open if finding.is_suggestion() => &mut self.suggested,
            Standing::Open | Standing::Confirmed => &mut self.by_severity,
            Standing::Suppressed => &mut self.suppressed,
            Standing::FalsePositive | Standing::Accepted | Standing::Fixed | Standing::Duplicate => &mut self.dismissed,
        };
        counts.add(finding.severity, by);
        if finding.baseline.is_some() && finding.can_fail_run() {
            self.new.add(finding.severity, by);
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct SeverityCounts {
    pub critical: usize,
    pub high: usize,
    pub medium: usize,
    pub low: usize,
    pub informational: usize,
}

impl SeverityCounts {
    /// The worst first.
    pub fn counts(self) -> impl Iterator<Item = (Severity, usize)> {
        Severity::ALL.into_iter().zip([self.critical, self.high, self.medium, self.low, self.informational])
    }

    pub fn total(self) -> usize {
        self.counts().fold(0, |total, (_, count)| total.saturating_add(count))
    }

    pub fn add(&mut self, severity: Severity, by: isize) {
        let count = match severity {
            Severity::Critical => &mut self.critical,
            Severity::High => &mut self.high,
            Severity::Medium => &mut self.medium,
            Severity::Low => &mut self.low,
            Severity::Informational => &mut self.informational,
        };
        *count = count.saturating_add_signed(by);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LayerCounts {
    pub layer: Layer,
    pub raw_findings: usize,
    /// The findings that an analyzer of this layer detected.
    pub merged_findings: usize,
}

/// One analyzer's part in a run. A report lists them by layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AnalyzerRun {
    pub name: String,
    pub layer: Layer,
    pub technique: Technique,
    pub version: Option<String>,
    pub status: Status,
    /// Why the status is not `ok`.
    pub reason: Option<String>,
    pub duration_ms: u64,
    pub raw_findings: usize,
    /// Whether the user asked for it by name.
    pub named: bool,
    /// Whether the result came from the cache.
    pub cached: bool,
    /// Its remarks on how it ran, such as which compiler it used.
    pub notes: Vec<String>,
}

impl AnalyzerRun {
    pub fn is_complete(&self) -> bool {
        self.status == Status::Ok || (self.status == Status::Skipped && !self.named)
    }

    /// Whether the user stopped it. Its status is `timed_out` then too.
    pub fn was_cancelled(&self) -> bool {
        self.status == Status::TimedOut && self.reason.as_deref() == Some("interrupted")
    }

    /// The status, for people.
    pub fn status_name(&self) -> &'static str {
        if self.was_cancelled() { "cancelled" } else { self.status.name() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It finished.
    Ok,
    /// It is not installed, or does not apply.
    Skipped,
    /// Some files in scope could not be read, parsed or compiled.
    Partial,
    /// It was cut short by the budget or by the user. What it had found is kept.
    TimedOut,
    /// It broke. What it had found is kept.
    Failed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Skipped => "skipped",
            Self::Partial => "partial",
            Self::TimedOut => "timed out",
            Self::Failed => "failed",
        }
    }
}

/// How the report came about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub miesc_version: String,
    /// RFC 3339, in UTC.
    pub started_at: String,
    pub seed: u64,
    pub offline: bool,
    pub budget_ms: Option<u64>,
    /// The root folder or bundle of each project that was found.
    pub projects: Vec<String>,
    /// The settings files that were read.
    pub settings_files: Vec<String>,
    /// The triage file that was read.
    pub triage_file: Option<String>,
    /// Whether the audited tree's settings, triage file and suppressing comments were ignored.
    pub no_project_config: bool,
    /// The report or the commit that the findings were compared with.
    pub baseline: Option<String>,
    pub repository: Option<Repository>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelUse>,
}

/// The git repository that holds the audited code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    /// The folder at which the report's paths start, from the repository's root.
    pub folder: String,
    pub commit: Option<String>,
    /// Whether a file in scope differs from the commit, or is not in it.
    pub modified: bool,
}

impl Provenance {
    /// A path of the report, from the root of the repository if there is one.
    pub fn path_in_repository(&self, path: &str) -> String {
        let folder = self.repository.as_ref().map_or("", |repository| &repository.folder);
        if folder.is_empty() || path.starts_with('/') {
            return path.to_owned();
        }
        let (mut folders, mut path): (Vec<_>, _) = (folder.split('/').collect(), path);
        while let Some(rest) = path.strip_prefix("../").filter(|_| folders.pop().is_some()) {
            path = rest;
        }
        folders.push(path);
        folders.join("/")
    }
}
