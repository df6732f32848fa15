//! Text for a terminal, in the manner of rustc. It is always coloured; the stream that prints it strips what is unwanted.

mod excerpt;
mod summary;

use annotate_snippets::{Group, Level, Renderer};
use miesc_findings::{Balance, Change, Evidence, EvidenceLevel, Finding, Problem, Report, Severity, Standing};

use self::excerpt::Mark;
pub use self::summary::verdict;
use crate::one_line;
use crate::wording::{auditors_words, cause, count, has_no_place, models_words, one_sentence, qualified_name, remarks};

/// How many problems are shown in full. One missing dependency can cause hundreds.
const MAX_PROBLEMS: usize = 20;

/// Shows the findings that can fail the run, from `in_full` up, then a model's suggestions, then the problems with the
/// input, then a summary that counts everything.
pub fn render(report: &Report, in_full: Severity) -> String {
    findings_and_problems(report, in_full, MAX_PROBLEMS) + &summary::brief(report, in_full)
}

/// As [`render`], with every problem, gap and analyzer.
pub fn render_in_detail(report: &Report, in_full: Severity) -> String {
    findings_and_problems(report, in_full, usize::MAX) + &summary::in_detail(report, in_full)
}

fn shown(report: &Report, in_full: Severity) -> impl Iterator<Item = &Finding> {
    report.findings.iter().filter(move |it| it.can_fail_run() && (it.severity >= in_full || it.is_proven()))
}

fn findings_and_problems(report: &Report, in_full: Severity, most_problems: usize) -> String {
    let renderer = Renderer::styled();
    let is_suggested =
        |it: &&Finding| it.is_suggestion() && it.severity >= in_full && it.baseline != Some(Change::Unchanged);
    let findings = shown(report, in_full).chain(report.findings.iter().filter(is_suggested)).map(finding);
    let problems = report.coverage.problems.iter().take(most_problems).map(problem);
    let mut text: String = findings.chain(problems).map(|group| renderer.render(&[group]) + "\n\n").collect();
    if let Some(more @ 1..) = report.coverage.problems.len().checked_sub(most_problems) {
        text += &format!("{} not shown; -v shows them all\n\n", count(more, "more problem"));
    }
    text
}

/// One finding, whatever its status.
pub fn render_finding(one: &Finding) -> String {
    Renderer::styled().render(&[finding(one)]) + "\n"
}

fn finding(finding: &Finding) -> Group<'_> {
    let name = if finding.is_suggestion() { "suggestion" } else { finding.severity.name() };
    let level = match finding.severity {
        _ if finding.is_suggestion() => Level::NOTE,
        Severity::Critical | Severity::High => Level::ERROR,
        Severity::Medium => Level::WARNING,
        Severity::Low | Severity::Informational => Level::INFO,
    };
    let mut label = qualified_name(&finding.location).map(|name| format!("in {name}")).unwrap_or_default();
    if let cut @ 1.. = finding.location.lines_cut() {
        label += &format!(" (and {})", count(cut as usize, "more line"));
    }
    let related = finding.related.iter().map(|related| Mark { location: &related.location, label: &related.note });
    let excerpts = excerpt::elements(Mark { location: &finding.location, label: &label }, related);
    let excerpts = excerpts.into_iter().filter(|_| !has_no_place(finding));
    let words = auditors_words(finding).into_iter().filter_map(|(name, text)| {
        let name = Some(name.to_lowercase()).filter(|name| name != "recommendation")?;
        Some(Level::NOTE.with_name(name).message(crate::lines(text)))
    });
    let status = (finding.status != Standing::Open).then(|| finding.status.label().to_owned() + ".");
    let status: Vec<_> = status.into_iter().chain(remarks(finding)).collect();

    let classes = &finding.classifications;
    let tags = classes.swc_id.iter().chain(&classes.cwe_id).chain(&classes.owasp_editions);
    let evidence = format!(
        "{} by {}, confidence {:.2}",
        finding.evidence.level.name(),
        finding.detected_by.join(", "),
        finding.confidence
    );
    let notes = [("help", finding.recommendation.clone()), ("evidence", evidence)]
        .into_iter()
        .chain(proof(&finding.evidence))
        .chain([
            ("model", models_words(finding).unwrap_or_default()),
            ("class", tags.map(String::as_str).collect::<Vec<_>>().join(", ")),
            ("status", status.join(" ")),
            ("id", finding.id.clone()),
        ])
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| Level::NOTE.with_name(name).message(one_line(&text)));
    let title = level.with_name(name).primary_title(one_line(&one_sentence(finding)));
    title.id(one_line(&finding.weakness)).elements(excerpts).elements(words).elements(notes)
}

fn proof(evidence: &Evidence) -> impl Iterator<Item = (&'static str, String)> {
    let steps = evidence.trace.iter().zip(1..).map(|(step, n)| ("step", format!("{n}. {}", step.description)));
    let balance = |it: &Balance| ("balance", format!("{}: {} -> {} {}", it.account, it.before, it.after, it.asset));
    let name = if evidence.level == EvidenceLevel::Proven { "harm" } else { "outcome" };
    steps
        .chain(evidence.outcome.clone().map(|outcome| (name, outcome)))
        .chain(evidence.balances.iter().map(balance))
        .chain(evidence.assumptions.iter().map(|assumption| ("assumed", assumption.clone())))
}

fn problem(problem: &Problem) -> Group<'_> {
    let level = if problem.incomplete { Level::ERROR } else { Level::WARNING };
    let (title, excerpt) = match &problem.location {
        Some(location) => (cause(problem), excerpt::elements(Mark { location, label: "" }, [])),
        None => (format!("{}: {}", problem.file, cause(problem)), Vec::new()),
    };
    let help = problem.next_step.iter().map(|step| Level::HELP.message(one_line(step)));
    level.primary_title(one_line(&title)).elements(excerpt).elements(help)
}
