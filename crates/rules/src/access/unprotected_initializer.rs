use miesc_sema::facts::Comparison;

use super::powers::{Power, greatest_power};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-initializer",
    weakness: "unprotected-initializer",
    explanation: "Reports an initialiser that gives a role to whoever calls it first, and that deployment leaves open.\n\n\
        It is High when that role can destroy the contract or delegate, since a proxy's implementation is often never \
        initialised. It is Medium for a later version's, which meets a live proxy. \
        Otherwise it is Low: the deployment has to call it in the same transaction.\n\n\
        It lets pass a contract whose constructor uses the initialiser up.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let claims =
            facts.writes_in(entry.id).filter(|(event, write)| is_first_come(facts, event) && facts.grants(write));
        let powers = claims.filter_map(|(event, write)| {
            Some((event, write, greatest_power(facts, |guard| facts.opens(write, guard))?))
        });
        let Some((event, write, (power, used))) = powers.min_by_key(|&(_, _, (power, _))| std::cmp::Reverse(power))
        else {
            continue;
        };
        // Upgradeable code checks that it runs behind a proxy.
        let needs_proxy = facts.conditions(used.arm).any(|condition| facts.terms.mentions(condition, TermId::THIS));
        let is_proxy =
            facts.calls().any(|(event, call)| call.kind == CallKind::Delegate && facts.name(event.entry) == "fallback");
        let (function, role) = (facts.name(entry.id), facts.show(write.place));
        out.entry(
            facts,
            event,
            format!("whoever calls `{function}` first sets `{role}`, and can then {}", power.describe()),
        )
        .severity(if power == Power::ReplaceCode && !needs_proxy && !is_proxy {
            High
        } else if is_later_version(facts, event) {
            Medium
        } else {
            Low
        })
        .note(facts, used, format!("`{}` trusts the role", facts.name(used.entry)))
        .note(facts, event, "the role is given here");
    }
}

fn is_first_come(facts: &Facts, event: &Event) -> bool {
    facts.access(event) == Access::Anyone
        && facts.latch(event).is_some_and(|latch| !facts.is_used_up(latch) || is_later_version(facts, event))
}

/// An initialiser for a second or later version, which is open in a live proxy once that is upgraded.
fn is_later_version(facts: &Facts, event: &Event) -> bool {
    // `require(version < 2)`
    let admits_earlier_versions = |comparison| match comparison {
        Comparison::Order { less, more, .. } => {
            facts.terms.loaded(less) == facts.latch(event)
                && facts.terms.constant(more).is_some_and(|it| it > U256::ONE)
        }
        _ => false,
    };
    let mut atoms = facts.conditions(event.arm).flat_map(|condition| facts.terms.atoms(condition, true));
    atoms.any(|(atom, holds)| facts.comparison_in(atom, holds).is_some_and(admits_earlier_versions))
}
