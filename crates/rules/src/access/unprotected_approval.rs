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

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.invokes(erc20::APPROVE) && call.args[1] != TermId::ZERO)
    {
        let spender = call.args[0];
        let is_named = facts.terms.origin(spender).intersects(Origin::CALLER) && facts.is_outsider(spender, event);
        if is_named
            && facts.is_unguarded(event)
            && !facts.costs_caller(event.entry)
            && keeps(facts, Asset::Token(call.target))
        {
            let (function, token) = (facts.name(event.entry), facts.show(call.target));
            out.call(facts, event, format!("anyone can call `{function}` to be approved for the contract's `{token}`"))
                .if_open(facts, event, High);
        }
    }
}
