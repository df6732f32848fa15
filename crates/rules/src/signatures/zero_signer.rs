use super::recovery::recoveries;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "zero-signer",
    weakness: "signature-verification",
    explanation: "Reports an `ecrecover` whose failure passes as the signature of the zero address.\n\n\
        A malformed signature recovers to zero, which matches an account that the caller names or that was never set.\n\n\
        It lets pass a signer, or an expected account, that is checked against zero or fixed at deployment.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for recovery in recoveries(facts) {
        let event = recovery.event;
        let atoms: Vec<_> = facts
            .events_of(event.entry)
            .iter()
            .filter_map(Event::condition)
            .flat_map(|condition| terms.atoms(condition, true))
            .collect();
        let equalities = || atoms.iter().filter_map(|&(atom, _)| terms.operands_of(Op::Eq, atom));
        let is_signer = |term| terms.ingredients(term).contains(&recovery.signer);
        let may_be_zero = |account| {
            let is_unset = terms.origin(account).intersects(Origin::ARGUMENT | Origin::BY_ARGUMENT);
            is_unset && !equalities().any(|(a, b)| b == TermId::ZERO && (a == account || is_signer(a)))
        };
        let mut expected = equalities()
            .filter_map(|(a, b)| [(a, b), (b, a)].into_iter().find(|&(side, _)| is_signer(side)))
            .map(|(_, account)| account);
        if let Some(account) = expected.find(|&account| may_be_zero(account)) {
            out.call(
                facts,
                event,
                format!(
                    "`{}` accepts any malformed signature when `{}` is the zero address",
                    facts.name(event.entry),
                    facts.show(account)
                ),
            )
            .if_open(facts, event, Medium);
        }
    }
}
