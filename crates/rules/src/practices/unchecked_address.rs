use super::stored_addresses::stored_addresses;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-address",
    weakness: "missing-zero-check",
    explanation: "Reports an argument that is stored, with no check, as a role or as an account that is called or paid.\n\n\
        It lets pass a variable for which zero has a meaning, and a nominee who has yet to accept.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write, loc) in stored_addresses(facts) {
        if !is_checked(facts, event, write.value) && must_be_set(facts, write.place) {
            let (function, name) = (facts.name(event.entry), naming::variable_name(facts, write.place));
            out.at(loc, format!("`{function}` accepts the zero address for `{name}`"));
        }
    }
}

/// A typed call fails on an address with no code.
fn is_checked(facts: &Facts, event: &Event, address: TermId) -> bool {
    facts.conditions(event.arm).any(|condition| facts.terms.mentions(condition, address))
        || facts.calls_in(event.entry).any(|(_, call)| call.target == address && call.kind == CallKind::Typed)
        || !facts[event.entry].missing_code.is_empty()
}

fn must_be_set(facts: &Facts, place: TermId) -> bool {
    let Some(held) = facts.terms.find(&Term::Load(place)) else { return false };
    let is_optional = facts.terms.find(&Term::Binary(Op::Eq, held, TermId::ZERO)).is_some();
    let is_used = |event: &Event| {
        facts.guard(event.arm).cell == Some(facts.cell(place))
            || event.call().is_some_and(|call| call.target == held || call.payment().is_some_and(|it| it.to == held))
    };
    !is_optional && facts.events.iter().any(is_used)
}
