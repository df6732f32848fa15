use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "mixed-clocks",
    weakness: "unit-mismatch",
    explanation: "Reports a stored block number that is compared with the time, or a stored time with the block number.\n\n\
        The two differ by orders of magnitude, so the period is always over or never is.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const CLOCKS: Origin = Origin::TIMESTAMP.union(Origin::BLOCK_NUMBER);

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for event in &facts.events {
        match &event.kind {
            EventKind::Arithmetic(it) if it.op == Op::Sub => compare(facts, event, it.left, it.right, out),
            &EventKind::Condition(condition, _) if terms.origin(condition).intersects(CLOCKS) => {
                for (left, right) in
                    terms.atoms(condition, true).filter_map(|(atom, _)| terms.operands_of(Op::Lt, atom))
                {
                    compare(facts, event, left, right, out);
                }
            }
            _ => {}
        }
    }
}

fn compare(facts: &Facts, event: &Event, left: TermId, right: TermId, out: &mut Sink) {
    for (now, stored) in [(left, right), (right, left)] {
        let other_clock = match facts.terms[now] {
            Term::Env(Env::Timestamp) => Env::Number,
            Term::Env(Env::Number) => Env::Timestamp,
            _ => continue,
        };
        let is_other_clock =
            |write: &Write| summands(facts, write.value).iter().any(|&it| facts.terms[it] == Term::Env(other_clock));
        for place in summands(facts, stored).into_iter().filter_map(|it| facts.terms.loaded(it)) {
            if let Some((record, _)) = facts.writers(place).find(|(_, write)| is_other_clock(write)) {
                let (place, now) = (facts.show(place), facts.show(now));
                out.call(facts, event, format!("`{place}` is set from the other clock, and is compared with `{now}`"))
                    .note(facts, record, "it is set here")
                    .caused_by(record.loc);
            }
        }
    }
}

fn summands(facts: &Facts, sum: TermId) -> Vec<TermId> {
    match facts.terms[sum] {
        Term::Binary(Op::Add, left, right) => [summands(facts, left), summands(facts, right)].concat(),
        Term::Narrow(_, inner) => summands(facts, inner),
        _ => vec![sum],
    }
}
