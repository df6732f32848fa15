//! Findings, proofs and problems, as the editor shows them.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result};
use itertools::Itertools;
use lsp_types::{
    CodeDescription, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Position,
    Range,
};
use miesc_findings::{Check, Finding, Problem, Severity};
use miesc_render::one_line;
use miesc_render::rules::Page;
use miesc_syntax::{FileId, Loc, Span};
use tempfile::TempDir;

use crate::documents::{Documents, Root};
use crate::lines::Lines;
use crate::proofs::Proof;
use crate::scan::Scan;
use crate::uri;

const SOURCE: &str = "miesc";

/// The pages of the rules. A diagnostic can link only to a URI, so each is written to a file when it is first needed.
pub(crate) struct Pages {
    checks: Vec<Check>,
    folder: TempDir,
}

impl Pages {
    pub(crate) fn new() -> Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("miesc-rules-").tempdir().context("cannot make a temporary folder")?;
        Ok(Self { checks: miesc_driver::registry::checks(), folder })
    }

    /// The rule's if it is ours, and otherwise the weakness's.
    fn name<'f>(&self, finding: &'f Finding) -> &'f str {
        Some(rule_of(finding)).filter(|&rule| self.checks.iter().any(|it| it.name == rule)).unwrap_or(&finding.weakness)
    }

    pub(crate) fn markdown(&self, finding: &Finding) -> Option<String> {
        Page::find(&self.checks, self.name(finding)).first().map(Page::markdown)
    }

    fn link(&self, finding: &Finding) -> Option<CodeDescription> {
        let path = self.folder.path().join(format!("{}.md", self.name(finding)));
        if !path.exists() {
            fs::write(&path, self.markdown(finding)?).ok()?;
        }
        Some(CodeDescription { href: uri::of_path(&path)? })
    }
}

pub(crate) fn rule_of(finding: &Finding) -> &str {
    finding.reports.first().map_or(&finding.weakness, |report| &report.check)
}

/// The findings that the user sees, each with its proof if the last audit had one.
pub(crate) fn shown(scan: &Scan, least: Option<Severity>) -> impl Iterator<Item = (&Finding, Option<&Proof>)> {
    let least = least.or(scan.min_severity).unwrap_or(Severity::Low);
    let proof_of = |finding: &Finding| scan.proofs.iter().find(|proof| proof.finding.id == finding.id);
    let active = scan.report.findings.iter().filter(|finding| finding.status.is_active());
    let scanned =
        active.map(move |it| (it, proof_of(it))).filter(move |(it, proof)| it.severity >= least || proof.is_some());
    let is_only_proven =
        |proof: &&Proof| !scan.report.findings.iter().any(|it| it.id == proof.finding.id && it.status.is_active());
    scanned.chain(scan.proofs.iter().filter(is_only_proven).map(|proof| (&proof.finding, Some(proof))))
}

pub(crate) struct Publisher<'p> {
    scan: &'p Scan,
    root: &'p Root,
    documents: &'p Documents,
    lines: BTreeMap<FileId, Lines<'p>>,
}

impl<'p> Publisher<'p> {
    pub(crate) fn new(scan: &'p Scan, root: &'p Root, documents: &'p Documents) -> Self {
        Self { scan, root, documents, lines: BTreeMap::new() }
    }

    /// By URI.
    pub(crate) fn all(mut self, pages: &Pages, least: Option<Severity>) -> BTreeMap<String, Vec<Diagnostic>> {
        let scan = self.scan;
        let mut found = Vec::new();
        found.extend(shown(scan, least).filter_map(|(finding, proof)| self.of_finding(finding, proof, pages)));
        found.extend(scan.report.coverage.problems.iter().filter_map(|problem| self.of_problem(problem)));
        let mut by_uri: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (Location { uri, range }, diagnostic) in found {
            let diagnostic = Diagnostic { range, source: Some(SOURCE.to_owned()), ..diagnostic };
            by_uri.entry(uri.as_str().to_owned()).or_default().push(diagnostic);
        }
        by_uri
    }

    fn locate(&mut self, Loc { file, span }: Loc) -> Option<Location> {
        let file = self.scan.project.file(file);
        let range = self.lines.entry(file.id).or_insert_with(|| Lines::new(file.source.as_str())).range(span);
        Some(Location::new(self.documents.uri_of(self.root, file)?, range))
    }

    fn of_finding(
        &mut self,
        finding: &Finding,
        proof: Option<&Proof>,
        pages: &Pages,
    ) -> Option<(Location, Diagnostic)> {
        let severity = proof.filter(|proof| proof.is_current).map_or(finding.severity, |proof| proof.finding.severity);
        let is_outdated = finding.is_proven() && proof.is_some_and(|proof| !proof.is_current);
        let mut related = Vec::new();
        for place in &finding.related {
            let location = place.loc.and_then(|loc| self.locate(loc));
            related.extend(
                location.map(|location| DiagnosticRelatedInformation { location, message: one_line(&place.note) }),
            );
        }
        let diagnostic = Diagnostic {
            severity: Some(match severity {
                _ if is_outdated => DiagnosticSeverity::WARNING,
                Severity::Critical | Severity::High => DiagnosticSeverity::ERROR,
                Severity::Medium => DiagnosticSeverity::WARNING,
                Severity::Low => DiagnosticSeverity::INFORMATION,
                Severity::Informational => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(rule_of(finding).to_owned())),
            code_description: pages.link(finding),
            message: format!("{severity}: {}{}", one_line(&finding.message), proof.map(story).unwrap_or_default()),
            related_information: Some(related),
            ..Diagnostic::default()
        };
        Some((self.locate(finding.loc?)?, diagnostic))
    }

    /// Code that could not be read has no findings, which must not look like a clean file.
    fn of_problem(&mut self, problem: &Problem) -> Option<(Location, Diagnostic)> {
        let file = self.scan.project.file_at(&problem.file)?;
        let mut location = self.locate(Loc::new(file.id, Span::new(0, 0)))?;
        if let Some(at) = &problem.location {
            let line = file.source.line_span(at.line);
            let before: usize = file.source.slice(line).chars().take(at.column as usize - 1).map(char::len_utf8).sum();
            location = self.locate(Loc::new(file.id, Span::new(line.start + before as u32, line.end)))?;
        } else {
            location.range = Range::new(Position::new(0, 0), Position::new(0, 1));
        }
        let words = [&problem.reason].into_iter().chain(&problem.next_step).join("; ");
        let message = one_line(&if problem.incomplete { format!("Not fully analysed: {words}") } else { words });
        Some((
            location,
            Diagnostic { severity: Some(DiagnosticSeverity::INFORMATION), message, ..Diagnostic::default() },
        ))
    }
}

fn story(Proof { finding, is_current }: &Proof) -> String {
    let when =
        if *is_current { "Proven by the last audit" } else { "Proven by the last audit, before the code changed" };
    let steps = finding
        .evidence
        .trace
        .iter()
        .zip(1..)
        .map(|(step, number)| format!("\n{number}. {}", one_line(&step.description)));
    format!(
        "\n{when}: {}{}",
        one_line(finding.evidence.outcome.as_deref().unwrap_or_default()),
        steps.collect::<String>()
    )
}
