//! Turns the records of one bug into a finding: its severity, its evidence and our confidence in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::record::{Claim, Record};
use crate::anchor::Anchor;
use crate::{AnalyzerReport, Evidence, EvidenceLevel, Finding, Metadata, Proof, Related, Severity, Technique};

/// The share of its confidence that an analyzer adds when another of its technique has already reported the bug.
const ECHO: f64 = 0.25;
const MAX_UNPROVEN_CONFIDENCE: f64 = 0.99;
/// The leading claim's own places are all kept, since a grouped finding lists each of its repeats.
const MAX_RELATED: usize = 20;

pub(super) struct Verdict<'r, 'a> {
    /// The record that gives the finding its weakness, severity, place and words.
    pub lead: &'r Record<'a>,
    /// Every claim, the most authoritative first.
    claims: Vec<(&'r Record<'a>, &'r Claim<'a>)>,
    /// Low, if the bug rests only on checks that are mostly wrong when they go beyond ours.
    ceiling: Severity,
}

impl<'r, 'a> Verdict<'r, 'a> {
    /// `ours_looked` is whether our own static analyzer ran.
    pub(super) fn of(bug: &[&'r Record<'a>], ours_looked: bool) -> Self {
        let mut claims: Vec<_> =
            bug.iter().flat_map(|&record| record.claims.iter().map(move |claim| (record, claim))).collect();
        claims.sort_by_key(|&(record, claim)| {
            let trust = (!record.is_models(), claim.observation.backing.confirmed, record.witness.built_in);
            let exact = record.anchor.statement.is_some();
            // A proof tells the harm, which the evidence shows anyway. Another claim tells the cause.
            // Of a model's claims, the one with a counterexample tells more.
            let tells_cause = claim.observation.proof.is_some() == record.is_models();
            (Reverse((trust, severity(record, claim), exact, tells_cause, confidence(claim).to_bits())), record.order())
        });
        let is_weak = |(record, claim): &(&Record<'_>, &Claim<'_>)| {
            claim.observation.needs_seconding
                || !record.witness.built_in
                    && record.witness.technique == Technique::Static
                    && severity(record, claim) <= Severity::Low
        };
        let lead = claims[0].0;
        let mut deciding = claims.iter().filter(|(record, _)| record.is_models() == lead.is_models());
        let ceiling = if ours_looked && deciding.all(is_weak) { Severity::Low } else { Severity::High };
        Self { lead, claims, ceiling }
    }

    /// The claims that add to the evidence. A model's agreement is worth nothing until it has beaten chance.
    fn counted(&self) -> impl Iterator<Item = &(&'r Record<'a>, &'r Claim<'a>)> {
        let counts =
            |(record, claim): &&(&Record<'_>, &Claim<'_>)| !record.is_models() || claim.observation.backing.checked;
        self.claims[..1].iter().chain(self.claims[1..].iter().filter(counts))
    }

    pub(super) fn into_finding(self, id: String) -> Finding {
        let (lead, lead_claim) = self.claims[0];
        // A model's counterexample breaks only a property that the model wrote.
        let provers =
            self.claims.iter().filter(|(record, claim)| !record.is_models() || claim.observation.backing.measured);
        let proofs = provers.filter_map(|(_, claim)| claim.observation.proof.as_ref());
        let proof = proofs.min_by_key(|proof| (!proof.critical, proof.trace.len()));
        let measured = self.claims.iter().filter(|(_, claim)| claim.observation.backing.measured);
        let measured = measured.map(|(record, claim)| severity(record, claim));
        let mut seen = BTreeSet::new();
        let analyzers = self.claims.iter().map(|(record, _)| record.witness.name).filter(|name| seen.insert(*name));
        Finding {
            id,
            weakness: lead.weakness.id.clone(),
            severity: match proof {
                Some(Proof { critical: true, .. }) => Severity::Critical,
                _ => measured.fold(severity(lead, lead_claim).min(self.ceiling), Severity::max),
            },
            confidence: if proof.is_some() { 1.0 } else { self.confidence() },
            location: (&lead.anchor).into(),
            loc: Some(lead.loc()),
            related: self.related(),
            message: lead_claim.observation.message.clone(),
            description: lead.weakness.description.clone(),
            recommendation: lead.weakness.recommendation.clone(),
            references: lead.weakness.references(),
            classifications: lead.weakness.into(),
            detected_by: analyzers.map(str::to_owned).collect(),
            reports: self.claims.iter().map(|(record, claim)| report(record, claim)).collect(),
            evidence: self.evidence(proof),
            explanation: None,
            metadata: Metadata::default(),
            title: lead.weakness.title.clone(),
            status: Default::default(),
            triage: None,
            suppression: None,
            baseline: None,
            tracking: Default::default(),
        }
    }

