use miesc_sema::facts::Comparison;

use super::{actions, has_keys};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unbounded-initial-value",
    weakness: "inconsistent-bound",
    explanation: "Reports a setting that starts out beyond the upper limit which its setter enforces, or can.\n\n\
        It is Medium if the constructor or initializer stores a constant above the limit, and Low if it stores an \
        argument that it does not check.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const CHECKED: Exception = Exception::proved("checked", "the first value is checked too");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (setter, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        if terms.origin(write.value) != Origin::ARGUMENT || has_keys(facts, write.place) || facts.is_open(setter) {
            continue;
        }
        let Some(limit) = limit_on(facts, setter, write.value) else { continue };
        for (event, first) in facts.writers(write.place).filter(|(_, it)| it.place == write.place) {
            if facts[event.entry].kind != EntryKind::Deployment && facts.latch(event).is_none() {
                continue;
            }
            let (fault, severity) = match terms[first.value] {
                Term::Const(value) if value > limit && value != U256::MAX => ("starts out above", Medium),
                Term::Param(..) => ("can start out above", Low),
                _ => continue,
            };
            if out.lets_pass(facts, event, limit_on(facts, event, first.value).map(|_| CHECKED)) {
                continue;
            }
            let (setting, function) = (facts.show(write.place), facts.name(setter.entry));
            out.call(facts, event, format!("`{setting}` {fault} {limit}, the most that `{function}` allows"))
                .severity(severity)
                .note(facts, setter, "the limit holds here")
                .caused_by(setter.loc);
        }
    }
}

/// `require(fee <= MAX_FEE)`
fn limit_on(facts: &Facts, event: &Event, value: TermId) -> Option<U256> {
    let limits = facts.comparisons(event.arm).filter_map(|comparison| match comparison {
        Comparison::Order { less, more, is_strict } if less == value => {
            facts.terms.constant(more)?.checked_sub(U256::from(is_strict))
        }
        _ => None,
    });
    limits.min()
}
