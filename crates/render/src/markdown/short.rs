//! What a pull request's comment has room for: the verdict, and the findings that call for action.

use miesc_findings::{Finding, Report, Severity};

use super::Page;
use super::escape::sentence;
use crate::wording::{by_severity, count, one_paragraph, place};
use crate::{Cover, briefing};

/// With these limits a comment stays under GitHub's 65,536 characters, however much escaping adds.
const MAX_ROWS: usize = 20;
const MAX_CHARS: usize = 300;
const MAX_PLACE_BYTES: usize = 1000;

/// Lists the findings that can fail the run, from `least` up.
pub fn render(report: &Report, cover: &Cover, least: Severity) -> String {
    let mut page = Page::default();
    let headline = match (&report.provenance.baseline, report.summary.new.total()) {
        (None, _) => briefing::headline(report),
        (Some(_), 0) => "No new findings".to_owned(),
        (Some(_), new) => count(new, "new finding"),
    };
    page.heading(3, &format!("{}: {headline}", cut(cover.title.as_deref().unwrap_or("MIESC"))));
    let open = report.summary.by_severity;
    let open = (open.total() > 0).then(|| format!("Open: {}.", by_severity(open)));
    page.list(open.iter().chain(&briefing::for_auditor(report)).map(|line| sentence(&cut(line))));

    let listed: Vec<_> = report.findings.iter().filter(|it| it.can_fail_run() && it.severity >= least).collect();
    page.table(["Severity", "Finding", "Where"], listed.iter().take(MAX_ROWS).map(|finding| row(finding)));
    if let Some(more @ 1..) = listed.len().checked_sub(MAX_ROWS) {
        page.add(format!("The full report lists {more} more."));
    }
    page.finish()
}

fn row(finding: &Finding) -> [String; 3] {
    let proven = if finding.is_proven() { ", proven" } else { "" };
    let place = Some(sentence(&place(finding))).filter(|place| place.len() <= MAX_PLACE_BYTES).unwrap_or_default();
    [format!("**{}**{proven}", finding.severity), sentence(&cut(&one_paragraph(finding))), place]
}

fn cut(text: &str) -> String {
    text.char_indices().nth(MAX_CHARS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
