//! From many analyzers' observations to one ranked finding for each bug.

mod judge;
mod link;
mod record;

use std::cmp::Reverse;

use miesc_project::Project;

use self::record::Record;
use crate::anchor::Anchors;
use crate::fingerprint::Fingerprints;
use crate::{Finding, Observation, Technique};

/// One analyzer's observations, and what merging has to know about the analyzer.
#[derive(Clone, Copy, Debug)]
pub struct Witness<'a> {
    pub name: &'a str,
    pub technique: Technique,
    /// Whether it is ours, and so trusted to judge severity.
    pub built_in: bool,
    pub observations: &'a [Observation],
}

/// The findings in scope, the most important first. No order of the input changes the result.
pub fn merge(project: &Project, witnesses: &[Witness<'_>]) -> Vec<Finding> {
    let mut anchors = Anchors::new(project);
    let records = record::collect(&mut anchors, witnesses);
    let mut bugs = link::cluster(&records);
    bugs.sort_by_key(|bug| bug.iter().map(|record| record.order()).min());

    let mut fingerprints = Fingerprints::default();
    let finding = |bug: &Vec<&Record<'_>>| {
        let verdict = judge::Verdict::of(bug);
        let id = fingerprints.id(&mut anchors, &verdict.lead.anchor, verdict.lead.kind);
        verdict.into_finding(id)
    };
    let mut findings: Vec<_> = bugs.iter().map(finding).collect();
    // The sort is stable, so findings of one rank stay in the order of their places.
    findings.sort_by_key(|f| Reverse((f.severity, f.evidence.level, (f.confidence * 100.0).round() as u8)));
    findings
}
