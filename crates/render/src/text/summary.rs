//! The end of a text report: the verdict, what to fix first, what was not examined, and what ran.

use anstyle::{AnsiColor, Style};
use miesc_findings::{AnalyzerRun, Coverage, Exclusion, Finding, Report, Severity, Status};

use crate::wording::{
    SUGGESTED, by_severity, comparison, count, lowered, model, place, qualified_name, some_of, suggestions, unchecked,
};
use crate::{limits, one_line};

const BOLD: Style = Style::new().bold();
const ALARM: Style = AnsiColor::BrightRed.on_default().bold();
/// How many items a list has before it counts the rest.
const MAX_LISTED: usize = 5;

pub(super) fn brief(report: &Report, in_full: Severity) -> String {
    let ran: Vec<_> =
        report.analyzers.iter().filter(|run| run.status != Status::Skipped).map(|run| &*run.name).collect();
    let mut analyzers = ran.join(", ");
    if let skipped @ 1.. = report.analyzers.len() - ran.len() {
        analyzers += &format!("{}{skipped} skipped", if ran.is_empty() { "" } else { "; " });
    }
    with_verdict(report, summary(report, in_full, false) + &row("Analyzers", &format!("{analyzers} (-v tells more)")))
}

pub(super) fn in_detail(report: &Report, in_full: Severity) -> String {
    let mut text = summary(report, in_full, true) + "\n";
    let name_width = report.analyzers.iter().map(|run| run.name.len()).max().unwrap_or_default();
    for counts in &report.summary.by_layer {
        let (layer, raw, merged) = (counts.layer, counts.raw_findings, counts.merged_findings);
        text += &format!("{BOLD}Layer {}, {}:{BOLD:#} {raw} raw, {merged} merged\n", layer.number(), layer.title());
        for run in report.analyzers.iter().filter(|run| run.layer == layer) {
            text += &analyzer(run, name_width);
            text.extend(run.notes.iter().map(|note| format!("  {:name_width$}  {}\n", "", one_line(note))));
        }
    }
    with_verdict(report, text)
}

/// If nothing was analysed, that is the last word.
fn with_verdict(report: &Report, rest: String) -> String {
    if report.is_empty_handed() { rest + &verdict(report) } else { verdict(report) + &rest }
}

fn summary(report: &Report, in_full: Severity, in_detail: bool) -> String {
    let Report { summary, coverage, provenance, .. } = report;
    let below: usize = summary.by_severity.counts().filter(|(severity, _)| *severity < in_full).map(|(_, n)| n).sum();
    let mut text = fix_first(report, in_full);
    if below > 0 {
        text += &row("Not shown", &format!("{} below {in_full}; see --min-severity", count(below, "finding")));
    }
    text += &not_examined(report, in_detail);
    text += &row("Out of scope", &exclusions(coverage, if in_detail { usize::MAX } else { MAX_LISTED }));
    let is_unmeasured = provenance.model.as_ref().is_some_and(|model| model.score.is_none());
    let advice = if is_unmeasured { " `miesc model-check` does that." } else { "" };
    text += &row("Model", &(model(report).unwrap_or_default() + advice));
    let files = format!("{} of {} in scope", coverage.files_examined.len(), count(summary.files_in_scope, "file"));
    let read: Vec<_> = provenance.settings_files.iter().chain(&provenance.triage_file).map(String::as_str).collect();
    let under = if read.is_empty() { String::new() } else { format!(", under {}", read.join(" and ")) };
    text + &row("Examined", &format!("{files}, {}{under}", count(coverage.functions_examined, "function")))
}

