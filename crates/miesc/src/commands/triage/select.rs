//! The findings that one triage command is about: those that it names, and all of a rule or a folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use miesc_findings::{Finding, Report};

use super::Desk;

#[derive(Args)]
pub(super) struct Selection {
    /// All findings of this weakness, rule or tag, such as SWC-107; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    rule: Vec<String>,
    /// All findings in this folder or file, or with --rule only those; may be repeated
    #[arg(long = "in", visible_alias = "folder", value_name = "PATH")]
    within: Vec<PathBuf>,
}

impl Selection {
    pub(super) fn is_empty(&self) -> bool {
        self.rule.is_empty() && self.within.is_empty()
    }

    /// It is an error if a name or a path fits no finding, since it is probably misspelt.
    pub(super) fn of<'r>(&self, desk: &Desk, report: &'r Report) -> Result<Vec<&'r Finding>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let lies_in =
            |finding: &Finding, path: &Path| desk.home.holds(path, &finding.location.file, &report.provenance);
        for name in &self.rule {
            ensure!(
                report.findings.iter().any(|it| is_of(it, name)),
                "no finding is of `{name}`; see `miesc triage list`"
            );
        }
        for path in &self.within {
            ensure!(report.findings.iter().any(|it| lies_in(it, path)), "no finding lies in {}", path.display());
        }
        let is_selected = |finding: &&Finding| {
            (self.rule.is_empty() || self.rule.iter().any(|name| is_of(finding, name)))
                && (self.within.is_empty() || self.within.iter().any(|path| lies_in(finding, path)))
        };
        let selected: Vec<_> = report.findings.iter().filter(is_selected).collect();
        ensure!(!selected.is_empty(), "no finding of that rule lies there");
        Ok(selected)
    }
}

fn is_of(finding: &Finding, name: &str) -> bool {
    let classes = &finding.classifications;
    let checks = finding.reports.iter().map(|report| &report.check);
    let mut names = checks.chain([&finding.weakness]).chain(&classes.swc_id).chain(&classes.cwe_id);
    names.any(|own| own.eq_ignore_ascii_case(name))
}
