//! The phrases and sentences that several formats share. They are plain text, with code between backticks.

use std::path::Path;

use miesc_findings::{
    AnalyzerRun, Change, Decision, Finding, Location, ModelScore, ModelUse, Overruled, Problem, Report, Severity,
    SeverityCounts, Standing, Status, Technique, Triage, catalog, triage,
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
        None => "It has not been measured with pairs of bugs and their fixes".to_owned(),
        Some(ModelScore { pairs, right, passed }) => {
            let verdict = if *passed { "better" } else { "no better" };
            format!("It did {verdict} than chance at telling bugs from fixes, with {right} of {pairs} pairs right")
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

/// The baseline's name. Of a file it leaves out the folders, which are the auditor's own.
pub(crate) fn baseline_name(report: &Report) -> Option<&str> {
    let name = report.provenance.baseline.as_deref()?;
    let is_file = Path::new(name).is_absolute() || name.starts_with('.') || name.ends_with(".json");
    Some(if is_file { file_name(name) } else { name })
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The counts against the baseline, if there is one.
pub(crate) fn comparison(report: &Report) -> Option<String> {
    report.provenance.baseline.as_ref()?;
    let summary = &report.summary;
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
    Some(format!("{new}, {unchanged} unchanged, {fixed} fixed{unknown}"))
}

/// The baseline's findings at High or above that this run could not look for, by name.
pub(crate) fn unchecked(report: &Report) -> Option<String> {
    let is_serious = |it: &&Finding| it.severity >= Severity::High && it.status.is_active() && !it.is_suggestion();
    let name = |it: &Finding| format!("{} ({}, at {})", it.title, it.severity, place(it));
    let names: Vec<_> = report.not_rechecked.iter().filter(is_serious).map(name).collect();
    (!names.is_empty()).then(|| format!("Not checked again, and perhaps still there: {}.", some_of(&names, 10)))
}

/// Why a finding of the baseline could not be looked for.
pub(crate) fn why_unchecked(report: &Report, finding: &Finding) -> Option<String> {
    if finding.baseline != Some(Change::NotRechecked) {
        return None;
    }
    let runs: Vec<_> = report.analyzers.iter().filter(|run| finding.detected_by.contains(&run.name)).collect();
    let tools: Vec<_> = runs.iter().filter(|run| run.technique != Technique::Model).collect();
    let (names, file) = (finding.detected_by.join("`, `"), &finding.location.file);
    let is_its_file = |path: &String| Path::new(path).ends_with(file) || Path::new(file).ends_with(path);
    let why = if runs.iter().all(|run| run.status == Status::Skipped) {
        format!("what found it (`{names}`) did not run this time")
    } else if tools.is_empty() {
        "a language model found it, and a model's silence shows nothing".to_owned()
    } else if !tools.iter().any(|run| matches!(run.status, Status::Ok | Status::Partial)) {
        format!("what found it (`{names}`) did not finish this time")
    } else if report.sources.iter().any(|source| is_its_file(&source.path)) {
        format!("`{file}` could not be read, parsed or compiled in full")
    } else {
        format!("`{file}` was not among the files examined this time")
    };
    Some(format!("Not checked again, because {why}."))
}

/// How an analyzer that did not finish ended, and why.
pub fn ending(run: &AnalyzerRun) -> String {
    match &run.reason {
        _ if run.was_cancelled() => format!("{} was cancelled before it finished", run.name),
        Some(reason) => format!("{} {}: {reason}", run.name, run.status.name()),
        None => format!("{} {}", run.name, run.status.name()),
    }
}

pub(crate) fn technique(technique: Technique) -> &'static str {
    match technique {
        Technique::Static => "static analysis",
        Technique::Fuzzing => "fuzzing",
        Technique::Symbolic => "symbolic execution",
        Technique::Formal => "formal verification",
        Technique::Model => "a language model",
    }
}

/// The first few, and the number of the rest.
pub(crate) fn some_of(all: &[String], most: usize) -> String {
    match all.split_at_checked(most) {
        Some((first, rest)) if !rest.is_empty() => format!("{}, and {} more", first.join(", "), rest.len()),
        _ => all.join(", "),
    }
}

/// As in `src/Bank.sol:18` between backticks. An auditor's finding has all the lines that they chose.
pub(crate) fn place(finding: &Finding) -> String {
    let Location { file, line, end_line, .. } = &finding.location;
    if has_no_place(finding) {
        "The whole project".to_owned()
    } else if finding.is_written_by_auditor() && end_line > line {
        format!("`{file}:{line}-{end_line}`")
    } else {
        format!("`{file}:{line}`")
    }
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

pub(crate) fn suppression(finding: &Finding) -> Option<String> {
    let comment = finding.suppression.as_ref()?;
    let reason = comment.reason.as_ref().map_or(", which gives no reason.".to_owned(), |it| format!(": {it}"));
    let verb = if finding.status == Standing::Suppressed { "Suppressed" } else { "Also marked" };
    Some(format!("{verb} by the `{}` comment on line {}{reason}", comment.tool, comment.line))
}

/// Sentences for the auditor on what comments and triage have done to a finding.
pub(crate) fn remarks(finding: &Finding) -> Vec<String> {
    let mut remarks = Vec::from_iter(suppression(finding));
    let Some(triage) = &finding.triage else { return remarks };
    remarks.extend(triage.overruled.map(|overruled| why_overruled(triage, overruled)));
    if finding.status == Standing::Duplicate {
        remarks.extend(triage.duplicate_of.as_ref().map(|original| format!("It is a duplicate of `{original}`.")));
    }
    remarks.extend(triage.original.severity.map(|was| format!("Triage changed its severity from {was}.")));
    remarks
}

fn why_overruled(triage: &Triage, overruled: Overruled) -> String {
    let judged = match (triage.decision.map(Decision::name), triage.refused_severity) {
        (Some(decision), Some(severity)) => format!("marked {decision} and rated {severity}"),
        (Some(decision), None) => format!("marked {decision}"),
        (None, Some(severity)) => format!("rated {severity}"),
        (None, None) => "rated".to_owned(),
    };
    match overruled {
        Overruled::CodeChanged => format!("It was {judged}, but its code has changed since."),
        Overruled::StillDetected => "It is marked fixed, but is still detected.".to_owned(),
        Overruled::Regrouped => format!("One of its related places was {judged}, but not the whole finding."),
        Overruled::OriginalGone => "It was marked as a duplicate of a finding that is not reported now.".to_owned(),
        Overruled::Proven => format!(
            "It is {judged} in the project's own triage file, which cannot close or lower a proven finding. Decide in \
             the live dashboard, or name the file with `--triage`."
        ),
    }
}

/// The message, with the auditor's title before it if there is one.
pub(crate) fn one_sentence(finding: &Finding) -> String {
    if is_retitled(finding) { format!("{}: {}", finding.title, finding.message) } else { finding.message.clone() }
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

pub(crate) fn is_retitled(finding: &Finding) -> bool {
    finding.triage.as_ref().is_some_and(|triage| triage.original.title.is_some())
}
