//! What the project's last audit proved, placed in the text as it is now.

use itertools::Itertools;
use miesc_driver::{Audited, Depth, Home};
use miesc_findings::{Finding, Location, Report};
use miesc_project::{File, Project};
use miesc_syntax::{Loc, Span};

pub(crate) struct Proof {
    /// With its place in the project as it is now.
    pub finding: Finding,
    /// No file that the audit examined has changed since.
    pub is_current: bool,
}

pub(crate) fn of_last_audit(home: &Home, now: &Audited, project: &Project) -> Vec<Proof> {
    let Ok(Some(mut audit)) = home.last_report(&Depth::AUDIT) else { return Vec::new() };
    if let Some(ledger) = &now.triage {
        home.apply(ledger, &mut audit, None);
    }
    let is_current = audit.sources.iter().all(|old| now.report.sources.iter().any(|new| new.sha256 == old.sha256));
    let placed = |finding: &Finding| {
        let file = file_now(&audit, &now.report, project, &finding.location.file)?;
        let is_same_file = is_current || hash(&audit, &finding.location.file) == hash(&now.report, &file.path);
        let namesake = now.report.findings.iter().find(|it| it.id == finding.id).and_then(|it| it.loc);
        // A scan that found the bug before, and does not now, has seen it fixed.
        let is_fixed = !is_current && namesake.is_none() && finding.detected_by.iter().any(|it| it == "static");
        let loc = namesake.or_else(|| Some(Loc::new(file.id, span_now(file, &finding.location, is_same_file)?)));
        let finding = Finding { loc: Some(loc.filter(|_| !is_fixed)?), ..finding.clone() };
        Some(Proof { finding, is_current })
    };
    audit.findings.iter().filter(|it| it.is_proven() && it.status.is_active()).filter_map(placed).collect()
}

fn hash<'r>(report: &'r Report, path: &str) -> Option<&'r String> {
    report.sources.iter().find(|source| source.path == path).map(|source| &source.sha256)
}

/// The audit may have been run from another folder.
fn file_now<'p>(audit: &Report, now: &Report, project: &'p Project, path: &str) -> Option<&'p File> {
    let in_repository = audit.provenance.path_in_repository(path);
    let by_path = project.files_in_scope().find(|file| now.provenance.path_in_repository(&file.path) == in_repository);
    by_path.or_else(|| project.file_at(&now.sources.iter().find(|it| Some(&it.sha256) == hash(audit, path))?.path))
}

/// In a file that has changed, the one place that still has the same lines.
fn span_now(file: &File, at: &Location, is_same_file: bool) -> Option<Span> {
    let source = &file.source;
    let line = if is_same_file {
        at.line
    } else {
        let old = || at.code_snippet.lines().map(str::trim).zip(0..);
        let starts_there =
            |&line: &u32| old().all(|(text, down)| source.slice(source.line_span(line + down)).trim() == text);
        (1..=source.line_count()).filter(starts_there).exactly_one().ok()?
    };
    let offset = |line: u32, column: u32| {
        let span = source.line_span(line);
        span.start + source.slice(span).chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>() as u32
    };
    let (start, end) = (offset(line, at.column), offset(line + (at.end_line - at.line), at.end_column));
    Some(Span::new(start, end.max(start)))
}
