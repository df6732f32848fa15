use super::funds::gives_something;
use super::roles::{Power, greatest_power, is_misnamed_constructor};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "open-role",
    weakness: "missing-access-control",
    explanation: "Reports a function through which anyone can take a role that guards other functions.\n\n\
        This is the one finding: what the role can then do is not reported again.\n\n\
        It lets pass a place that is bought or won, such as the highest bidder's, and a list that anyone may join \
        which gives no power over others.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let mut reported = None;
    for (event, write) in facts.writes() {
        if reported == Some(event.entry)
            || !is_free_claim(facts, event, write)
            || is_misnamed_constructor(facts, event.entry)
        {
            continue;
        }
        let Some((power, used)) = greatest_power(facts, write.place).filter(|(_, used)| {
            facts.access(used) == Access::Claimed || facts.terms.sort(write.place) != Sort::Address
        }) else {
            continue;
        };
        let is_list = facts.terms.keys(write.place).next().is_some();
        let is_granted_by_members = facts
            .updaters(write.place)
            .any(|(other, grant)| facts.grants(grant) && facts.access(other) == Access::Claimed);
        if is_list && (power == Power::Configure && !is_granted_by_members || facts.accumulates(write)) {
            continue;
        }
        reported = Some(event.entry);
        let (function, role) = (facts.name(event.entry), facts.show(write.place));
        out.entry(
            facts,
            event,
            format!(
                "anyone can call `{function}` to set `{role}`, and then {} through `{}`",
                power.describe(),
                facts.name(used.entry)
            ),
        )
        .if_open(facts, event, High)
        .about(facts, write.place)
        .note(facts, event, "the role is given here, whoever calls")
        .note(facts, used, "this trusts the role");
    }
}

fn is_free_claim(facts: &Facts, event: &Event, write: &Write) -> bool {
    let is_won = |condition| {
        let origin = facts.origin(condition);
        origin.intersects(Origin::BLOCK | Origin::RETURNED)
            || origin.contains(Origin::ARGUMENT | Origin::STATE)
                && facts.terms.search(condition, &mut |id| facts.terms.operands_of(Op::Lt, id).is_some()).is_some()
    };
    facts.is_unguarded(event)
        && facts.grants(write)
        && !gives_something(facts, event.entry)
        && !facts.conditions(event.arm).any(is_won)
}
