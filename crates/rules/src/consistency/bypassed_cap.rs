use std::collections::BTreeMap;

use miesc_sema::facts::Comparison;

use super::{Direction, actions, entries_reading, is_followed, is_setting, net_direction, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "bypassed-cap",
    weakness: "inconsistent-check",
    explanation: "Reports a function that raises a total without the cap that another function holds it to.\n\n\
        It is Medium if users can call the function and choose the amount, and Low if it takes a trusted role.\n\n\
        It lets pass a function that reads the cap, and a transfer, which takes from one account what it gives another.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    // By the cells of a total and of its cap, the check.
    let mut caps = BTreeMap::new();
    for entry in actions(facts) {
        for (atom, holds) in facts.literals(entry.root) {
            let Some(Comparison::Order { less, more, .. }) = facts.comparison_in(atom, holds) else { continue };
            let Some(cap) = facts.terms.loaded(more).filter(|_| facts.terms.operands_of(Op::Add, less).is_some())
            else {
                continue;
            };
            let Some((_, write)) = facts.writes_in(entry.id).find(|(_, it)| it.value == less) else { continue };
            if let Some(test) = test_of(facts, entry.id, atom).filter(|_| is_setting(facts, cap)) {
                caps.entry((facts.cell(write.place), facts.cell(cap))).or_insert(test);
            }
        }
    }
    for ((total, cap), test) in caps {
        let mut judged = entries_reading(facts, cap);
        for (event, write) in
            facts.updaters(total).filter(|(event, _)| is_followed(&facts[event.entry]) && facts.latch(event).is_none())
        {
            let is_chosen = |amount| facts.is_chosen(amount) || facts.flows_into(TermId::VALUE, amount);
            if !facts.change(write).is_some_and(|it| it.added.into_iter().any(is_chosen))
                || net_direction(facts, event.entry, total) != Some(Direction::Up)
                || !judged.insert(event.entry)
            {
                continue;
            }
            let [total, cap] = [total, cap].map(|it| naming::variable_name(facts, it));
            out.entry(
                facts,
                event,
                format!("`{}` raises `{total}` with no regard to `{cap}`", facts.name(event.entry)),
            )
            .if_open(facts, event, Medium)
            .note(facts, test, format!("`{}` checks it here", facts.name(test.entry)))
            .caused_by(test.loc);
        }
    }
}
