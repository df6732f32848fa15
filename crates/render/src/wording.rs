//! The phrases and sentences that several formats share. They are plain text, with code between backticks.

use std::collections::BTreeMap;

use miesc_findings::{
    Coverage, Decision, Finding, GapKind, Location, ModelScore, ModelUse, Overruled, Problem, Report, Severity,
    SeverityCounts, Standing, catalog, triage,
};

use crate::one_line;

/// As in `1 High, 2 Low`.
pub(crate) fn by_severity(counts: SeverityCounts) -> String {
    let found = counts.counts().filter(|(_, number)| *number > 0);
    found.map(|(severity, number)| format!("{number} {severity}")).collect::<Vec<_>>().join(", ")
}

pub(crate) const SUGGESTED: &str = "Suggested by a language model alone, and not counted";

pub(crate) fn suggestions(report: &Report) -> Option<String> {
    Some(report.summary.suggested).filter(|counts| counts.total() > 0).map(by_severity)
}

/// Which language model saw the source, where, and how far it can be trusted.
pub(crate) fn model(report: &Report) -> Option<String> {
    let ModelUse { name, server, remote, score } = report.provenance.model.as_ref()?;
    let place = if *remote { format!("at `{server}`, so source left this machine") } else { "on this machine".into() };
    let trust = match score {
        None => "It has not been measured with `miesc model-check`".to_owned(),
        Some(ModelScore { pairs, right, passed }) => {
            let verdict = if *passed { "better" } else { "no better" };
            format!("It did {verdict} than chance in `miesc model-check`, with {right} of {pairs} pairs right")
        }
    };
    Some(format!("`{name}` ran {place}. {trust}."))
}

pub(crate) fn models_words(finding: &Finding) -> Option<String> {
    finding.explanation.as_ref().map(|it| format!("In the words of the model `{}`, unchecked: {}", it.model, it.text))
}

/// How many serious findings triage has made less so, if any.
pub(crate) fn lowered(report: &Report) -> Option<String> {
    let is_lowered = |it: &&Finding| it.analysed_severity() >= Severity::High && it.severity < it.analysed_severity();
    Some(report.findings.iter().filter(is_lowered).count()).filter(|number| *number > 0).map(|it| count(it, "finding"))
}

/// The baseline's name, and the counts against it.
pub(crate) fn comparison(report: &Report) -> Option<String> {
    let (name, summary) = (report.provenance.baseline.as_ref()?, &report.summary);
    let new = match summary.new.total() {
        0 => "0 new".to_owned(),
        new => format!("{new} new ({})", by_severity(summary.new)),
    };
    let unchanged = summary.by_severity.total().saturating_sub(summary.new.total());
    let fixed = report.fixed.iter().filter(|finding| finding.baseline.is_some()).count();
    let unknown = match report.not_rechecked.len() {
        0 => String::new(),
        number => format!(", {number} not checked again"),
    };
    Some(format!("{name}: {new}, {unchanged} unchanged, {fixed} fixed{unknown}"))
}

pub(crate) fn gap_counts(coverage: &Coverage) -> String {
    let mut by_kind = BTreeMap::new();
    // The analyzer's own note sums up the bounds of its searches.
    let gaps = coverage.gaps.iter().filter(|gap| gap.kind != GapKind::BoundedSearch);
    gaps.for_each(|gap| *by_kind.entry(gap.kind).or_insert(0) += 1);
    let noun = |kind| match kind {
        GapKind::FunctionNotExamined => "function",
        GapKind::UnsupportedVersion => "unsupported file",
        GapKind::Undecided => "undecided assertion",
        GapKind::PartlyShown => "partly shown function",
        GapKind::UnknownName => "unknown name",
        GapKind::UnmodelledAssembly => "unmodelled assembly statement",
        GapKind::UnfollowedCode => "unfollowed statement",
        GapKind::ContractNotDeployed | GapKind::BoundedSearch => "undeployed contract",
    };
    let counts: Vec<_> = by_kind.into_iter().map(|(kind, number)| count(number, noun(kind))).collect();
    counts.join(", ")
}

