use std::collections::BTreeMap;

use super::{actions, debits, is_setting};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "misapplied-ban",
    weakness: "inconsistent-check",
    explanation: "Reports a function that checks a block list for others, and not for the account whose balance it spends.\n\n\
        Another function refuses to spend a listed account's balance. Here the account only has to approve a helper.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let (mut examples, mut suspects) = (BTreeMap::new(), Vec::new());
    for (event, write, account) in actions(facts).flat_map(|entry| debits(facts, entry.id)) {
        let refused = facts
            .literals(event.arm)
            .into_iter()
            .filter(|(_, holds)| !holds)
            .filter_map(|(atom, _)| terms.loaded(atom));
        for mark in refused.filter(|&place| terms.keys(place).count() == 1 && is_setting(facts, place)) {
            let pair = (facts.cell(write.place), facts.cell(mark));
            let is_for_account =
                |(read, place): (&Event, TermId)| read.entry == event.entry && terms.keys(place).eq([account]);
            if facts.readers(mark).any(is_for_account) {
                examples.entry(pair).or_insert(event);
            } else if !facts.is_caller_at(account, event.arm) {
                suspects.push((pair, event, account));
            }
        }
    }
    for (pair, event, account) in suspects {
        let Some(example) = examples.get(&pair) else { continue };
        let (function, list, account) =
            (facts.name(event.entry), naming::variable_name(facts, pair.1), facts.show(account));
        out.entry(
            facts,
            event,
            format!("`{function}` spends the balance of `{account}`, and checks `{list}` only for others"),
        )
        .severity(Medium)
        .note(facts, example, format!("`{}` checks the account that pays", facts.name(example.entry)));
    }
}
