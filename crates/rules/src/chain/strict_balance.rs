use crate::calls::outside::asks_own_balance;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "strict-balance",
    weakness: "strict-balance",
    explanation: "Reports a condition that needs the contract's balance to be exactly some amount.\n\n\
        Anyone can add ether or tokens to it unasked, and so make the condition fail for good.\n\n\
        It lets pass a comparison with zero, and with the balance earlier in the same transaction.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let is_balance = |id| match terms[id] {
        Term::Apply(Builtin::Balance, ref account) => **account == [TermId::THIS],
        Term::Returned(look) => facts[look].call().is_some_and(asks_own_balance),
        _ => false,
    };
    let is_fixed = |id| {
        id != TermId::ZERO
            && !terms.origin(id).intersects(Origin::BALANCE | Origin::RETURNED | Origin::ARGUMENT | Origin::GIVEN)
    };
    let is_exact = |atom| {
        terms
            .operands_of(Op::Eq, atom)
            .is_some_and(|(a, b)| is_balance(a) && is_fixed(b) || is_balance(b) && is_fixed(a))
    };
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        if event.condition().is_some_and(|condition| terms.search(condition, &mut |atom| is_exact(atom)).is_some()) {
            out.step(
                facts,
                event,
                format!(
                    "anyone can upset this condition in `{}` by sending the contract a little more",
                    facts.name(event.entry)
                ),
            );
        }
    }
}
