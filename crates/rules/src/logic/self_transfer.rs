use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "self-transfer",
    weakness: "self-transfer",
    explanation: "Reports a transfer that mints when the sender and the recipient are the same.\n\n\
        Both balances are read before either is written, so the credit overwrites the debit.\n\n\
        It lets pass a transfer that reads the second balance after writing the first, or that refuses equal accounts.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let moves = |write: &Write, op| {
        terms
            .operands_of(op, write.value)
            .filter(|&(a, b)| a == write.old || b == write.old)
            .map(|(a, b)| if a == write.old { b } else { a })
    };
    for (credit, write) in
        facts.writes().filter(|(event, write)| facts.is_open(event) && moves(write, Op::Add).is_some())
    {
        let Some(read) =
            facts.before(credit).rfind(|earlier| earlier.read().is_some_and(|place| terms.overlap(place, write.place)))
        else {
            continue;
        };
        let is_debit = |other: &Write| {
            other.place != write.place
                && facts.cell(other.place) == facts.cell(write.place)
                && moves(other, Op::Sub).is_some()
        };
        let Some((debit, taken)) = facts
            .before(credit)
            .filter(|it| it.id > read.id)
            .find_map(|it| Some((it, it.write().filter(|other| is_debit(other))?)))
        else {
            continue;
        };
        let can_coincide = |(from, to): (TermId, TermId)| {
            let differ = terms
                .find(&Term::Binary(Op::Eq, from.min(to), from.max(to)))
                .is_some_and(|same| facts.literals(credit.arm).contains(&(same, false)));
            from == to || (facts.origin(from) | facts.origin(to)).contains(Origin::ARGUMENT) && !differ
        };
        if terms.keys(taken.place).zip(terms.keys(write.place)).all(can_coincide) {
            let (from, to) = (facts.show(taken.place), facts.show(write.place));
            out.step(
                facts,
                credit,
                format!(
                    "when `{from}` and `{to}` are the same, `{}` adds the amount and takes nothing",
                    facts.name(credit.entry)
                ),
            )
            .if_open(facts, credit, High)
            .note(facts, read, "the old balance is read here")
            .note(facts, debit, "this debit is overwritten");
        }
    }
}
