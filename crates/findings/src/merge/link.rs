//! Decides which records are one bug, in the manner of Fellegi and Sunter: each field on which two records agree or
//! differ adds a weight, and pairs whose sum reaches a threshold are linked.

use std::cmp::Reverse;

use miesc_syntax::Loc;
use rustc_hash::FxHashMap;

use super::{Comparison, Record, judge};
use crate::Severity;

/// Groups `records` into bugs, taking the strongest links first. A model's records join the others' bugs only once those
/// are made, and never make one of two.
pub(super) fn cluster<'r, 'a>(records: &'r [Record<'a>]) -> Vec<Vec<&'r Record<'a>>> {
    let mut links: Vec<_> = candidates(records)
        .into_iter()
        .map(|(a, b)| {
            (records[a].is_models() || records[b].is_models(), Reverse(score(&records[a], &records[b])), a, b)
        })
        .filter(|&(_, Reverse(score), ..)| score >= Comparison::THRESHOLD)
        .filter(|&(.., a, b)| !would_hide(&records[a], &records[b]) && !would_hide(&records[b], &records[a]))
        .collect();
    links.sort_unstable();

    // An analyzer that reports twice has seen two bugs, and a vague report must not join two that are apart.
    let compatible = |a: &Record<'_>, b: &Record<'_>| a.witness.name != b.witness.name && score(a, b) >= 0;
    let mut bug_of: Vec<usize> = (0..records.len()).collect();
    let mut bugs: Vec<Vec<usize>> = (0..records.len()).map(|index| vec![index]).collect();
    for (through_model, _, a, b) in links {
        let (into, from) = (bug_of[a], bug_of[b]);
        let is_others = |bug: usize| bugs[bug].iter().any(|&member| !records[member].is_models());
        if through_model && is_others(into) && is_others(from) {
            continue;
        }
        if bugs[into].iter().all(|&a| bugs[from].iter().all(|&b| compatible(&records[a], &records[b]))) {
            for member in std::mem::take(&mut bugs[from]) {
                bug_of[member] = into;
                bugs[into].push(member);
            }
        }
    }
    bugs.retain(|bug| !bug.is_empty());
    bugs.into_iter().map(|bug| bug.into_iter().map(|index| &records[index]).collect()).collect()
}

/// Whether a model's claim would vanish in a milder finding, whose severity and words it cannot change. A proof does
/// raise the severity, so it stays apart only from a minor finding, which is likely to be about something else.
fn would_hide(other: &Record<'_>, models: &Record<'_>) -> bool {
    let rank = |record: &Record<'_>| record.claims.iter().map(|claim| judge::severity(record, claim)).max();
    let is_proven = models.claims.iter().any(|claim| claim.observation.backing.measured);
    let is_milder = rank(other) < rank(models) && (!is_proven || rank(other) < Some(Severity::Medium));
    models.is_models() && !other.is_models() && is_milder
}

/// The pairs from different analyzers whose places have anything in common. No other pair can reach the threshold.
fn candidates(records: &[Record<'_>]) -> Vec<(usize, usize)> {
    let mut by_analyzer: FxHashMap<&str, FxHashMap<(&str, Loc), Vec<usize>>> = FxHashMap::default();
    for (index, record) in records.iter().enumerate() {
        let by_site = by_analyzer.entry(record.witness.name).or_default();
        by_site.entry((record.kind, record.anchor.site())).or_default().push(index);
    }
    let mut pairs = Vec::new();
    for (index, record) in records.iter().enumerate() {
        for (_, by_site) in by_analyzer.iter().filter(|(name, _)| **name != record.witness.name) {
            let anchor = &record.anchor;
            let sites = [anchor.site()].into_iter().chain(anchor.sites().skip(1)).chain(record.related_sites());
            let others = sites.filter_map(|site| by_site.get(&(record.kind, site))).flatten();
            pairs.extend(others.map(|&other| (index.min(other), index.max(other))));
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

fn score(a: &Record<'_>, b: &Record<'_>) -> i32 {
    Comparison::of(a, b).weight()
}
