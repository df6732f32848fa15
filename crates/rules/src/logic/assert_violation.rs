use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "assert-violation",
    weakness: "assert-violation",
    explanation: "Reports an `assert` on nothing but the caller's input, which any caller can make fail.\n\n\
        `assert` is for what must always hold. Before Solidity 0.8 its failure also burns all the gas.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const REQUIRED_FIRST: Exception = Exception::proved("required-first", "the same condition has been tested before");

fn check(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| facts.is_open(event)) {
        let EventKind::Condition(condition, Test::Assert) = event.kind else { continue };
        let origin = facts.origin(condition);
        if origin.is_empty() || !Origin::CALLER.contains(origin) || facts.in_library(event) {
            continue;
        }
        // `require(count > 5); assert(count > 5);`
        let is_required = facts.before(event).any(|earlier| earlier.condition() == Some(condition));
        if !out.lets_pass(facts, event, is_required.then_some(REQUIRED_FIRST)) {
            out.step(facts, event, format!("any caller of `{}` can make this assertion fail", facts.name(event.entry)));
        }
    }
}
