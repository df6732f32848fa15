//! From many analyzers' observations to one ranked finding for each bug.

mod compare;
mod judge;
mod link;
mod record;

use std::cmp::Reverse;

use miesc_project::Project;

pub use self::compare::{Comparison, Place, State};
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
    // Ids are numbered in this order, and a model must not change another finding's.
    bugs.sort_by_key(|bug| bug.iter().map(|record| (record.is_models(), record.order())).min());

    let ours_looked = witnesses.iter().any(|witness| witness.name == "static");
    let mut fingerprints = Fingerprints::default();
    let finding = |bug: &Vec<&Record<'_>>| {
        let verdict = judge::Verdict::of(bug, ours_looked);
        let id = fingerprints.id(&mut anchors, &verdict.lead.anchor, verdict.lead.kind);
        verdict.into_finding(id)
    };
    let mut findings: Vec<_> = bugs.iter().map(finding).collect();
    // The sort is stable, so findings of one rank stay in the order of their places.
    findings.sort_by_key(|f| {
        (f.is_suggestion(), Reverse((f.severity, f.evidence.level, (f.confidence * 100.0).round() as u8)))
    });
    findings
}

/// Two records that might be one bug.
pub struct Pair {
    /// The first one's.
    pub weakness: &'static str,
    pub places: [miesc_syntax::Loc; 2],
    pub comparison: Comparison,
}

/// How the records of different analyzers compare, within each function and family. The weights are fitted to these.
pub fn comparisons(project: &Project, witnesses: &[Witness<'_>]) -> Vec<Pair> {
    let mut records = record::collect(&mut Anchors::new(project), witnesses);
    fn block<'a>(record: &Record<'a>) -> Option<(miesc_syntax::Loc, &'a str)> {
        Some((miesc_syntax::Loc::new(record.anchor.file.id, record.anchor.function()?.span), record.kind))
    }
    records.retain(|record| block(record).is_some() && !record.weakness.catch_all);
    records.sort_by_key(block);
    let mut comparisons = Vec::new();
    for group in records.chunk_by(|a, b| block(a) == block(b)) {
        for (index, a) in group.iter().enumerate() {
            let others = group[..index].iter().filter(|b| b.witness.name != a.witness.name);
            let weakness = &a.weakness.id;
            comparisons.extend(others.map(|b| Pair {
                weakness,
                places: [a.loc(), b.loc()],
                comparison: Comparison::of(a, b),
            }));
        }
    }
    comparisons
}