    fn evidence(&self, proof: Option<&Proof>) -> Evidence {
        let level = if proof.is_some() { EvidenceLevel::Proven } else { self.agreement() };
        let counterexample = self.claims[0].1.observation.proof.as_ref();
        let Some(Proof { trace, outcome, balances, assumptions, test, .. }) = proof.or(counterexample).cloned() else {
            return Evidence::unproven(level);
        };
        Evidence { level, trace, outcome: Some(outcome), balances, assumptions, test }
    }

    fn agreement(&self) -> EvidenceLevel {
        let technique = self.lead.witness.technique;
        if self.counted().any(|(record, _)| record.witness.technique != technique) {
            EvidenceLevel::Corroborated
        } else if technique == Technique::Model && !self.claims[0].1.observation.backing.confirmed {
            EvidenceLevel::Suggested
        } else {
            EvidenceLevel::Flagged
        }
    }

    /// Techniques count as independent chances of being right. Within one, all analyzers but the surest are echoes.
    fn confidence(&self) -> f64 {
        let mut by_analyzer = BTreeMap::new();
        for (record, claim) in self.counted() {
            let best = by_analyzer.entry((record.witness.technique, record.witness.name)).or_insert(0.0);
            *best = confidence(claim).max(*best);
        }
        let mut surest_first: Vec<_> = by_analyzer.into_iter().collect();
        surest_first.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut heard = BTreeSet::new();
        let doubt: f64 = surest_first
            .into_iter()
            .map(|((technique, _), chance)| 1.0 - if heard.insert(technique) { chance } else { chance * ECHO })
            .product();
        hundredths((1.0 - doubt).min(MAX_UNPROVEN_CONFIDENCE))
    }

    /// The leading claim's whole story, then the statements that only other claims name.
    fn related(&self) -> Vec<Related> {
        let story = &self.claims[0].1.related;
        let mut told: BTreeSet<_> = story.iter().map(|(anchor, _)| anchor.site()).collect();
        told.insert(self.lead.anchor.site());
        let others = self.counted().skip(1).flat_map(|(_, claim)| &claim.related);
        let related = |(anchor, note): &(Anchor<'_>, &str)| Related {
            location: anchor.into(),
            note: (*note).to_owned(),
            loc: Some(anchor.loc()),
            tracking: None,
        };
        story
            .iter()
            .chain(others.filter(|(anchor, _)| told.insert(anchor.site())))
            .take(MAX_RELATED.max(story.len()))
            .map(related)
            .collect()
    }
}

/// An external tool can only lower the catalog's default, and only a proof makes a finding Critical.
pub(super) fn severity(record: &Record<'_>, claim: &Claim<'_>) -> Severity {
    let ceiling = if record.witness.built_in { Severity::High } else { record.weakness.severity };
    claim.observation.severity.unwrap_or(record.weakness.severity).min(ceiling)
}

fn confidence(claim: &Claim<'_>) -> f64 {
    hundredths(f64::from(claim.observation.confidence).clamp(0.0, 1.0))
}

fn hundredths(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

fn report(record: &Record<'_>, claim: &Claim<'_>) -> AnalyzerReport {
    let observation = claim.observation;
    let file = record.anchor.file;
    let (line, column) = file.source.line_col(record.anchor.span.start);
    AnalyzerReport {
        analyzer: record.witness.name.to_owned(),
        check: observation.check.clone(),
        weakness: record.weakness.id.clone(),
        severity: observation.tool_severity.clone().unwrap_or_else(|| severity(record, claim).to_string()),
        confidence: confidence(claim),
        message: observation.message.clone(),
        file: file.path.clone(),
        line,
        column,
        backing: observation.backing,
    }
}
