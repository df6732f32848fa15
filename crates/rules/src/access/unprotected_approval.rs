use super::funds::keeps;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-approval",
    weakness: "missing-access-control",
    explanation: "Reports an approval of the contract's tokens for a spender that any caller names.\n\n\
        It lets pass a spender that is checked against a list, and contracts such as routers that keep no tokens.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const KEEPS_NONE: Exception = Exception::proved("keeps-no-tokens", "the contract keeps none of this token");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.invokes(erc20::APPROVE) && call.args[1] != TermId::ZERO)
    {
        let spender = call.args[0];
        let is_named = facts.terms.origin(spender).intersects(Origin::CALLER) && facts.is_outsider(spender, event);
        if !is_named || !facts.is_unguarded(event) || facts.costs_caller(event.entry) {
            continue;
        }
        let exception = (!keeps(facts, Asset::Token(call.target))).then_some(KEEPS_NONE);
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let (function, token) = (facts.name(event.entry), facts.show(call.target));
        out.call(facts, event, format!("anyone can call `{function}` to be approved for the contract's `{token}`"))
            .if_unguarded(facts, event, High)
            .lowered_by(exception);
    }
}
