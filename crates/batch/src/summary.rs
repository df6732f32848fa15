//! The totals of a batch, which take the same memory however many targets it has.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU16;

use miesc_findings::{Outcome, Severity, SeverityCounts, Status};
use serde::Serialize;

use crate::analysis::{Analysis, Completion};
use crate::{SCHEMA_VERSION, Settings, Shard};

/// How many targets the overview names in each of its lists.
const LISTED: usize = 20;

/// `summary.json`. Each copy of a target counts.
#[derive(Default, Serialize)]
pub struct Summary {
    schema_version: u32,
    pub targets: usize,
    pub complete: usize,
    pub incomplete: usize,
    pub failed: usize,
    /// The targets that an earlier run had finished.
    pub resumed: usize,
    pub distinct: usize,
    pub lines: usize,
    pub shards: u16,
    /// Their targets are in no count.
    pub missing_shards: Vec<Shard>,
    pub settings: Settings,
    pub findings: SeverityCounts,
    /// By catalog id, the targets that have the weakness, each under its worst finding of it.
    pub(crate) weaknesses: BTreeMap<String, SeverityCounts>,
    pub(crate) analyzers: BTreeMap<String, AnalyzerTotals>,
    /// The targets with the worst findings.
    #[serde(skip)]
    pub(crate) worst: Vec<(Reverse<[usize; 5]>, String)>,
    /// The first targets that are not complete, each with its first problem.
    #[serde(skip)]
    pub(crate) troubled: Vec<(String, Completion, String)>,
}

#[derive(Default, Serialize)]
pub(crate) struct AnalyzerTotals {
    /// The targets that it finished, passed over, and did not finish.
    pub ok: usize,
    pub skipped: usize,
    pub unfinished: usize,
    pub findings: usize,
    /// Those of its findings that no other analyzer reports.
    pub alone: usize,
    /// How many of its findings each other analyzer reports too.
    pub shared_with: BTreeMap<String, usize>,
}

impl Summary {
    pub(crate) fn new(shards: NonZeroU16) -> Self {
        Self { schema_version: SCHEMA_VERSION, shards: shards.get(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, target: &str, analysis: &Analysis, resumed: bool) {
        self.targets += 1;
        self.resumed += usize::from(resumed);
        self.lines += analysis.lines;
        match analysis.status {
            Completion::Complete => self.complete += 1,
            Completion::Incomplete => self.incomplete += 1,
            Completion::Failed => self.failed += 1,
        }
        self.add_weaknesses(analysis);
        self.add_analyzers(analysis);
        self.add_to_lists(target, analysis);
    }

    fn add_weaknesses(&mut self, analysis: &Analysis) {
        let mut worst = BTreeMap::new();
        for finding in analysis.counted() {
            self.findings.add(finding.severity, 1);
            let severity = worst.entry(&finding.weakness).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
        for (weakness, severity) in worst {
            self.weaknesses.entry(weakness.clone()).or_default().add(severity, 1);
        }
    }

    fn add_analyzers(&mut self, analysis: &Analysis) {
        for analyzer in &analysis.analyzers {
            let totals = self.analyzers.entry(analyzer.name.clone()).or_default();
            match analyzer.status {
                Status::Ok => totals.ok += 1,
                Status::Skipped => totals.skipped += 1,
                Status::Partial | Status::TimedOut | Status::Failed => totals.unfinished += 1,
            }
            let found = analysis.findings.iter().map(|it| &it.detected_by).filter(|by| by.contains(&analyzer.name));
            for detected_by in found {
                totals.findings += 1;
                totals.alone += usize::from(detected_by.len() == 1);
                for other in detected_by.iter().filter(|other| **other != analyzer.name) {
                    *totals.shared_with.entry(other.clone()).or_default() += 1;
                }
            }
        }
    }

    fn add_to_lists(&mut self, target: &str, analysis: &Analysis) {
        if analysis.counted().any(|finding| finding.severity >= Severity::Medium) {
            let rank = analysis.rank();
            self.worst.insert(self.worst.partition_point(|(other, _)| *other <= rank), (rank, target.to_owned()));
            self.worst.truncate(LISTED);
        }
        if analysis.status != Completion::Complete && self.troubled.len() < LISTED {
            let problem = analysis.problems.first().cloned().unwrap_or_default();
            self.troubled.push((target.to_owned(), analysis.status, problem));
        }
    }

    /// The analyzers that skipped every target.
    pub fn never_ran(&self) -> Vec<&str> {
        let idle = self.analyzers.iter().filter(|(_, totals)| totals.ok + totals.unfinished == 0);
        idle.map(|(name, _)| name.as_str()).collect()
    }

    /// A batch that lacks shards is incomplete, whatever the others found.
    pub fn outcome(&self, fail_on: Option<Severity>) -> Outcome {
        let fails = |(severity, count)| count > 0 && fail_on.is_some_and(|least| severity >= least);
        if !self.missing_shards.is_empty() {
            Outcome::Incomplete
        } else if self.failed == self.targets {
            Outcome::NothingAnalysed
        } else if self.findings.counts().any(fails) {
            Outcome::Findings
        } else if self.complete == self.targets {
            Outcome::Passed
        } else {
            Outcome::Incomplete
        }
    }
}
