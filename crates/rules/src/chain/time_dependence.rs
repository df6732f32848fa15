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

const CLOCK: Origin = Origin::TIMESTAMP.union(Origin::BLOCK_NUMBER);

fn check(facts: &Facts, out: &mut Sink) {
    let changes_state = |function| !Function::is_read_only(&facts.model[function]);
    for entry in facts
        .entries
        .iter()
        .filter(|entry| entry.kind == EntryKind::External && entry.function.is_some_and(changes_state))
    {
        let timed = facts.events_of(entry.id).iter().filter_map(|event| {
            let severity =
                dependence(facts, event.condition().filter(|&it| facts.terms.origin(it).intersects(CLOCK))?)?;
            let payment = facts
                .after(event)
                .find(|later| later.call().and_then(Call::payment).is_some_and(|it| it.from == TermId::THIS));
            Some((if payment.is_some() { severity } else { Informational }, event, payment))
        });
        if let Some((severity, event, payment)) = timed.min_by_key(|&(severity, ..)| std::cmp::Reverse(severity)) {
            let report = out.call(
                facts,
                event,
                format!("what `{}` does depends on the block's clock, which is not exact", facts.name(entry.id)),
            );
            report.severity(if facts.is_open(event) { severity } else { severity.min(Low) });
            if let Some(payment) = payment {
                report.note(facts, payment, "this payment follows");
            }
        }
    }
}

fn dependence(facts: &Facts, condition: TermId) -> Option<Severity> {
    let terms = &facts.terms;
    let is_now = |side| terms[side] == Term::Env(Env::Timestamp);
    let severity = |(atom, _): (TermId, bool)| match terms[atom] {
        Term::Binary(Op::Eq, a, b)
            if (is_now(a) || is_now(b)) && b != TermId::ZERO && !facts.origin(atom).contains(Origin::STORED_TIME) =>
        {
            Some(Medium)
        }
        Term::Binary(Op::Lt, a, b) => {
            let is_own_deadline = terms.origin(atom).intersects(Origin::ARGUMENT | Origin::HASHED);
            // With the clock on both sides this is a check for overflow.
            (terms.origin(a).intersects(CLOCK) != terms.origin(b).intersects(CLOCK) && !is_own_deadline).then_some(Low)
        }
        _ => None,
    };
    terms.atoms(condition, true).filter_map(severity).max()
}
