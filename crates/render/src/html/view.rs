//! The data that the page draws. `web/view.d.ts` describes it for the other side.

use std::collections::BTreeMap;

use miesc_findings::execution::Execution;
use miesc_findings::threats::{Flow, Party, ThreatModel};
use miesc_findings::{AnalyzerRun, Finding, Layer, Report, SourceFile, Summary};
use pulldown_cmark::{CodeBlockKind, Event, Tag};
use serde::Serialize;
use serde_json::{Value, json};

use crate::briefing;
use crate::document::{Cover, Document, Pages};
use crate::limits::{self, Limit};
use crate::wording::{models_words, remarks, why_unchecked};

#[derive(Serialize)]
struct View<'a> {
    report: Shown<'a>,
    document: Document<'a>,
    pages: &'a Pages,
    /// The auditor's summary and limits, which say more than the document's.
    briefing: Vec<String>,
    limits: Vec<Limit>,
    layers: [&'static str; 7],
    flows: Vec<Value>,
    /// By the finding's id.
    remarks: BTreeMap<&'a str, Vec<String>>,
    /// Each Markdown text of the findings, with its tree.
    prose: Vec<(&'a str, Vec<Node>)>,
}

/// The report without its provenance and exclusions, which name the auditor's own files.
#[derive(Serialize)]
struct Shown<'a> {
    complete: bool,
    summary: &'a Summary,
    analyzers: &'a [AnalyzerRun],
    execution: Option<&'a Execution>,
    findings: &'a [Finding],
    fixed: &'a [Finding],
    not_rechecked: &'a [Finding],
    sources: &'a [SourceFile],
    threat_model: Option<&'a ThreatModel>,
}

impl<'a> From<&'a Report> for Shown<'a> {
    fn from(report: &'a Report) -> Self {
        let Report { summary, analyzers, coverage, findings, fixed, not_rechecked, sources, .. } = report;
        let (execution, threat_model) = (coverage.execution.as_ref(), report.threat_model.as_ref());
        Self {
            complete: report.complete,
            summary,
            analyzers,
            execution,
            findings,
            fixed,
            not_rechecked,
            sources,
            threat_model,
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Text(String),
    Element(Element),
}

#[derive(Serialize)]
struct Element {
    tag: &'static str,
    /// A link's address, a list's first number or a code block's language.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    children: Vec<Node>,
}

pub(super) fn json(report: &Report, cover: &Cover, pages: &Pages) -> String {
    let findings = || report.findings.iter().chain(&report.fixed).chain(&report.not_rechecked);
    let document = Document::new(report, cover);
    let introductions = document.executive_summary.into_iter().chain(document.overview);
    let mut prose: BTreeMap<_, _> = introductions.map(|text| (text, tree(text))).collect();
    for finding in findings() {
        let triage = finding.triage.iter().flat_map(|triage| triage.note.iter().chain(&triage.response));
        for text in triage.chain([&finding.description, &finding.recommendation]) {
            prose.entry(text.as_str()).or_insert_with(|| tree(text));
        }
    }
    let said = |finding| {
        why_unchecked(report, finding)
            .into_iter()
            .chain(remarks(finding))
            .chain(models_words(finding))
            .collect::<Vec<_>>()
    };
    let view = View {
        report: report.into(),
        document,
        pages,
        briefing: briefing::for_auditor(report),
        limits: limits::for_auditor(report),
        layers: Layer::ALL.map(Layer::title),
        flows: report.threat_model.iter().flat_map(|model| model.flows()).map(flow).collect(),
        remarks: findings().map(|it| (it.id.as_str(), said(it))).filter(|(_, said)| !said.is_empty()).collect(),
        prose: prose.into_iter().collect(),
    };
    crate::json::inert(serde_json::to_string(&view).expect("every key is a string"))
}

fn flow(Flow { from, to, functions }: Flow) -> Value {
    let party = |party| {
        let (kind, name) = match party {
            Party::Anyone => ("anyone", "Anyone".to_owned()),
            Party::Role(name) => ("role", name),
            Party::Contract(name) => ("contract", name),
            Party::Outside(name) => ("outside", name),
        };
        json!({ "kind": kind, "name": name })
    };
    json!({ "from": party(from), "to": party(to), "functions": functions })
}

fn tree(markdown: &str) -> Vec<Node> {
    let element = |tag, children| Element { tag, detail: None, children };
    let mut open = vec![element("", Vec::new())];
    for event in crate::prose::events(markdown) {
        let node = match event {
            Event::Start(tag) => {
                let in_head = open.last().is_some_and(|parent| parent.tag == "thead");
                let (tag, detail) = name(tag, in_head);
                open.push(Element { tag, detail, children: Vec::new() });
                continue;
            }
            Event::End(_) => Node::Element(open.pop().expect("each end has its start")),
            Event::Code(text) => Node::Element(element("code", vec![Node::Text(text.to_string())])),
            Event::Text(text) => Node::Text(text.to_string()),
            Event::HardBreak => Node::Element(element("br", Vec::new())),
            Event::Rule => Node::Element(element("hr", Vec::new())),
            _ => Node::Text(" ".to_owned()),
        };
        open.last_mut().expect("the root stays open").children.push(node);
    }
    open.swap_remove(0).children
}

fn name(tag: Tag<'_>, in_table_head: bool) -> (&'static str, Option<String>) {
    let name = match tag {
        Tag::Link { dest_url, .. } => return ("a", Some(dest_url.to_string())),
        Tag::List(Some(first)) => return ("ol", Some(first.to_string())),
        Tag::CodeBlock(CodeBlockKind::Fenced(language)) => return ("pre", Some(language.to_string())),
        Tag::Paragraph => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if in_table_head => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => "span",
    };
    (name, None)
}
