use std::cmp::Reverse;

use miesc_sema::facts::Comparison;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "time-dependence",
    weakness: "time-dependence",
    explanation: "Reports a transaction whose outcome hangs on the block's time or number.\n\n\
        It is Medium when a payment needs the time to be exactly some value, which the block's producer decides. A \
        deadline can be shifted only by seconds: it is Low before a payment, and otherwise Informational.\n\n\
        It lets pass a deadline that the caller sets, and a test for whether something already happened in this block.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const OWN_DEADLINE: Exception = Exception::proved("own-deadline", "the caller sets the deadline");
const SAME_BLOCK_TEST: Exception =
    Exception::proved("same-block-test", "the test is for whether something already happened in this block");

const CLOCK: Origin = Origin::TIMESTAMP.union(Origin::BLOCK_NUMBER);

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, function) in facts.entry_points().filter(|(_, function)| !function.is_read_only()) {
        let mut timed = Vec::new();
        for event in facts.events_of(entry.id) {
            let Some(severity) = dependence(facts, event, out) else { continue };
            let pays_out =
                |later: &&Event| later.call().and_then(Call::payment).is_some_and(|it| it.from == TermId::THIS);
            let payment = facts.after(event).find(pays_out);
            timed.push((if payment.is_some() { severity } else { Informational }, event, payment));
        }
        let Some((severity, event, payment)) = timed.into_iter().min_by_key(|&(severity, ..)| Reverse(severity)) else {
            continue;
        };
        let message = format!("what `{}` does depends on the block's clock, which is not exact", function.name());
        let report =
            out.call(facts, event, message).severity(if facts.is_open(event) { severity } else { severity.min(Low) });
        if let Some(payment) = payment {
            report.note(facts, payment, "this payment follows");
        }
    }
}

/// How much a step's condition would matter before a payment.
fn dependence(facts: &Facts, event: &Event, out: &mut Sink) -> Option<Severity> {
    let terms = &facts.terms;
    let condition = event.condition().filter(|&condition| terms.origin(condition).intersects(CLOCK))?;
    let is_now = |side| terms[side] == Term::Env(Env::Timestamp);
    let mut worst = None;
    for (atom, _) in terms.atoms(condition, true) {
        let (severity, exception) = match facts.comparison_in(atom, true) {
            // `block.timestamp == opens`
            Some(Comparison::Equal(left, right)) if (is_now(left) || is_now(right)) && right != TermId::ZERO => {
                (Medium, facts.origin(atom).contains(Origin::STORED_TIME).then_some(SAME_BLOCK_TEST))
            }
            // `block.timestamp > opens`. With the clock on both sides it is a check for overflow.
            Some(Comparison::Order { less, more, .. })
                if terms.origin(less).intersects(CLOCK) != terms.origin(more).intersects(CLOCK) =>
            {
                (Low, terms.origin(atom).intersects(Origin::ARGUMENT | Origin::HASHED).then_some(OWN_DEADLINE))
            }
            _ => continue,
        };
        if !out.lets_pass(facts, event, exception) {
            worst = worst.max(Some(severity));
        }
    }
    worst
}
