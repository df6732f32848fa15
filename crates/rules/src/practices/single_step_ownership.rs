use super::stored_addresses::stored_addresses;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "single-step-ownership",
    weakness: "single-step-ownership",
    explanation: "Reports a role that its only holder hands to an address that does not have to accept it.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write, loc) in stored_addresses(facts) {
        if facts.guard(event.arm).cell == Some(facts.cell(write.place)) && facts.access(event) == Access::Role {
            let (function, name) = (facts.name(event.entry), naming::variable_name(facts, write.place));
            out.at(loc, format!("`{function}` hands `{name}` over in one step, so a wrong address loses it for good"));
        }
    }
}
