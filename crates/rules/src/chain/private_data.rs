use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "private-data",
    weakness: "private-data",
    explanation: "Reports a payment that is unlocked by matching a value which is kept in a non-public variable.\n\n\
        `private` hides a variable from other contracts only. Anyone can read it from the chain.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, _) in
        facts.payments().filter(|(event, payment)| facts.is_unguarded(event) && facts.is_caller(payment.to))
    {
        for (atom, _) in facts.literals(event.arm).into_iter().filter(|&(_, holds)| holds) {
            let Some((a, b)) = terms.operands_of(Op::Eq, atom) else { continue };
            let secret = [(a, b), (b, a)]
                .into_iter()
                .find(|&(guess, _)| matches!(terms[guess], Term::Param(..)))
                .and_then(|(_, it)| terms.loaded(it));
            if let Some(variable) =
                secret.and_then(|place| terms.variable(place)).map(|id| &facts.model[id]).filter(|it| !it.is_public())
            {
                out.at(
                    variable.loc(),
                    format!(
                        "anyone can read `{}` from the chain, and so be paid by `{}`",
                        variable.name(),
                        facts.name(event.entry)
                    ),
                )
                .note(facts, event, "a caller who knows it is paid here");
            }
        }
    }
}
