//! The end of a text report: what ran, what was and was not examined, and the verdict.

use anstyle::{AnsiColor, Style};
use miesc_findings::{AnalyzerRun, Coverage, Report, Severity};

use crate::one_line;
use crate::wording::{SUGGESTED, by_severity, comparison, count, gap_counts, lowered, model, suggestions};

const BOLD: Style = Style::new().bold();
const ALARM: Style = AnsiColor::BrightRed.on_default().bold();
/// How many items a line lists before it counts the rest.
const MAX_LISTED: usize = 5;

pub(super) fn render(report: &Report, in_full: Severity) -> String {
    let Report { summary, coverage, analyzers, .. } = report;
    let mut lines = Vec::new();
    let name_width = analyzers.iter().map(|run| run.name.len()).max().unwrap_or_default();
    for counts in &summary.by_layer {
        let (layer, raw, merged) = (counts.layer, counts.raw_findings, counts.merged_findings);
        lines.push(format!("{BOLD}Layer {}, {}:{BOLD:#} {raw} raw, {merged} merged", layer.number(), layer.title()));
        for run in analyzers.iter().filter(|run| run.layer == layer) {
            lines.push(analyzer(run, name_width));
            lines.extend(run.notes.iter().map(|note| format!("  {:name_width$}  {}", "", one_line(note))));
        }
    }

    let files = format!("{} of {} in scope", coverage.files_examined.len(), count(summary.files_in_scope, "file"));
    let below: usize = summary.by_severity.counts().filter(|(severity, _)| *severity < in_full).map(|(_, n)| n).sum();
    let not_shown = format!("{} below {in_full}; see --min-severity", count(below, "finding"));
    let gaps = gap_counts(coverage);
    let rows = [
        ("Examined", format!("{files}, {}", count(coverage.functions_examined, "function"))),
        ("Not examined", if gaps.is_empty() { gaps } else { gaps + "; --format json lists them" }),
        ("Out of scope", exclusions(coverage)),
        ("Model", model(report).unwrap_or_default()),
        ("Settings", report.provenance.settings_files.join(", ")),
        ("Triage", report.provenance.triage_file.clone().unwrap_or_default()),
        ("Not shown", if below > 0 { not_shown } else { String::new() }),
    ];
    let rows = rows.into_iter().filter(|(_, text)| !text.is_empty());
    lines.extend(rows.map(|(name, text)| format!("{BOLD}{name}:{BOLD:#} {}", one_line(&text))));
    lines.join("\n") + "\n\n" + &verdict(report)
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
            format!("{BOLD}{open}: {}{BOLD:#} (merged from {raw})\n", by_severity(summary.by_severity))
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
    if let Some(comparison) = comparison(report) {
        text += &format!("{BOLD}Since{BOLD:#} {}\n", one_line(&comparison));
    }
    if !report.complete {
        let problems = report.coverage.problems.iter().filter(|problem| problem.incomplete).count();
        let unfinished = report.analyzers.iter().filter(|run| !run.is_complete());
        let causes = (problems > 0).then(|| count(problems, "problem") + " with the input").into_iter();
        let causes: Vec<_> =
            causes.chain(unfinished.map(|run| format!("{} {}", run.name, run.status.name()))).collect();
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
    format!("  {:name_width$}  {style}{}{style:#}: {detail}", one_line(&run.name), run.status.name())
}

/// What settings exclude comes first: the audited project can write those itself.
fn exclusions(coverage: &Coverage) -> String {
    let mut exclusions: Vec<_> = coverage.exclusions.iter().collect();
    exclusions.sort_by_key(|exclusion| exclusion.origin == miesc_findings::Exclusion::BY_LAYOUT);
    let mut listed: Vec<_> = exclusions.iter().take(MAX_LISTED).map(|e| format!("{} ({})", e.path, e.origin)).collect();
    if exclusions.len() > MAX_LISTED {
        listed.push(format!("and {} more", exclusions.len() - MAX_LISTED));
    }
    listed.join(", ")
}
