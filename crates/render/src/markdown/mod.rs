//! The client report in Markdown, and a short form for a pull request.

pub(crate) mod escape;
mod finding;
mod short;
mod threats;

use miesc_findings::{AnalyzerRun, Finding, Location, Report};

use self::escape::{code, sentence};
pub use self::short::render as render_short;
use crate::document::{Cover, Document, Section};
use crate::wording::{has_no_place, remarks};

pub fn render(report: &Report, cover: &Cover) -> String {
    let document = Document::new(report, cover);
    let mut page = Page::default();
    page.heading(1, &document.title);
    page.list(document.facts.iter().map(|(name, value)| format!("**{name}:** {}", sentence(value))));

    page.heading(2, "Summary");
    page.add(format!("**{}.**", document.headline));
    document.summary.iter().for_each(|line| page.add(sentence(line)));
    let summary = &report.summary;
    let counts = summary.by_severity.counts().zip(summary.dismissed.counts()).zip(summary.suppressed.counts());
    let rows = counts.map(|(((severity, open), (_, closed)), (_, suppressed))| {
        [severity.to_string(), open.to_string(), closed.to_string(), suppressed.to_string()]
    });
    page.table(["Severity", "Open", "Closed in triage", "Suppressed"], rows);
    let overview = |Section { label, findings, status, .. }: &Section| {
        let first = &report.findings[findings[0]];
        let place = if findings.len() > 1 { format!("{} places", findings.len()) } else { place(first) };
        [label.clone(), sentence(&first.title), first.severity.to_string(), (*status).to_owned(), place]
    };
    page.table(["", "Finding", "Severity", "Status", "Where"], document.sections.iter().map(overview));

    page.heading(2, "Scope");
    page.add(sentence(&document.scope));
    let files = report.sources.iter().map(|file| [code(&file.path), file.lines.to_string(), code(&file.sha256)]);
    page.table(["File", "Lines", "SHA-256"], files);

    page.heading(2, "Method");
    document.method.iter().for_each(|line| page.add(sentence(line)));
    page.table(["Layer", "Analyzer", "Version", "Status", "Raw reports"], report.analyzers.iter().map(analyzer));
    page.table(["Severity", "Meaning"], document.severities.map(|(it, meaning)| [it.to_string(), meaning.to_owned()]));

    page.heading(2, "Findings");
    if document.sections.is_empty() {
        page.add("None.".to_owned());
    }
    document.sections.iter().for_each(|section| finding::section(&mut page, report, section));
    if !document.suggested.is_empty() {
        page.heading(2, "Suggested by a language model");
        let rows = document.suggested.iter().map(|&index| suggestion(&report.findings[index]));
        page.table(["If true", "Suggestion", "Where", "Id"], rows);
    }
    let set_aside: Vec<_> = document.set_aside.iter().map(|&index| &report.findings[index]).collect();
    for (heading, findings) in
        [("Fixed findings", report.fixed.iter().collect()), ("Set aside at High or above", set_aside)]
    {
        if !findings.is_empty() {
            page.heading(2, heading);
            page.table(["Severity", "Status", "Finding", "Where", "Why"], findings.into_iter().map(closed));
        }
    }

    report.threat_model.iter().for_each(|model| threats::chapter(&mut page, model));

    page.heading(2, "Limits");
    page.list(document.gaps.iter().map(|line| sentence(line)));
    page.add(document.caveat.to_owned());
    page.finish()
}

fn analyzer(run: &AnalyzerRun) -> [String; 5] {
    [
        format!("{} {}", run.layer.number(), run.layer.title()),
        sentence(&run.name),
        sentence(run.version.as_deref().unwrap_or_default()),
        run.status.name().to_owned(),
        run.raw_findings.to_string(),
    ]
}

fn suggestion(finding: &Finding) -> [String; 4] {
    let steps = finding.evidence.trace.iter().zip(1..).map(|(step, n)| format!("({n}) {}.", step.description));
    let story: Vec<_> =
        [finding.message.clone()].into_iter().chain(steps).chain(finding.evidence.outcome.clone()).collect();
    let words = format!("**{}.** {}", sentence(&finding.title), sentence(&story.join(" ")));
    [finding.severity.to_string(), words, place(finding), code(&finding.id)]
}

fn closed(finding: &Finding) -> [String; 5] {
    let triage = finding.triage.iter();
    let words = triage.flat_map(|it| [it.note.clone(), it.response.as_ref().map(|it| format!("Response: {it}"))]);
    let why: Vec<_> = remarks(finding).into_iter().chain(words.flatten().map(|it| crate::prose::words(&it))).collect();
    [
        finding.severity.to_string(),
        finding.status.label().to_owned(),
        format!("**{}.** {}", sentence(&finding.title), sentence(&finding.message)),
        place(finding),
        sentence(&why.join(" ")),
    ]
}

fn place(finding: &Finding) -> String {
    if has_no_place(finding) { "The whole project".to_owned() } else { at(&finding.location) }
}

fn at(location: &Location) -> String {
    code(&format!("{}:{}", location.file, location.line))
}

/// Blocks of Markdown. All but headings are given already escaped.
#[derive(Default)]
struct Page(Vec<String>);

impl Page {
    fn add(&mut self, block: String) {
        self.0.extend(Some(block).filter(|block| !block.is_empty()));
    }

    fn heading(&mut self, level: usize, text: &str) {
        self.add(format!("{} {}", "#".repeat(level), sentence(text)));
    }

    fn list(&mut self, items: impl IntoIterator<Item = String>) {
        self.add(items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n"));
    }

    /// A table with no rows is left out.
    fn table<const N: usize>(&mut self, head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let rows: Vec<_> = rows.into_iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
        if !rows.is_empty() {
            self.add(format!("| {} |\n|{}\n{}", head.join(" | "), "---|".repeat(N), rows.join("\n")));
        }
    }

    fn finish(self) -> String {
        self.0.join("\n\n") + "\n"
    }
}
