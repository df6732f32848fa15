//! The client report in Markdown, and a short form for a pull request.

pub(crate) mod escape;
mod finding;
mod short;
mod threats;

use miesc_findings::{Location, Report};

use self::escape::{code, prose, sentence};
pub(crate) use self::finding::excerpt;
pub use self::short::render as render_short;
use crate::document::{Cover, Document, Section};

pub fn render(report: &Report, cover: &Cover) -> String {
    let document = Document::new(report, cover);
    let mut page = Page::default();
    page.add(document.logo.map(|address| format!("![Logo]({address})")).unwrap_or_default());
    page.heading(1, document.title);
    page.facts(&document.facts);
    page.prose(2, "Executive summary", document.executive_summary);
    summary(&mut page, &document);
    page.prose(2, "Overview of the protocol", document.overview);

    page.heading(2, "Scope");
    page.add(sentence(&document.scope));
    let files = report.sources.iter().map(|file| [code(&file.path), file.lines.to_string(), code(&file.sha256)]);
    page.table(["File", "Lines", "SHA-256"], files);

    page.heading(2, "Method");
    document.method.iter().for_each(|line| page.add(sentence(line)));
    page.table(["Analyzer", "Version", "Technique"], document.tools.iter().map(|tool| tool.map(sentence)));
    page.table(["Severity", "Meaning"], document.severities.map(|(it, meaning)| [it.to_string(), meaning.to_owned()]));

    let chapters = &document.chapters;
    page.heading(2, "Findings");
    if chapters.findings.is_empty() {
        page.add("None.".to_owned());
    }
    chapters.findings.iter().for_each(|section| finding::section(&mut page, report, section));
    for (heading, sections) in [
        ("Fixed findings", &chapters.fixed),
        ("Not checked again", &chapters.not_rechecked),
        ("Suggested by a language model", &chapters.suggested),
        ("Set aside at High or above", &chapters.set_aside),
    ] {
        if !sections.is_empty() {
            page.heading(2, heading);
            sections.iter().for_each(|section| finding::brief(&mut page, section));
        }
    }

    report.threat_model.iter().for_each(|model| threats::chapter(&mut page, model));

    page.heading(2, "Limits");
    page.list(document.limits.iter().map(|line| sentence(line)));
    page.add(document.caveat.to_owned());
    page.finish()
}

fn summary(page: &mut Page, document: &Document<'_>) {
    page.heading(2, "Summary");
    page.add(format!("**{}.**", document.headline));
    document.summary.iter().for_each(|line| page.add(sentence(line)));
    let counts = document.counts.iter().map(|(severity, open, accepted, fixed)| {
        [severity.to_string(), open.to_string(), accepted.to_string(), fixed.to_string()]
    });
    page.table(["Severity", "Open", "Accepted", "Fixed"], counts);
    let chapters = &document.chapters;
    let sections = chapters.findings.iter().chain(&chapters.fixed).chain(&chapters.not_rechecked);
    let row = |it: &Section<'_>| [it.label.clone(), sentence(&it.title), it.severity.to_string(), it.status.to_owned()];
    page.table(["No.", "Finding", "Severity", "Status"], sections.map(row));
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

    fn facts(&mut self, facts: &[(&str, String)]) {
        self.list(facts.iter().map(|(name, value)| format!("**{name}:** {}", sentence(value))));
    }

    /// An auditor's Markdown under a heading, unless there is none.
    fn prose(&mut self, level: usize, heading: &str, markdown: Option<&str>) {
        if let Some(markdown) = markdown.filter(|text| !text.is_empty()) {
            self.heading(level, heading);
            self.add(prose(markdown));
        }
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
