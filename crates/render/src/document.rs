//! The content of the client report, which the HTML page and Markdown both lay out.

use std::collections::BTreeMap;

use miesc_findings::{AnalyzerRun, Exclusion, Finding, Report, Severity, SeverityCounts, Standing, Status};
use serde::Serialize;

use crate::wording::{
    SUGGESTED, by_severity, comparison, count, gap_counts, lowered, model, problem_line, suggestions,
};

const MAX_PROBLEMS: usize = 20;

/// What the title page says besides what the report knows.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    pub title: Option<String>,
    pub client: Option<String>,
    pub auditor: Option<String>,
}

/// Its sentences are plain text, with code between backticks. Findings are given by their index in the report.
#[derive(Serialize)]
pub(crate) struct Document {
    pub title: String,
    /// The lines of the title page.
    pub facts: Vec<(&'static str, String)>,
    pub headline: String,
    pub summary: Vec<String>,
    pub scope: String,
    pub method: Vec<String>,
    pub severities: [(Severity, &'static str); 5],
    pub sections: Vec<Section>,
    /// What rests on a language model's word alone.
    pub suggested: Vec<usize>,
    /// What was High or above before a comment or a decision took it out of `sections`.
    pub set_aside: Vec<usize>,
    /// What was not examined, or not to the end.
    pub gaps: Vec<String>,
    pub caveat: &'static str,
}

/// One finding in full, or the minor ones of one weakness as a list.
#[derive(Serialize)]
pub(crate) struct Section {
    /// As in `H-1`.
    pub label: String,
    pub findings: Vec<usize>,
    pub in_full: bool,
    pub status: &'static str,
}

const SEVERITIES: [(Severity, &str); 5] = [
    (Severity::Critical, "A loss of funds or control that was replayed, or that the auditor rates as such."),
    (Severity::High, "The code can lose funds or control."),
    (Severity::Medium, "The code can lose funds, control or availability under further conditions."),
    (Severity::Low, "A weakness of small effect, or one that only a trusted role can use."),
    (Severity::Informational, "Hygiene, gas and style."),
];

const CAVEAT: &str = "Analyzers miss bugs, above all in business logic and economic design, and some of their findings \
    are false. This report holds for the files listed in its scope, as they were then. It is no proof that the code is \
    safe.";

impl Document {
    pub(crate) fn new(report: &Report, cover: &Cover) -> Self {
        let provenance = &report.provenance;
        let commit = provenance.repository.as_ref().and_then(|repository| {
            let changes = if repository.modified { ", with uncommitted changes" } else { "" };
            Some(format!("`{}`{changes}", repository.commit.as_ref()?))
        });
        let lines: usize = report.sources.iter().map(|file| file.lines as usize).sum();
        let size = format!("{}, {}", count(report.summary.files_in_scope, "file"), count(lines, "line"));
        let scope = match &commit {
            Some(commit) => format!("{size}, at commit {commit}."),
            None => format!("{size}. No commit is known, so the hashes alone identify the code."),
        };
        let facts = [
            ("Client", cover.client.clone()),
            ("Auditor", cover.auditor.clone()),
            ("Date", provenance.started_at.get(..10).map(str::to_owned)),
            ("Commit", commit),
            ("Scope", Some(size)),
            ("Tool", Some(format!("MIESC {}", provenance.miesc_version))),
        ];
        let is_set_aside = |finding: &Finding| {
            is_left_out(finding) && finding.analysed_severity().max(finding.severity) >= Severity::High
        };
        Self {
            title: cover.title.clone().unwrap_or_else(|| "Smart contract security report".to_owned()),
            facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            headline: headline(report),
            summary: summary(report),
            scope,
            method: method(report),
            severities: SEVERITIES,
            sections: sections(&report.findings),
            suggested: (0..report.findings.len()).filter(|&index| report.findings[index].is_suggestion()).collect(),
            set_aside: (0..report.findings.len()).filter(|&index| is_set_aside(&report.findings[index])).collect(),
            gaps: gaps(report),
            caveat: CAVEAT,
        }
    }
}

fn is_left_out(finding: &Finding) -> bool {
    matches!(finding.status, Standing::FalsePositive | Standing::Suppressed)
}

fn headline(report: &Report) -> String {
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

fn summary(report: &Report) -> Vec<String> {
    let summary = &report.summary;
    let mut lines = Vec::new();
    if !report.complete {
        lines.push("The analysis is incomplete, so there may be more to find.".to_owned());
    }
    if let proven @ 1.. = report.findings.iter().filter(|finding| finding.is_proven()).count() {
        lines.push(format!("Proven by replaying the attack: {}.", count(proven, "finding")));
    }
    lines.extend(comparison(report).map(|text| format!("Since {text}.")));
    for (name, counts) in
        [("Suppressed by comments in the code", summary.suppressed), ("Closed in triage", summary.dismissed)]
    {
        lines.extend((counts.total() > 0).then(|| format!("{name}: {}.", by_severity(counts))));
    }
    lines.extend(lowered(report).map(|findings| format!("Lowered in triage from High or above: {findings}.")));
    lines.extend(suggestions(report).map(|counts| format!("{SUGGESTED}: {counts}.")));
    let counted =
        [summary.by_severity, summary.suggested, summary.suppressed, summary.dismissed].map(SeverityCounts::total);
    if let unlisted @ 1.. = counted.into_iter().fold(0, usize::saturating_add).saturating_sub(report.findings.len()) {
        lines.push(format!("Counted but not listed, being below the chosen severity: {}.", count(unlisted, "finding")));
    }
    lines
}

fn method(report: &Report) -> Vec<String> {
    let ran = report.analyzers.iter().filter(|run| run.status != Status::Skipped).count();
    let (raw, merged) = (report.summary.raw_findings, report.summary.merged_findings);
    let own = report.findings.iter().filter(|finding| finding.is_written_by_auditor()).count();
    let judged = |finding: &&Finding| !matches!(finding.status, Standing::Open | Standing::Suppressed);
    let decided = report.findings.iter().filter(judged).filter(|finding| !finding.is_written_by_auditor()).count();
    let review = match (decided, own) {
        (0, 0) => "No finding has a recorded decision of an auditor.".to_owned(),
        (_, 0) => format!("The auditor decided on {decided} of these."),
        _ => format!("The auditor decided on {decided} of these, and added {} of their own.", count(own, "finding")),
    };
    let mut lines = vec![
        format!(
            "MIESC ran {} on the code, and merged {} into {}, one for each bug. {review}",
            count(ran, "analyzer"),
            count(raw, "raw report"),
            count(merged, "finding"),
        ),
        "A finding is proven if an attack was replayed on an in-memory EVM, corroborated if two techniques agree, \
         flagged if one reports it, and suggested if only a language model does."
            .to_owned(),
    ];
    lines.extend(model(report).map(|model| format!("The language model {model}")));
    lines
}

fn sections(findings: &[Finding]) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    let mut groups = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate().filter(|(_, it)| !is_left_out(it) && !it.is_suggestion()) {
        let in_full = finding.severity >= Severity::Medium || finding.triage.is_some() || finding.is_proven();
        let key = (finding.severity, &finding.weakness, in_full.then_some(index));
        let at = *groups.entry(key).or_insert(sections.len());
        if at == sections.len() {
            sections.push(Section {
                label: String::new(),
                findings: Vec::new(),
                in_full,
                status: finding.status.label(),
            });
        }
        sections[at].findings.push(index);
    }
    let mut numbers = BTreeMap::new();
    for section in &mut sections {
        let severity = findings[section.findings[0]].severity;
        let number = numbers.entry(severity).and_modify(|number| *number += 1).or_insert(1);
        section.label = format!("{severity:.1}-{number}");
    }
    sections
}

fn gaps(report: &Report) -> Vec<String> {
    let coverage = &report.coverage;
    let mut lines = Vec::new();
    let unfinished = |run: &AnalyzerRun| {
        format!("`{}` {}: {}", run.name, run.status.name(), run.reason.as_deref().unwrap_or("no reason is known"))
    };
    lines.extend(report.analyzers.iter().filter(|run| !run.is_complete()).map(unfinished));
    let problems: Vec<_> = coverage.problems.iter().filter(|problem| problem.incomplete).collect();
    lines.extend(problems.iter().take(MAX_PROBLEMS).map(|problem| problem_line(problem)));
    if let Some(more @ 1..) = problems.len().checked_sub(MAX_PROBLEMS) {
        lines.push(format!("{}, which the JSON report lists.", count(more, "more problem")));
    }
    let has_run = |layer| report.analyzers.iter().any(|run| run.layer == layer && run.status != Status::Skipped);
    let idle = miesc_findings::Layer::ALL.into_iter().filter(|layer| !has_run(*layer));
    let idle: Vec<_> = idle.map(|layer| format!("{} ({})", layer.number(), layer.title())).collect();
    if !idle.is_empty() {
        lines.push(format!("No analyzer ran in layer{} {}.", if idle.len() > 1 { "s" } else { "" }, idle.join(", ")));
    }
    let gaps = gap_counts(coverage);
    if !gaps.is_empty() {
        lines.push(format!("Left out or not fully understood: {gaps}."));
    }
    let mut excluded: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for Exclusion { path, reason, origin } in &coverage.exclusions {
        excluded.entry((origin == Exclusion::BY_LAYOUT, origin, reason)).or_default().push(format!("`{path}`"));
    }
    for ((by_layout, origin, reason), mut paths) in excluded {
        let more = paths.split_off(paths.len().min(MAX_PROBLEMS)).len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        let origin = if by_layout { String::new() } else { format!(", from `{origin}`") };
        lines.push(format!("Out of scope ({reason}{origin}): {}{more}.", paths.join(", ")));
    }
    lines
}
