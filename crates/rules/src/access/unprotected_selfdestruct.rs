use super::exceptions::guarded_against_holders;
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
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        let EventKind::SelfDestruct(beneficiary) = event.kind else { continue };
        if out.lets_pass(facts, event, guarded_against_holders(facts, event)) {
            continue;
        }
        let is_winding_up = waits(facts, event) && !facts.may_be_outsider(beneficiary, event);
        let (function, beneficiary) = (facts.name(event.entry), facts.show(beneficiary));
        out.step(
            facts,
            event,
            format!("anyone can call `{function}` to destroy the contract and send its ether to `{beneficiary}`"),
        )
        .if_unguarded(facts, event, if is_winding_up { Low } else { High });
    }
}

/// `require(block.timestamp > end)` or `require(isSettled)`
fn waits(facts: &Facts, event: &Event) -> bool {
    let changes = |place| {
        facts.updaters(place).any(|(_, write)| facts.accumulates(write) || facts.terms.sort(place) != Sort::Address)
    };
    let mut conditions = facts.conditions(event.arm);
    conditions.any(|it| facts.origin(it).intersects(Origin::BLOCK | Origin::BALANCE) || facts.sources(it).any(changes))
}
