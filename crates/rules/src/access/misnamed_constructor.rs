use super::powers::is_misnamed_constructor;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "misnamed-constructor",
    weakness: "misnamed-constructor",
    explanation: "Reports a would-be constructor that anyone can call, because its name is slightly off.\n\n\
        Before Solidity 0.5 a constructor could be a function with exactly the contract's name. `function Constructor` \
        and `function constructor` are ordinary functions too.",
    confidence: 0.95,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| is_misnamed_constructor(facts, entry.id)) {
        if let Some((event, write)) = facts.writes_in(entry.id).find(|(event, _)| facts.is_unguarded(event)) {
            let (function, place) = (facts.name(entry.id), facts.show(write.place));
            out.entry(
                facts,
                event,
                format!("`{function}` is not a constructor, so anyone can call it at any time and set `{place}`"),
            )
            .if_open(facts, event, High)
            .note(facts, event, "this was meant to run once");
        }
    }
}
