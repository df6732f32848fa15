//! How often each external check agrees with the labels.

use std::collections::BTreeMap;
use std::fmt;

use miesc_findings::{AnalyzerReport, Finding, Severity, catalog};
use serde::Deserialize;

/// How many lines a report may be from a label.
const TOLERANCE: u32 = 2;
/// The sets' categories, in the order of their DASP numbers.
const CATEGORIES: [&str; 8] = [
    "reentrancy",
    "access_control",
    "arithmetic",
    "unchecked_low_level_calls",
    "denial_of_service",
    "bad_randomness",
    "front_running",
    "time_manipulation",
];

#[derive(Deserialize)]
pub(crate) struct Labels {
    granularity: String,
    files: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: String,
    present: Vec<Label>,
    #[serde(default)]
    absent: Vec<String>,
}

#[derive(Deserialize)]
struct Label {
    category: String,
    #[serde(default)]
    lines: Vec<u32>,
}

fn category(weakness: &str) -> Option<&'static str> {
    let entry = catalog::get(weakness)?;
    // The sets count a token's ignored answer as an unchecked call, which DASP does not.
    let dasp = entry.dasp_id().or_else(|| (entry.swc_id()? == "SWC-104").then(|| "DASP-4".to_owned()));
    let number: usize = dasp?.strip_prefix("DASP-")?.parse().ok()?;
    CATEGORIES.get(number - 1).copied()
}

impl Labels {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// Whether one label names both lines. `None` if no label names either.
    pub(crate) fn is_one_bug(&self, path: &str, weakness: &str, lines: [u32; 2]) -> Option<bool> {
        let (category, file) = (category(weakness)?, self.files.iter().find(|file| file.path == path)?);
        let labels = file.present.iter().filter(|label| label.category == category);
        let named = labels.map(|label| lines.iter().filter(|line| label.lines.contains(line)).count()).max()?;
        (named > 0).then_some(named == 2)
    }

    /// `None` where the labels are silent.
    fn is_right(&self, report: &AnalyzerReport) -> Option<bool> {
        let category = category(&report.weakness)?;
        let file = self.files.iter().find(|file| file.path == report.file)?;
        let mut present = file.present.iter().filter(|label| label.category == category);
        if self.granularity == "line" {
            let is_labelled = self.files.iter().flat_map(|file| &file.present).any(|label| label.category == category);
            is_labelled
                .then(|| present.flat_map(|label| &label.lines).any(|line| line.abs_diff(report.line) <= TOLERANCE))
        } else {
            present.next().map(|_| true).or_else(|| file.absent.iter().any(|it| it == category).then_some(false))
        }
    }
}

/// By tool and check: right and total, over all reports and over those that `static` does not share.
#[derive(Default)]
pub(crate) struct Table(BTreeMap<(String, String), [u32; 4]>);

impl Table {
    pub(crate) fn count(&mut self, labels: &Labels, findings: &[Finding]) {
        for finding in findings {
            let is_added = !finding.detected_by.iter().any(|name| name == "static");
            let is_external = |report: &&AnalyzerReport| report.analyzer != "static";
            // A check that the catalog ranks as a remark claims no bug.
            let claims_bug =
                |it: &&AnalyzerReport| catalog::get_or_unclassified(&it.weakness).severity > Severity::Informational;
            for report in finding.reports.iter().filter(is_external).filter(claims_bug) {
                let Some(is_right) = labels.is_right(report) else { continue };
                let counts = self.0.entry((report.analyzer.clone(), report.check.clone())).or_default();
                for (count, applies) in counts.iter_mut().zip([is_right, true, is_added && is_right, is_added]) {
                    *count += u32::from(applies);
                }
            }
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "tool\tcheck\tright\ttotal\tadded right\tadded total")?;
        self.0.iter().try_for_each(|((tool, check), [a, b, c, d])| writeln!(f, "{tool}\t{check}\t{a}\t{b}\t{c}\t{d}"))
    }
}
