//! The verdict in sentences, for the auditor: on the dashboard and in a pull request.

use miesc_findings::{Finding, Report, SeverityCounts};

use crate::wording::{SUGGESTED, baseline_name, by_severity, comparison, count, lowered, suggestions, unchecked};

pub(crate) fn headline(report: &Report) -> String {
    let counts = report.summary.by_severity;
    let serious = SeverityCounts { low: 0, informational: 0, ..counts };
    match (serious.total(), counts.total()) {
        (_, 0) if report.coverage.files_examined.is_empty() => "Nothing was analysed".to_owned(),
        (_, 0) if !report.complete => "No open findings, but the analysis is incomplete".to_owned(),
        (_, 0) => "No open findings".to_owned(),
        (0, all) => format!("{}, none above Low", count(all, "open finding")),
        (1, _) => format!("{} finding needs attention", by_severity(serious)),
        (number, _) => format!("{number} findings need attention: {}", by_severity(serious)),
    }
}

pub(crate) fn for_auditor(report: &Report) -> Vec<String> {
    let closed = counted("Closed in triage", report.summary.dismissed);
    let lowered = lowered(report).map(|findings| format!("Lowered in triage from High or above: {findings}."));
    summary(report, baseline_name(report).unwrap_or_default(), closed.into_iter().chain(lowered))
}

/// `triage` is what this reader is told of decisions.
pub(crate) fn summary(report: &Report, baseline: &str, triage: impl IntoIterator<Item = String>) -> Vec<String> {
    let summary = &report.summary;
    let mut lines = Vec::new();
    if !report.complete {
        lines.push("The analysis is incomplete, so there may be more to find.".to_owned());
    }
    let is_proven = |finding: &&Finding| finding.is_proven() && finding.status.is_active();
    if let proven @ 1.. = report.findings.iter().filter(is_proven).count() {
        lines.push(format!("Proven by replaying the attack: {}.", count(proven, "finding")));
    }
    lines.extend(comparison(report).map(|counts| format!("Since {baseline}: {counts}.")));
    lines.extend(unchecked(report));
    lines.extend(counted("Suppressed by comments in the code", summary.suppressed));
    lines.extend(triage);
    lines.extend(suggestions(report).map(|counts| format!("{SUGGESTED}: {counts}.")));
    let counted =
        [summary.by_severity, summary.suggested, summary.suppressed, summary.dismissed].map(SeverityCounts::total);
    if let unlisted @ 1.. = counted.into_iter().fold(0, usize::saturating_add).saturating_sub(report.findings.len()) {
        lines.push(format!("Counted but not listed, being below the chosen severity: {}.", count(unlisted, "finding")));
    }
    lines
}

fn counted(name: &str, counts: SeverityCounts) -> Option<String> {
    (counts.total() > 0).then(|| format!("{name}: {}.", by_severity(counts)))
}