/// A row with no text is left out.
fn row(name: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{BOLD}{name}:{BOLD:#} {}\n", one_line(text)) }
}

/// The worst findings come first, so they are the first to leave the screen.
fn fix_first(report: &Report, in_full: Severity) -> String {
    let shown: Vec<_> = super::shown(report, in_full).collect();
    let serious = shown.iter().filter(|finding| finding.severity >= Severity::Medium).take(MAX_LISTED);
    let line = |finding: &&Finding| {
        let proven = if finding.is_proven() { ", proven" } else { "" };
        let within = qualified_name(&finding.location).map(|name| format!(" in {name}")).unwrap_or_default();
        let what = format!("{}{within}{proven} ({})", finding.title, place(finding).trim_matches('`'));
        format!("  {:8}  {}\n", finding.severity, one_line(&what))
    };
    let lines: String = serious.map(line).collect();
    if shown.len() < 2 || lines.is_empty() { String::new() } else { format!("{BOLD}Fix first:{BOLD:#}\n{lines}") }
}

fn not_examined(report: &Report, in_detail: bool) -> String {
    let mut lines = String::new();
    for limit in limits::unfinished(report).into_iter().chain(limits::in_the_code(&report.coverage)) {
        lines += &format!("  {}\n", one_line(&limit.text));
        if in_detail {
            lines.extend(limit.details.iter().map(|detail| format!("    {}\n", one_line(detail))));
        }
    }
    if lines.is_empty() { lines } else { format!("{BOLD}Not examined:{BOLD:#}\n{lines}") }
}

/// The count of findings by severity, and a warning if the run is incomplete.
pub fn verdict(report: &Report) -> String {
    let summary = &report.summary;
    if report.is_empty_handed() {
        return format!("{ALARM}Nothing was analysed.{ALARM:#}\n");
    }
    let mut text = match summary.by_severity.total() {
        0 if summary.merged_findings > 0 => format!("{BOLD}No open findings.{BOLD:#}\n"),
        0 => format!("{BOLD}No findings.{BOLD:#}\n"),
        open => {
            let (open, raw) = (count(open, "finding"), count(summary.raw_findings, "raw report"));
            // An analyzer's own proofs are no raw reports.
            let is_merged = summary.raw_findings >= summary.by_severity.total();
            let origin = if is_merged { format!(" (merged from {raw})") } else { String::new() };
            format!("{BOLD}{open}: {}{BOLD:#}{origin}\n", by_severity(summary.by_severity))
        }
    };
    for (name, counts) in [("Suppressed in the code", summary.suppressed), ("Closed in triage", summary.dismissed)] {
        if counts.total() > 0 {
            text += &format!("{BOLD}{name}:{BOLD:#} {}\n", by_severity(counts));
        }
    }
    if let Some(counts) = suggestions(report) {
        text += &format!("{BOLD}{SUGGESTED}:{BOLD:#} {counts}\n");
    }
    if let Some(findings) = lowered(report) {
        text += &format!("{BOLD}Lowered in triage from High or above:{BOLD:#} {findings}\n");
    }
    if let Some((baseline, counts)) = report.provenance.baseline.as_ref().zip(comparison(report)) {
        text += &format!("{BOLD}Since{BOLD:#} {}: {counts}\n", one_line(baseline));
    }
    text.extend(unchecked(report).map(|names| format!("{ALARM}{}{ALARM:#}\n", one_line(&names))));
    if !report.complete {
        let problems = report.coverage.problems.iter().filter(|problem| problem.incomplete).count();
        let unfinished = report.analyzers.iter().filter(|run| !run.is_complete());
        let causes = (problems > 0).then(|| count(problems, "problem") + " with the input").into_iter();
        let causes: Vec<_> =
            causes.chain(unfinished.map(|run| format!("{} {}", run.name, run.status_name()))).collect();
        text += &format!("{ALARM}Incomplete:{ALARM:#} {}. There may be more to find.\n", one_line(&causes.join(", ")));
    }
    text
}

fn analyzer(run: &AnalyzerRun, name_width: usize) -> String {
    let style = if run.is_complete() { Style::new() } else { ALARM };
    let time = if run.cached { "cached".to_owned() } else { format!("{:.2} s", run.duration_ms as f64 / 1000.0) };
    let detail = match (&run.reason, run.raw_findings) {
        (Some(reason), 0) => one_line(reason),
        (Some(reason), raw) => format!("{raw} raw, {time}; {}", one_line(reason)),
        (None, raw) => format!("{raw} raw, {time}"),
    };
    format!("  {:name_width$}  {style}{}{style:#}: {detail}\n", one_line(&run.name), run.status_name())
}

/// What settings exclude comes first: the audited project can write those itself.
fn exclusions(coverage: &Coverage, most: usize) -> String {
    let mut exclusions: Vec<_> = coverage.exclusions.iter().collect();
    exclusions.sort_by_key(|exclusion| exclusion.origin == Exclusion::BY_LAYOUT);
    some_of(&exclusions.iter().map(|it| format!("{} ({})", it.path, it.origin)).collect::<Vec<_>>(), most)
}
