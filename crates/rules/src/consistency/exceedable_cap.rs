use miesc_sema::facts::Comparison;

use super::{actions, is_setting, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "exceedable-cap",
    weakness: "exceedable-cap",
    explanation: "Reports a cap that is compared with a total before the caller's amount is added.\n\n\
        `require(minted < MAX); minted += amount;` lets the last call go past the cap by any amount.\n\n\
        It lets pass a function that also compares the amount or the new total with the cap.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const AMOUNT_COUNTED: Exception = Exception::proved("amount-counted", "the amount is compared with the cap too");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        let Some((left, right)) = terms.operands_of(Op::Add, write.value) else { continue };
        let amount = if left == write.old { right } else { left };
        let is_input = |id| matches!(terms[id], Term::Param(..)) || id == TermId::VALUE;
        if ![left, right].contains(&write.old) || !facts.is_made_from(amount, is_input) {
            continue;
        }
        let Some(cap) = facts.comparisons(event.arm).find_map(|it| cap_in(facts, it, write)) else { continue };
        let is_counted = terms.mentions(amount, cap)
            || tests_in(facts, event.entry)
                .any(|atom| terms.mentions(atom, cap) && facts.depends_on(atom, |id| id == amount));
        if !out.lets_pass(facts, event, is_counted.then_some(AMOUNT_COUNTED)) {
            let [total, cap, amount] = [write.place, cap, amount].map(|it| facts.show(it));
            let message = format!("`{total}` is held to `{cap}` before `{amount}` is added, so it can end up above it");
            out.call(facts, event, message).if_open(facts, event, Medium);
        }
    }
}

/// A constant or a setting that the old total must be below.
fn cap_in(facts: &Facts, comparison: Comparison, write: &Write) -> Option<TermId> {
    let Comparison::Order { less, more, .. } = comparison else { return None };
    let is_cap =
        || facts.terms.constant(more).is_some() || facts.terms.loaded(more).is_some_and(|it| is_setting(facts, it));
    (less == write.old && facts.terms.loaded(less).is_some() && is_cap()).then_some(more)
}
