//! Findings that an assistant records. It says what and where, and MIESC decides the evidence.

use std::cmp::Reverse;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use miesc_findings::trial::Trial;
use miesc_findings::{
    AnalyzerRun, Coverage, Finding, Layer, Observation, Provenance, Report, Severity, Status, Technique, Witness,
    catalog,
};
use miesc_project::{File, Project};
use miesc_syntax::{Loc, Span};

use super::spellings;
use crate::Run;

/// Stands in `detected_by`.
const ASSISTANT: &str = "assistant";
const UNPROVEN_CONFIDENCE: f32 = 0.1;
const QUOTED_CONFIDENCE: f32 = 0.4;
/// Fewer words could be found in any text.
const SHORTEST_QUOTE: usize = 4;

#[derive(Clone)]
pub struct Claim {
    pub title: String,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub explanation: String,
    /// A catalog id.
    pub weakness: Option<String>,
    /// The words of the project's documents that the code breaks.
    pub quote: Option<String>,
    /// The tests of the run that is meant to show it.
    pub trials: Vec<Trial>,
}

impl Run {
    /// The claim's finding, and why it has its evidence.
    pub fn record(&self, claim: &Claim) -> Result<(Finding, String)> {
        let project = self.project()?;
        let (finding, why) = rayon::scope(|_| claim.judge(&project))?;
        // The code may change before the finding is reported.
        Ok((Finding { loc: None, ..finding }, why))
    }

    pub fn report_of_recorded(&self, mut findings: Vec<Finding>) -> Result<Report> {
        findings.sort_by_key(|it| (it.is_suggestion(), Reverse((it.severity, it.evidence.level))));
        Ok(report(&self.project()?, findings))
    }
}

impl Claim {
    fn judge(&self, project: &Project) -> Result<(Finding, String)> {
        let Self { title, severity, line, explanation, .. } = self;
        let file =
            spellings(project, &self.file).iter().find_map(|it| project.file_at(it)).filter(|file| file.in_scope);
        let file = file.with_context(|| format!("{} is no file in scope", self.file))?;
        let loc = code_on(file, *line).with_context(|| format!("{} has no code on line {line}", file.path))?;
        ensure!(!title.trim().is_empty(), "the finding needs a title");
        let mut hashes = self.trials.iter().flat_map(|trial| &trial.facts.file_hashes);
        let is_stale = hashes.any(|(path, hash)| project.file_at(path).is_none_or(|file| file.sha256 != *hash));
        ensure!(!is_stale, "that run was of other code than the project has now; run the test again");
        let named =
            self.weakness.as_deref().map(|id| catalog::get(id).with_context(|| format!("there is no type `{id}`")));
        let measured = self.trials.iter().find_map(|trial| trial.weakness).and_then(catalog::get);
        let weakness = named.transpose()?.or(measured).unwrap_or_else(|| catalog::get_or_unclassified("logic-error"));

        let claim = Observation::new(&weakness.id, "recorded", loc, title.trim()).with_severity(*severity);
        let (observation, why) = self.weigh(claim.with_confidence(UNPROVEN_CONFIDENCE), project, file);
        let observations = &[observation];
        let witness = Witness { name: ASSISTANT, technique: Technique::Model, built_in: true, observations };
        let finding = miesc_findings::merge(project, &[witness]).pop().context("the place is out of scope")?;
        Ok((Finding { title: title.trim().to_owned(), description: explanation.clone(), ..finding }, why))
    }

    fn weigh(&self, mut claim: Observation, project: &Project, file: &File) -> (Observation, String) {
        let proofs = || self.trials.iter().map(|trial| trial.proof_of(&file.path, self.line));
        if let Some(proof) = proofs().find_map(Result::ok) {
            let mut why = "the harm was measured, and the attack ran the cited line".to_owned();
            if self.severity == Severity::Critical && !proof.critical {
                why += "; it is High, since Critical takes a proof that an attacker gets the funds or the control";
            }
            return (claim.with_measured_proof(proof, self.severity), why);
        }
        let best = self.trials.iter().position(Trial::is_proven).unwrap_or_default();
        let unproven = proofs().nth(best).and_then(Result::err).unwrap_or_else(|| "no run was given".to_owned());
        let Some(quote) = &self.quote else { return (claim, unproven) };
        let failed = self.trials.iter().find(|it| it.facts.expectation_failed && it.ran(&file.path, self.line));
        let why = match (failed, document_with(project, quote)) {
            (None, _) => {
                format!("{unproven}; and for a quote to count, a test must run the line and fail its expectation")
            }
            (_, None) => {
                format!("{unproven}; and the quote is not {SHORTEST_QUOTE} or more words of the project's documents")
            }
            (Some(trial), Some(path)) => {
                claim.message +=
                    &format!(". `{}` fails an expectation that is taken from {path}: \"{quote}\"", trial.name);
                (claim.backing.confirmed, claim.confidence) = (true, QUOTED_CONFIDENCE);
                format!("no harm was measured, but a test fails an expectation that quotes {path}")
            }
        };
        (claim, why)
    }
}

fn code_on(file: &File, line: u32) -> Option<Loc> {
    let span = (1..=file.source.line_count()).contains(&line).then(|| file.source.line_span(line))?;
    let text = file.source.slice(span);
    let start = span.start + (text.len() - text.trim_start().len()) as u32;
    let is_code = !text.trim().is_empty() && !file.comments.iter().any(|it| (it.start..it.end).contains(&start));
    is_code.then(|| Loc::new(file.id, Span::new(start, start + text.trim().len() as u32)))
}

/// The document or the file in scope whose text, or whose comments, have these words in a row.
fn document_with(project: &Project, quote: &str) -> Option<String> {
    let words = |text: &str| -> String {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(|word| format!(" {} ", word.to_lowercase())).collect()
    };
    let wanted = Some(words(quote)).filter(|it| it.split_whitespace().count() >= SHORTEST_QUOTE)?;
    let documents = project.documents().into_iter().map(|it| (it.path, words(it.text.as_str())));
    let comments = |file: &File| file.comments.iter().map(|&span| words(file.source.slice(span))).collect();
    let mut texts = documents.chain(project.files_in_scope().map(|file| (file.path.clone(), comments(file))));
    texts.find(|(_, text)| text.contains(&wanted)).map(|(path, _)| path)
}

fn report(project: &Project, findings: Vec<Finding>) -> Report {
    let run = AnalyzerRun {
        name: ASSISTANT.to_owned(),
        layer: Layer::Review,
        technique: Technique::Model,
        version: None,
        status: Status::Ok,
        reason: None,
        duration_ms: 0,
        raw_findings: findings.len(),
        named: true,
        cached: false,
        notes: vec!["these are the findings that an assistant recorded; what it left unread is not known".to_owned()],
    };
    let provenance = Provenance {
        miesc_version: env!("CARGO_PKG_VERSION").to_owned(),
        started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        ..Provenance::default()
    };
    let mut files_examined: Vec<_> = findings.iter().map(|finding| finding.location.file.clone()).collect();
    files_examined.sort();
    files_examined.dedup();
    let coverage = Coverage { files_examined, ..Coverage::default() };
    Report::new(project.files_in_scope().count(), vec![run], coverage, provenance, findings).with_sources(project)
}
