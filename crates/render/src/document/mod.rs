//! The content of the client report, which the HTML page, Markdown and a firm's template all lay out.
//!
//! It holds none of the auditor's working. What the audited tree itself keeps out of the findings is disclosed.

mod section;
mod title;

use std::collections::BTreeMap;

use miesc_findings::{Finding, Report, Severity, SeverityCounts, Standing, Status};
use serde::Serialize;

use self::section::Chapters;
pub(crate) use self::section::Section;
use crate::wording::{count, model, technique};
use crate::{briefing, limits};

/// What the auditor adds to the report that MIESC made.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    pub title: Option<String>,
    pub client: Option<String>,
    pub auditor: Option<String>,
    /// A `data:` address.
    pub logo: Option<String>,
    /// Markdown.
    pub executive_summary: Option<String>,
    /// Markdown.
    pub overview: Option<String>,
}

/// The page of a PDF on which each target of a link lies, by its id.
pub type Pages = BTreeMap<String, usize>;

/// Its sentences are plain text, with code between backticks.
#[derive(Serialize)]
pub(crate) struct Document<'r> {
    pub title: &'r str,
    /// The lines of the title page.
    pub facts: Vec<(&'static str, String)>,
    pub logo: Option<&'r str>,
    pub executive_summary: Option<&'r str>,
    pub overview: Option<&'r str>,
    pub headline: String,
    pub summary: Vec<String>,
    /// For each severity: how many are open, accepted and fixed.
    pub counts: Vec<(Severity, usize, usize, usize)>,
    pub scope: String,
    pub method: Vec<String>,
    /// The analyzers that ran: name, version and technique.
    pub tools: Vec<[&'r str; 3]>,
    pub severities: [(Severity, &'static str); 5],
    #[serde(flatten)]
    pub chapters: Chapters<'r>,
    /// What was not examined, or not to the end.
    pub limits: Vec<String>,
    pub caveat: &'static str,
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

impl<'r> Document<'r> {
    pub(crate) fn new(report: &'r Report, cover: &'r Cover) -> Self {
        let provenance = &report.provenance;
        let commit = provenance.repository.as_ref().and_then(|repository| {
            let changes = if repository.modified { ", with uncommitted changes" } else { "" };
            Some(format!("`{}`{changes}", repository.commit.as_ref()?))
        });
        let lines: usize = report.sources.iter().map(|file| file.lines as usize).sum();
        let size = format!("{}, {}", count(report.summary.files_in_scope, "file"), count(lines, "line"));
        let scope = match &commit {
            Some(commit) => format!("{size}, at commit {commit}."),
            None => format!("{size}, identified by the hashes below."),
        };
        let facts = [
            ("Client", cover.client.clone()),
            ("Auditor", cover.auditor.clone()),
            ("Date", provenance.started_at.get(..10).map(str::to_owned)),
            ("Commit", commit),
            ("Scope", Some(size)),
        ];
        let chapters = Chapters::of(report);
        let ran = report.analyzers.iter().filter(|run| run.status != Status::Skipped);
        Self {
            title: cover.title.as_deref().unwrap_or("Smart contract security report"),
            facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            logo: cover.logo.as_deref(),
            executive_summary: cover.executive_summary.as_deref().map(without_title),
            overview: cover.overview.as_deref().map(without_title),
            headline: briefing::headline(report),
            summary: briefing::summary(report, "the earlier review", decided_by_tree(&chapters)),
            counts: counts(report),
            scope,
            method: method(report, &chapters),
            tools: ran.map(|it| [&it.name, it.version.as_deref().unwrap_or(""), technique(it.technique)]).collect(),
            severities: SEVERITIES,
            chapters,
            limits: limits::for_client(report),
            caveat: CAVEAT,
        }
    }
}

/// The chapter has a heading already.
fn without_title(markdown: &str) -> &str {
    let text = markdown.trim_start_matches(['\r', '\n']);
    text.strip_prefix("# ").and_then(|rest| rest.split_once('\n')).map_or(text, |(_, body)| body)
}

fn decided_by_tree(chapters: &Chapters<'_>) -> Option<String> {
    let number = chapters.set_aside.iter().filter(|it| it.lead().status != Standing::Suppressed).count();
    (number > 0).then(|| {
        format!("Set aside or rated lower by a triage file in the audited code: {}.", count(number, "serious finding"))
    })
}

fn counts(report: &Report) -> Vec<(Severity, usize, usize, usize)> {
    let [mut accepted, mut fixed] = [SeverityCounts::default(); 2];
    for finding in report.findings.iter().chain(report.fixed.iter().filter(|it| section::was_reported(it))) {
        match finding.status {
            Standing::Accepted => accepted.add(finding.severity, 1),
            Standing::Fixed => fixed.add(finding.severity, 1),
            _ => {}
        }
    }
    let rows = report.summary.by_severity.counts().zip(accepted.counts()).zip(fixed.counts());
    rows.map(|(((severity, open), (_, accepted)), (_, fixed))| (severity, open, accepted, fixed)).collect()
}

fn method(report: &Report, chapters: &Chapters<'_>) -> Vec<String> {
    let listed = chapters.findings.iter().flat_map(|section| section.members.iter().copied());
    let (own, found): (Vec<&Finding>, Vec<_>) = listed.partition(|finding| finding.is_written_by_auditor());
    let reviewed = match found.iter().filter(|finding| finding.status != Standing::Open).count() {
        _ if found.is_empty() => String::new(),
        0 => " No auditor has confirmed their findings.".to_owned(),
        all if all == found.len() => " The auditor has reviewed each of their findings.".to_owned(),
        some => format!(" The auditor has reviewed {some} of their {}.", count(found.len(), "finding")),
    };
    let added = match own.len() {
        0 => String::new(),
        number => format!(" Manual review added {}.", count(number, "finding")),
    };
    let version = &report.provenance.miesc_version;
    let mut lines = vec![
        format!("The code was examined with MIESC {version}, which ran the analyzers below.{reviewed}{added}"),
        "A finding is called proven only if its attack was replayed on an in-memory EVM, and did the harm.".to_owned(),
    ];
    lines.extend(model(report).map(|model| format!("The language model {model}")));
    lines
}