/// A problem with its place and the next step, on one line.
pub fn problem_line(problem: &Problem) -> String {
    let position = problem.location.as_ref().map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
    let next_step = problem.next_step.as_ref().map(|step| format!("; {step}")).unwrap_or_default();
    one_line(&format!("{}{position}: {}{next_step}", problem.file, cause(problem)))
}

pub(crate) fn cause(problem: &Problem) -> String {
    match &problem.analyzer {
        Some(analyzer) => format!("not examined by {analyzer}: {}", problem.reason),
        None => problem.reason.clone(),
    }
}

/// As in `Bank.withdraw`.
pub(crate) fn qualified_name(location: &Location) -> Option<String> {
    let names: Vec<_> = [&location.contract, &location.function].into_iter().flatten().map(String::as_str).collect();
    (!names.is_empty()).then(|| names.join("."))
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Sentences on what comments and triage have done to a finding.
pub(crate) fn remarks(finding: &Finding) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(comment) = &finding.suppression {
        let reason = comment.reason.as_ref().map_or(", which gives no reason.".to_owned(), |it| format!(": {it}"));
        let verb = if finding.status == Standing::Suppressed { "Suppressed" } else { "Also marked" };
        remarks.push(format!("{verb} by the `{}` comment on line {}{reason}", comment.tool, comment.line));
    }
    let Some(triage) = &finding.triage else { return remarks };
    let decision = triage.decision.map_or("with another severity", Decision::name);
    remarks.extend(triage.overruled.map(|overruled| match overruled {
        Overruled::CodeChanged => format!("It was marked {decision}, but its code has changed since."),
        Overruled::StillDetected => "It is marked fixed, but is still detected.".to_owned(),
        Overruled::Regrouped => format!("One of its related places was marked {decision}, but not the whole finding."),
        Overruled::Proven => {
            format!("It is marked {decision}, but a proven finding obeys only a triage file that `--triage` names.")
        }
    }));
    remarks.extend(triage.original.severity.map(|was| format!("Triage changed its severity from {was}.")));
    remarks
}

/// The message, with the auditor's title before it if there is one.
pub(crate) fn one_sentence(finding: &Finding) -> String {
    let is_retitled = finding.triage.as_ref().is_some_and(|triage| triage.original.title.is_some());
    if is_retitled { format!("{}: {}", finding.title, finding.message) } else { finding.message.clone() }
}

/// The message and all that the auditor wrote, for a format with one field of text.
pub(crate) fn one_paragraph(finding: &Finding) -> String {
    auditors_words(finding).into_iter().fold(one_sentence(finding), |text, (name, markdown)| {
        format!("{}. {name}: {}", text.trim_end_matches('.'), crate::prose::words(markdown))
    })
}

/// The description, unless it is the catalog's, which formats with a list of rules give there.
fn own_description(finding: &Finding) -> Option<&str> {
    let is_general = catalog::get(&finding.weakness).is_some_and(|it| it.description == finding.description);
    Some(finding.description.as_str()).filter(|text| !is_general && !text.is_empty())
}

/// What the auditor and the client wrote, each under its name.
pub(crate) fn auditors_words(finding: &Finding) -> Vec<(&'static str, &str)> {
    let Some(triage) = &finding.triage else { return Vec::new() };
    let is_own = finding.is_written_by_auditor();
    let advice = Some(&*finding.recommendation)
        .filter(|it| (is_own || triage.original.recommendation.is_some()) && !it.is_empty());
    let parts = [
        ("Description", own_description(finding)),
        ("Recommendation", advice),
        ("Note", triage.note.as_deref()),
        ("Response", triage.response.as_deref()),
    ];
    parts.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
}

/// Whether an auditor wrote it about the project as a whole.
pub(crate) fn has_no_place(finding: &Finding) -> bool {
    finding.location.file == triage::FILE_NAME
}
