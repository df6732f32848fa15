use std::collections::BTreeMap;

use super::{NOW, actions, debits, entries_reading, entries_writing, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "bypassed-lock",
    weakness: "inconsistent-check",
    explanation: "Reports a balance that can leave an account without the check of its lock or its debt that a withdrawal makes.\n\n\
        The usual case is a transfer of shares: the recipient has no waiting time and no debt, and withdraws at once.\n\n\
        It lets pass a function that reads or changes the other record. It is Low for a second way of withdrawing, \
        which is often an emergency exit.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

const EMERGENCY_EXIT: Exception =
    Exception::assumed("emergency-exit", "this is a way out that is meant to skip the wait");

fn check(facts: &Facts, out: &mut Sink) {
    let all: Vec<_> = actions(facts).flat_map(|entry| debits(facts, entry.id)).collect();
    // By the cells of a balance and of the record that restricts it: the check, and whether it is about a time.
    let mut locks = BTreeMap::new();
    for &(event, write, account) in &all {
        for (atom, _) in
            facts.literals(event.arm).into_iter().filter(|&(it, _)| facts.terms.operands_of(Op::Lt, it).is_some())
        {
            let Some(record) = restriction_in(facts, event, atom, write, account) else { continue };
            if let Some(test) = test_of(facts, event.entry, atom) {
                locks
                    .entry((facts.cell(write.place), facts.cell(record)))
                    .or_insert((test, facts.terms.origin(atom).intersects(NOW)));
            }
        }
    }
    for ((balance, record), (test, is_time)) in locks {
        let mut judged = entries_reading(facts, record);
        judged.extend(entries_writing(facts, record));
        for &(event, ..) in
            all.iter().filter(|(event, it, _)| facts.cell(it.place) == balance && judged.insert(event.entry))
        {
            let is_transfer = facts.writes_in(event.entry).any(|(_, it)| {
                facts.cell(it.place) == balance && facts.change(it).is_some_and(|it| !it.added.is_empty())
            });
            if !is_transfer && !facts.payments_in(event.entry).any(|(_, it)| it.from == TermId::THIS) {
                continue;
            }
            let [balance, record] = [balance, record].map(|it| naming::variable_name(facts, it));
            let (function, sibling) = (facts.name(event.entry), facts.name(test.entry));
            let is_own = effects::place_in_scope(facts, event).is_some();
            out.entry(
                facts,
                if is_own { event } else { test },
                format!("`{function}` takes from `{balance}` without checking `{record}`, as `{sibling}` does"),
            )
            .severity(Medium)
            .lowered_by((is_time && !is_transfer).then_some(EMERGENCY_EXIT))
            .note(facts, test, format!("`{sibling}` checks it here"))
            .caused_by(test.loc);
        }
    }
}

/// `unlockTime[account]` in a comparison with the present, or `debt[account]` in one with the balance that is left.
fn restriction_in(facts: &Facts, event: &Event, atom: TermId, debit: &Write, account: TermId) -> Option<TermId> {
    let terms = &facts.terms;
    if !terms.origin(atom).intersects(NOW) && !facts.flows_into(debit.old, atom) {
        return None;
    }
    facts.sources(atom).find(|&place| {
        facts.cell(place) != facts.cell(debit.place)
            && terms.keys(place).eq([account])
            && facts.writes_in(event.entry).all(|(_, it)| !facts.may_alias(it.place, place))
            && facts.updaters(place).next().is_some()
    })
}
