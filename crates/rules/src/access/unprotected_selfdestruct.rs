use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-selfdestruct",
    weakness: "unprotected-selfdestruct",
    explanation: "Reports a `selfdestruct` that anyone can reach.\n\n\
        It is Low when it waits for a deadline or some other state and pays an account that the caller does not pick.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| facts.is_unguarded(event)) {
        let EventKind::SelfDestruct(heir) = event.kind else { continue };
        let waits = facts.conditions(event.arm).any(|condition| {
            let origin = facts.origin(condition);
            origin.intersects(Origin::BLOCK | Origin::BALANCE)
                || facts.sources(condition).any(|place| {
                    facts
                        .updaters(place)
                        .any(|(_, write)| facts.accumulates(write) || facts.terms.sort(place) != Sort::Address)
                })
        });
        let severity = if waits && !facts.is_outsider(heir, event) { Low } else { High };
        let message = format!(
            "anyone can call `{}` to destroy the contract and send its ether to `{}`",
            facts.name(event.entry),
            facts.show(heir)
        );
        out.step(facts, event, message).if_open(facts, event, severity);
    }
}
