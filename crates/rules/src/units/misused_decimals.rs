use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "misused-decimals",
    weakness: "unit-mismatch",
    explanation: "Reports the answer of `decimals()` used as a factor, or taken from a smaller number unchecked.\n\n\
        `amount * decimals` lacks the `10 **`. `18 - decimals` reverts for a token with more, and `decimals - 18` for \
        one with fewer. The subtraction is Medium for a token on a list, which users count on, and otherwise Low.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const COMPARED: Exception = Exception::proved("compared", "the function compares the decimals first");

fn check(facts: &Facts, out: &mut Sink) {
    for (query, call) in facts.calls().filter(|(_, call)| call.is("decimals", 0) && call.target != TermId::THIS) {
        let is_decimals = |value| facts.alternatives(value)[..] == [call.returned];
        let token = || facts.show(call.target);
        for (event, step) in facts.after(query).filter_map(|event| Some((event, event.arithmetic()?))) {
            let Some(other) = [(step.left, step.right), (step.right, step.left)]
                .into_iter()
                .find(|it| is_decimals(it.0))
                .map(|it| it.1)
            else {
                continue;
            };
            let is_constant = facts.terms.constant(other).is_some();
            if matches!(step.op, Op::Mul | Op::Div) && is_amount(facts, other) {
                out.call(
                    facts,
                    event,
                    format!("this scales by the decimals of `{}`, and not by ten to their power", token()),
                );
            } else if step.op == Op::Sub && is_constant && !step.wraps && is_near_usual(facts, other) {
                let is_compared = facts.conditions(event.arm).any(|it| facts.depends_on(it, |id| id == call.returned));
                if out.lets_pass(facts, event, is_compared.then_some(COMPARED)) {
                    continue;
                }
                let is_one_of_many = facts.is_open(event) && is_listed(facts, event, call.target);
                let side = if other == step.left { "more" } else { "fewer" };
                out.call(
                    facts,
                    event,
                    format!("this reverts if `{}` has {side} than {} decimals", token(), facts.show(other)),
                )
                .severity(if is_one_of_many { Medium } else { Low });
            }
        }
    }
}

/// Tokens have from 2 to 24 decimals, so `36 - decimals` is safe.
fn is_near_usual(facts: &Facts, constant: TermId) -> bool {
    facts.terms.constant(constant).is_some_and(|it| it > U256::from(2) && it < U256::from(24))
}

/// Not a flag, as in the branchless `decimals * success`.
fn is_amount(facts: &Facts, value: TermId) -> bool {
    facts.terms.constant(value).is_none()
        && facts.terms.sort(value) != Sort::Bool
        && facts.terms.operands_of(Op::BitAnd, value).is_none()
}

/// `tokens[id]`, or `token` after `require(isListed[token])`.
fn is_listed(facts: &Facts, event: &Event, token: TermId) -> bool {
    facts.terms.origin(token).contains(Origin::STATE | Origin::BY_ARGUMENT)
        || facts.is_chosen(token) && facts.is_vetted(token, event.arm)
}
