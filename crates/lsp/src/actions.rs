//! What the user can do about a finding: suppress it with a reason, or record a decision.

use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use lsp_types::{CodeAction, CodeActionKind, Command, Position, Range, TextEdit, Uri, WorkspaceEdit};
use miesc_findings::triage::{Edit, Ledger};
use miesc_findings::{Decision, Finding, Severity};
use miesc_project::File;
use serde::{Deserialize, Serialize};

use crate::diagnostics::{rule_of, shown};
use crate::lines::Lines;
use crate::scan::Scan;

/// Its one argument is a [`Verdict`].
pub(crate) const DECIDE: &str = "miesc.decide";

const DECISIONS: [(Decision, &str); 3] = [
    (Decision::Confirmed, "confirmed"),
    (Decision::FalsePositive, "a false positive"),
    (Decision::Accepted, "an accepted risk"),
];

#[derive(Deserialize, Serialize)]
pub(crate) struct Verdict {
    pub uri: Uri,
    id: String,
    decision: Decision,
    /// The protocol cannot ask for text, but an editor's extension can, and adds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub(crate) fn for_lines(scan: &Scan, file: &File, uri: &Uri, asked: Range, least: Option<Severity>) -> Vec<CodeAction> {
    let lines = Lines::new(file.source.as_str());
    let mut actions = Vec::new();
    for (finding, proof) in shown(scan, least) {
        let Some(range) = finding.loc.filter(|loc| loc.file == file.id).map(|loc| lines.range(loc.span)) else {
            continue;
        };
        // No comment suppresses a proven finding, and nor does the project's own triage file dismiss one.
        let is_proven = finding.is_proven() || proof.is_some_and(|proof| proof.is_current);
        if is_proven || range.start.line > asked.end.line || range.end.line < asked.start.line {
            continue;
        }
        actions.push(suppression(finding, file, uri, &lines, range.start.line));
        if scan.triage_file.is_some() {
            actions.extend(DECISIONS.map(|(decision, words)| decision_on(finding, uri, decision, words)));
        }
    }
    actions
}

/// The comment suppresses nothing, and says so, until the user has typed the reason.
fn suppression(finding: &Finding, file: &File, uri: &Uri, lines: &Lines, line: u32) -> CodeAction {
    let (rule, text) = (rule_of(finding), lines.line(line));
    let indent = &text[..text.len() - text.trim_start().len()];
    let ending = if file.source.as_str().contains("\r\n") { "\r\n" } else { "\n" };
    let start = Position::new(line, 0);
    let edit = TextEdit::new(Range::new(start, start), format!("{indent}// miesc-ignore {rule}: {ending}"));
    CodeAction {
        title: format!("Suppress {rule} here, with a reason"),
        kind: Some(CodeActionKind::QUICKFIX),
        edit: Some(WorkspaceEdit::new([(uri.clone(), vec![edit])].into())),
        ..CodeAction::default()
    }
}

fn decision_on(finding: &Finding, uri: &Uri, decision: Decision, words: &str) -> CodeAction {
    let title = format!("Record {} as {words}", rule_of(finding));
    let verdict = Verdict { uri: uri.clone(), id: finding.id.clone(), decision, note: None };
    CodeAction {
        command: Some(Command::new(title.clone(), DECIDE.to_owned(), Some(vec![serde_json::json!(verdict)]))),
        kind: Some(CodeActionKind::QUICKFIX),
        title,
        ..CodeAction::default()
    }
}

pub(crate) fn record(scan: &Scan, Verdict { id, decision, note, .. }: Verdict) -> Result<()> {
    let file = scan.triage_file.as_ref().context("save the file first; decisions are kept beside it")?;
    let finding =
        scan.report.findings.iter().find(|it| it.id == id).ok_or_else(|| anyhow!("{id} is no longer found"))?;
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let edit = Edit { decision: Some(decision), note, ..Edit::default() };
    Ledger::update(file, |ledger| drop(ledger.record(finding, &scan.report.provenance, edit, &now)))
        .with_context(|| format!("cannot write {}", file.display()))
}
