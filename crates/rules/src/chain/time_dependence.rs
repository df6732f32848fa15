use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "time-dependence",
    weakness: "time-dependence",
    explanation: "Reports a payment that hangs on the block's time.\n\n\
        It is Medium when the time has to be exactly some value, which the block's producer decides, and Low for a \
        deadline, which they can shift only by seconds.\n\n\
        It lets pass a deadline that the caller sets, and a test for whether something already happened in this block.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let Some(now) = terms.find(&Term::Env(Env::Timestamp)) else { return };
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let pays_after = |event: &Event| {
            facts
                .after(event)
                .find(|later| later.call().and_then(Call::payment).is_some_and(|it| it.from == TermId::THIS))
                .map(|it| it.id)
        };
        let timed = facts.events_of(entry.id).iter().filter_map(|event| {
            let condition = event.condition().filter(|&it| terms.origin(it).contains(Origin::TIMESTAMP))?;
            let is_exact = |atom| {
                terms.operands_of(Op::Eq, atom).is_some_and(|(a, b)| {
                    (a == now || b == now) && b != TermId::ZERO && !facts.origin(atom).contains(Origin::STORED_TIME)
                })
            };
            let is_deadline = |atom| {
                terms.operands_of(Op::Lt, atom).is_some()
                    && terms.origin(atom) & (Origin::TIMESTAMP | Origin::ARGUMENT | Origin::HASHED) == Origin::TIMESTAMP
            };
            let mut atoms = Vec::new();
            terms.atoms(condition, true, &mut atoms);
            let severity = atoms
                .iter()
                .filter_map(|&(atom, _)| is_exact(atom).then_some(Medium).or(is_deadline(atom).then_some(Low)))
                .max()?;
            Some((severity, event, pays_after(event)?))
        });
        if let Some((severity, event, payment)) = timed.min_by_key(|&(severity, ..)| std::cmp::Reverse(severity)) {
            out.call(
                facts,
                event,
                format!(
                    "whether `{}` pays depends on `block.timestamp`, which the block's producer sets",
                    facts.name(entry.id)
                ),
            )
            .if_open(facts, event, severity)
            .note(facts, &facts[payment], "this payment follows");
        }
    }
}
