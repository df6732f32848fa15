//! A firm's own layout of the client report, as a Jinja template. docs/templates.md describes its data.

use miesc_findings::{Finding, Report};
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, HtmlEscape, Output, State, UndefinedBehavior, Value};
use serde_json::json;

use crate::document::{Cover, Document, Pages, Section};
use crate::markdown::{escape, excerpt};
use crate::wording::place;
use crate::{Format, lines, one_line, prose};

/// Raised when a field is removed or changes its meaning.
const DATA_VERSION: u32 = 1;

pub struct Template {
    name: String,
    environment: Environment<'static>,
}

/// How text is kept from acting as markup, in one language.
struct Markup {
    text: fn(&str) -> String,
    sentence: fn(&str) -> String,
    prose: fn(&str) -> String,
    code: fn(&str) -> String,
}

const HTML: Markup = Markup { text: html_text, sentence: html_sentence, prose: html_prose, code: html_code };
const MARKDOWN: Markup =
    Markup { text: escape::sentence, sentence: escape::sentence, prose: escape::prose, code: markdown_code };

impl Template {
    /// The format that a template of this name writes, as `Html` for `firm.html` or `firm.html.j2`.
    pub fn format_of(name: &str) -> Option<Format> {
        let name = [".j2", ".jinja"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        Format::of_file(name.as_ref(), &[Format::Html, Format::Markdown])
    }

    pub fn new(name: String, source: String) -> Result<Self, Error> {
        let markup = if Self::format_of(&name) == Some(Format::Markdown) { &MARKDOWN } else { &HTML };
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // Our formatter escapes. With any mode but `None`, what a macro gives is not escaped a second time.
        environment.set_auto_escape_callback(|_| AutoEscape::Html);
        environment.set_formatter(|out: &mut Output, _: &mut State, value: &Value| write_value(out, value, markup));
        for (name, convert) in [("inline", markup.sentence), ("markdown", markup.prose), ("code", markup.code)] {
            let filter =
                move |text: Option<String>| Value::from_safe_string(text.as_deref().map(convert).unwrap_or_default());
            environment.add_filter(name, filter);
        }
        environment.add_template_owned(name.clone(), source)?;
        Ok(Self { name, environment })
    }

    pub fn render(&self, report: &Report, cover: &Cover, pages: &Pages) -> Result<String, Error> {
        let text = self.environment.get_template(&self.name)?.render(Serde(data(report, cover, pages)))?;
        Ok(text + "\n")
    }
}

fn write_value(out: &mut Output, value: &Value, markup: &Markup) -> Result<(), Error> {
    if value.is_safe() {
        write!(out, "{value}")?;
    } else if !value.is_none() {
        out.write_str(&(markup.text)(&value.to_string()))?;
    }
    Ok(())
}

fn html_text(text: &str) -> String {
    HtmlEscape(&lines(text)).to_string()
}

fn html_sentence(text: &str) -> String {
    let text = one_line(text);
    if text.matches('`').count() % 2 == 1 {
        return html_text(&text);
    }
    let parts = text.split('`').map(html_text).enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part }).collect()
}

fn html_prose(markdown: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, prose::events(&lines(markdown)).into_iter());
    html
}

fn html_code(text: &str) -> String {
    format!("<pre><code>{}</code></pre>", html_text(text))
}

fn markdown_code(text: &str) -> String {
    escape::code_block(&text.lines().map(str::to_owned).collect::<Vec<_>>())
}

fn data(report: &Report, cover: &Cover, pages: &Pages) -> serde_json::Value {
    let document = Document::new(report, cover);
    let chapters = &document.chapters;
    let sections = |all: &[Section<'_>]| all.iter().map(|it| section(report, it, pages)).collect::<Vec<_>>();
    let counts = document.counts.iter().map(|(severity, open, accepted, fixed)| {
        json!({ "severity": severity, "open": open, "accepted": accepted, "fixed": fixed })
    });
    let files = report.sources.iter().map(|it| json!({ "path": it.path, "lines": it.lines, "sha256": it.sha256 }));
    let tools = document
        .tools
        .iter()
        .map(|[name, version, technique]| json!({ "name": name, "version": version, "technique": technique }));
    json!({
        "version": DATA_VERSION,
        "title": document.title,
        "client": cover.client,
        "auditor": cover.auditor,
        "date": report.provenance.started_at.get(..10),
        "commit": report.provenance.repository.as_ref().and_then(|repository| repository.commit.as_ref()),
        "logo": document.logo,
        "executive_summary": document.executive_summary,
        "overview": document.overview,
        "complete": report.complete,
        "headline": document.headline,
        "summary": document.summary,
        "counts": counts.collect::<Vec<_>>(),
        "scope": document.scope,
        "files": files.collect::<Vec<_>>(),
        "method": document.method,
        "tools": tools.collect::<Vec<_>>(),
        "findings": sections(&chapters.findings),
        "fixed": sections(&chapters.fixed),
        "not_rechecked": sections(&chapters.not_rechecked),
        "suggested": sections(&chapters.suggested),
        "set_aside": sections(&chapters.set_aside),
        "limits": document.limits,
        "caveat": document.caveat,
        "pages": pages,
    })
}

fn section(report: &Report, section: &Section<'_>, pages: &Pages) -> serde_json::Value {
    let lead = section.lead();
    let member = |it: &&Finding| json!({ "id": it.id, "place": place(it), "message": it.message });
    let has_code = section.in_full && !lead.location.code_snippet.is_empty();
    let evidence = &lead.evidence;
    let proof = lead.is_proven().then(|| {
        json!({
            "steps": evidence.trace.iter().map(|step| &step.description).collect::<Vec<_>>(),
            "outcome": evidence.outcome,
            "balances": evidence.balances,
            "assumptions": evidence.assumptions,
            "attack": section.attack,
            "test": evidence.test,
        })
    });
    json!({
        "label": section.label,
        "anchor": section.anchor(),
        "page": pages.get(&section.anchor()),
        "title": section.title,
        "type": lead.weakness,
        "severity": section.severity,
        "status": section.status,
        "impact": section.fact("Impact"),
        "likelihood": section.fact("Likelihood"),
        "found_by": section.fact("Found by"),
        "classes": section.fact("Class"),
        "places": section.members.iter().map(member).collect::<Vec<_>>(),
        "also_at": section.fact("Also at"),
        "remarks": section.remarks,
        "description": lead.description,
        "source": has_code.then(|| excerpt(report, &lead.location).join("\n")),
        "proof": proof,
        "recommendation": lead.recommendation,
        "note": section.note,
        "response": section.response,
        "references": lead.references.iter().filter(|url| prose::is_web_address(url)).collect::<Vec<_>>(),
    })
}
