use miesc_sema::facts::Comparison;

use super::{Direction, actions};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stalled-checkpoint",
    weakness: "late-accrual",
    explanation: "Reports a time of the last update that stands still while a pool is empty.\n\n\
        The first deposit or loan after that leaves it in the past, so the next update pays rewards or charges \
        interest for the whole time in which there was nothing.\n\n\
        It lets pass a function that also sets the time when the total is zero.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const ALWAYS_MOVED: Exception = Exception::proved("always-moved", "the time is also set when the total is zero");

fn check(facts: &Facts, out: &mut Sink) {
    let is_clock = |value| {
        facts.alternatives(value).iter().any(|&it| matches!(facts.terms[it], Term::Env(Env::Timestamp | Env::Number)))
    };
    for entry in actions(facts) {
        for (event, write) in
            facts.writes_in(entry.id).filter(|(event, it)| event.arm != entry.root && is_clock(it.value))
        {
            let Some(total) = nonzero_total(facts, event).filter(|_| is_counted_from(facts, event, write)) else {
                continue;
            };
            let is_spared = |step: &Event| nonzero_total(facts, step) == Some(total);
            let raises = |it: &Write| {
                Some(it.place) == facts.terms.loaded(total) && Direction::of(facts, it) == Some(Direction::Up)
            };
            let Some((deposit, _)) =
                facts.writes_in(entry.id).find(|(step, it)| step.id > event.id && raises(it) && !is_spared(step))
            else {
                continue;
            };
            let is_moved =
                facts.writes_in(entry.id).any(|(step, it)| facts.may_alias(it.place, write.place) && !is_spared(step));
            if !out.lets_pass(facts, event, is_moved.then_some(ALWAYS_MOVED)) {
                let (time, total) = (facts.show(write.place), facts.show(total));
                out.call(
                    facts,
                    event,
                    format!("`{time}` stands still while `{total}` is zero, and that time is counted later"),
                )
                .severity(Medium)
                .note(facts, deposit, format!("`{}` raises it from zero", facts.name(entry.id)));
            }
        }
    }
}

/// `if (totalStaked == 0) return;` on the way to a step.
fn nonzero_total(facts: &Facts, step: &Event) -> Option<TermId> {
    let mut literals = Vec::new();
    facts.arms_around(step.arm).for_each(|arm| facts.terms.literals(facts[arm].condition, true, &mut literals));
    literals.into_iter().find_map(|(atom, holds)| match facts.comparison_in(atom, holds)? {
        Comparison::Different(total, TermId::ZERO) if facts.terms.loaded(total).is_some() => Some(total),
        _ => None,
    })
}

fn is_counted_from(facts: &Facts, update: &Event, checkpoint: &Write) -> bool {
    facts
        .events_of(update.entry)
        .iter()
        .filter_map(Event::arithmetic)
        .any(|it| it.op == Op::Sub && it.right == checkpoint.old)
}
