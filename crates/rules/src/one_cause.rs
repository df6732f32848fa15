//! One cause is one finding, however many functions, calls or rules it shows up in.

use std::cmp::Reverse;

use miesc_findings::Observation;
use rustc_hash::FxHashMap;

use crate::prelude::*;
use crate::report::Found;

/// A rule, and the rules that only say what else follows from it at the same call. Whoever picks the target and the data
/// of `target.call{value: amount}(data)` can also re-enter, take ether and burn gas with it.
const CONSEQUENCES: &[(&str, &[&str])] = &[
    (
        "arbitrary-call",
        &["reentrancy", "read-only-reentrancy", "unprotected-withdrawal", "gas-griefing", "failed-call-dos"],
    ),
    ("untrusted-delegatecall", &["reentrancy", "gas-griefing"]),
    ("bypassed-cap", &["missing-sibling-check"]),
    ("open-relay", &["missing-account-check"]),
    ("reentrancy", &["read-only-reentrancy"]),
    ("unchecked-call", &["unchecked-token-result"]),
];

pub(crate) fn findings(found: Vec<Found>) -> Vec<Observation> {
    by_cause(without_consequences(strongest(found)))
}

/// One Informational observation for each rule: at its first place, with the others as related places.
pub(crate) fn advice(found: Vec<Found>) -> Vec<Observation> {
    let mut advice: Vec<_> = strongest(found).into_iter().map(|found| found.observation).collect();
    advice.sort_by(|a, b| a.check.cmp(&b.check));
    let groups = advice.chunk_by(|a, b| a.check == b.check);
    groups.map(|places| joined(places[0].clone().with_severity(Informational), &places[1..])).collect()
}

/// Code that several entry points or contracts share is one bug, as bad as its worst use.
fn strongest(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_cached_key(|it| (it.observation.loc, it.observation.check.clone(), Reverse(strength(it))));
    found.dedup_by(|later, first| {
        later.observation.loc == first.observation.loc && later.observation.check == first.observation.check
    });
    found
}

fn strength(found: &Found) -> (Severity, u32) {
    (found.severity(), found.observation.confidence.to_bits())
}

/// A consequence that is worse than its cause stays a finding of its own.
pub(crate) fn follows(effect: &Found, cause: &Found) -> bool {
    let (rule, other) = (cause.observation.check.as_str(), effect.observation.check.as_str());
    effect.observation.loc == cause.observation.loc
        && cause.severity() >= effect.severity()
        && CONSEQUENCES.iter().any(|(name, consequences)| *name == rule && consequences.contains(&other))
}

/// `found` is sorted by place.
fn without_consequences(found: Vec<Found>) -> Vec<Found> {
    let mut is_kept = Vec::with_capacity(found.len());
    for here in found.chunk_by(|a, b| a.observation.loc == b.observation.loc) {
        is_kept.extend(here.iter().map(|effect| !here.iter().any(|cause| follows(effect, cause))));
    }
    found.into_iter().zip(is_kept).filter_map(|(found, is_kept)| is_kept.then_some(found)).collect()
}

fn by_cause(found: Vec<Found>) -> Vec<Observation> {
    let mut observations = Vec::new();
    let mut groups: FxHashMap<(String, Loc), Vec<Found>> = FxHashMap::default();
    for found in found {
        match found.cause {
            Some(cause) => groups.entry((found.observation.check.clone(), cause)).or_default().push(found),
            None => observations.push(found.observation),
        }
    }
    for mut group in groups.into_values() {
        group.sort_by_key(|found| Reverse(strength(found)));
        let mut places: Vec<_> = group.into_iter().map(|found| found.observation).collect();
        observations.push(joined(places.remove(0), &places));
    }
    observations.sort_by(|a, b| (a.loc, &a.check).cmp(&(b.loc, &b.check)));
    observations
}

fn joined(mut first: Observation, others: &[Observation]) -> Observation {
    if !others.is_empty() {
        first.message += &format!(" (1 of {} places)", others.len() + 1);
        first.related.splice(0..0, others.iter().map(|other| (other.loc, other.message.clone())));
    }
    first
}
