use super::destruction::{can_be_taken_over, report};
use super::implementation;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "implementation-delegatecall",
    weakness: "untrusted-delegatecall",
    explanation: "Reports a `delegatecall` that can run in an implementation itself, where the callee could destroy it.\n\n\
        It is Medium when an outsider can pick the callee, if need be by initialising the implementation, and Low \
        otherwise.\n\n\
        It lets pass a call to the contract itself, and code that checks that it runs behind a proxy.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = implementation(facts) else { return };
    for (event, call) in
        facts.calls().filter(|(_, call)| call.kind == CallKind::Delegate && call.target != TermId::THIS)
    {
        let is_open =
            facts.is_outsider(call.target, event) || is_settable(facts, call.target) && can_be_taken_over(facts);
        report(facts, contract, event, "delegatecall", is_open, out);
    }
}

/// Whether a caller passes the address, or can store it first.
fn is_settable(facts: &Facts, target: TermId) -> bool {
    facts.origin(target).contains(Origin::ARGUMENT)
        || facts.sources(target).any(|place| facts.updaters(place).next().is_some())
}
