use super::destruction::{can_be_taken_over, report};
use super::implementation;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "implementation-selfdestruct",
    weakness: "unprotected-selfdestruct",
    explanation: "Reports a `selfdestruct` that can run in an implementation itself, which would leave its proxies with no code.\n\n\
        It is Medium when an outsider can reach it, if need be by initialising the implementation, and Low otherwise.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = implementation(facts) else { return };
    for event in facts.events.iter().filter(|event| matches!(event.kind, EventKind::SelfDestruct(_))) {
        report(facts, contract, event, "selfdestruct", facts.is_open(event) || can_be_taken_over(facts), out);
    }
}
