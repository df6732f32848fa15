use miesc_sema::facts::Comparison;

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

const TESTS_FOR_EMPTY: Exception = Exception::proved("tests-for-empty", "the balance is only compared with zero");
const NOT_A_FIXED_AMOUNT: Exception = Exception::proved(
    "not-a-fixed-amount",
    "the other side is a balance or an input, which can take a donation into account",
);

fn check(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        let Some(condition) = event.condition() else { continue };
        for expected in facts.terms.atoms(condition, true).filter_map(|(atom, _)| expected_balance(facts, atom)) {
            if !out.lets_pass(facts, event, exception(facts, expected)) {
                let function = facts.name(event.entry);
                let message =
                    format!("anyone can upset this condition in `{function}` by sending the contract a little more");
                out.step(facts, event, message);
            }
        }
    }
}

/// The `booked` of `address(this).balance == booked`.
fn expected_balance(facts: &Facts, atom: TermId) -> Option<TermId> {
    let equality @ Comparison::Equal(..) = facts.comparison_in(atom, true)? else { return None };
    equality.other_side(|side| match facts.terms[side] {
        Term::Apply(Builtin::Balance, ref account) => **account == [TermId::THIS],
        Term::Returned(query) => facts[query].call().is_some_and(asks_own_balance),
        _ => false,
    })
}

fn exception(facts: &Facts, expected: TermId) -> Option<Exception> {
    if expected == TermId::ZERO {
        return Some(TESTS_FOR_EMPTY);
    }
    let adaptable = Origin::BALANCE | Origin::RETURNED | Origin::ARGUMENT | Origin::GIVEN;
    facts.terms.origin(expected).intersects(adaptable).then_some(NOT_A_FIXED_AMOUNT)
}
