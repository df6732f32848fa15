use super::exceptions::{KEEPS_NOTHING, PAID_FOR, VETTED, calls_after_deployment, guarded};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-approval",
    weakness: "missing-access-control",
    explanation: "Reports an approval of the contract's tokens for a spender that any caller names.\n\n\
        It lets pass a spender that is checked against a list or gets only what it is owed, and contracts such as \
        routers that keep no tokens.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const OWN_DUE: Exception = Exception::proved("own-due", "the amount is what the books keep for that spender");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in calls_after_deployment(facts).filter(|(_, call)| call.invokes(erc20::APPROVE)) {
        let is_candidate = call.args[1] != TermId::ZERO && facts.terms.origin(call.args[0]).intersects(Origin::CALLER);
        if !is_candidate || out.lets_pass(facts, event, exception(facts, event, call)) {
            continue;
        }
        let (function, token) = (facts.name(event.entry), facts.show(call.target));
        out.call(facts, event, format!("anyone can call `{function}` to be approved for the contract's `{token}`"))
            .if_unguarded(facts, event, High)
            .assuming(facts, facts.outside_charge(event.entry));
    }
}

fn exception(facts: &Facts, event: &Event, call: &Call) -> Option<Exception> {
    if let Some(guard) = guarded(facts, event) {
        Some(guard)
    } else if !facts.may_be_outsider(call.args[0], event) {
        Some(VETTED)
    } else if facts.sources(call.args[1]).any(|record| facts.terms.keys(record).eq([call.args[0]])) {
        Some(OWN_DUE)
    } else if facts.is_paid(event.entry) {
        Some(PAID_FOR)
    } else {
        (!facts.keeps(Asset::Token(call.target))).then_some(KEEPS_NOTHING)
    }
}
