use super::{NOW, actions};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "late-settlement",
    weakness: "late-accrual",
    explanation: "Reports a balance or a rate that changes just before what has accrued on it is settled.\n\n\
        The interest or the reward for the time gone by is then computed from the new value.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        for event in facts.events_of(entry.id) {
            let Some(checkpoint) = event.arithmetic().and_then(|it| checkpoint_in(facts, event, it)) else { continue };
            let Some(span) = event.arithmetic().map(|it| it.result) else { continue };
            let changes = facts.before(event).filter_map(|step| Some((step, step.write()?)));
            let mut chosen = changes.filter(|(_, it)| it.place != checkpoint && is_callers_change(facts, it));
            let Some((change, write)) = chosen.find(|(_, it)| is_factor_of(facts, event, it.value, span)) else {
                continue;
            };
            let (function, balance) = (facts.name(entry.id), facts.show(write.place));
            out.call(
                facts,
                change,
                format!("`{function}` changes `{balance}` first, and then settles the past at its new value"),
            )
            .severity(Medium)
            .note(facts, event, "this should have come first")
            .about(facts, write.place);
        }
    }
}

/// `lastUpdate` in `block.timestamp - lastUpdate`, or `paid[account]` in `index - paid[account]`, if it is then moved up.
fn checkpoint_in(facts: &Facts, event: &Event, span: &Arithmetic) -> Option<TermId> {
    let terms = &facts.terms;
    let checkpoint = terms.loaded(span.right).filter(|_| span.op == Op::Sub)?;
    let is_progress = terms.origin(span.left).intersects(NOW) || terms.keys(checkpoint).next().is_some();
    let moves_up = |write: &Write| write.place == checkpoint && write.value == span.left;
    let is_settled =
        facts.before(event).filter_map(Event::write).any(|it| terms.earlier(it.place) == terms.earlier(checkpoint));
    (is_progress && !is_settled && facts.after(event).filter_map(Event::write).any(moves_up)).then_some(checkpoint)
}

fn is_callers_change(facts: &Facts, write: &Write) -> bool {
    let is_given = |amount| facts.is_chosen(amount) || amount == TermId::VALUE;
    matches!(facts.terms.sort(write.place), Sort::Int(_))
        && facts.change(write).map_or(is_given(write.value), |it| it.added.into_iter().chain(it.taken).any(is_given))
}

/// Whether the new value multiplies the span, or divides what is made of it, and the result is kept or paid.
fn is_factor_of(facts: &Facts, event: &Event, value: TermId, span: TermId) -> bool {
    let scales = |it: &Arithmetic| {
        let is_applied = |(factor, other)| factor == value && facts.flows_into(span, other);
        matches!(it.op, Op::Mul | Op::Div)
            && ([(it.left, it.right), (it.right, it.left)].into_iter().any(is_applied)
                || it.right == span
                    && facts.terms.operands_of(Op::Mul, it.left).is_some_and(|(a, b)| a == value || b == value))
            && facts.usage(it.result).intersects(Usage::STORED | Usage::SENT)
    };
    facts.after(event).filter_map(Event::arithmetic).any(scales)
}
