use std::collections::BTreeMap;

use crate::consistency::{Direction, actions, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "empty-divisor",
    weakness: "division-by-zero",
    explanation: "Reports a division by a total that can be zero, where other functions test for that first.\n\n\
        The function reverts until somebody has deposited, and again once everyone has left.\n\n\
        It lets pass a function that tests the total, and one that takes the caller's part out of it.",
    confidence: 0.35,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    // By the cell of a total: a division that is spared when it is zero, and those that are not.
    let mut divisions: BTreeMap<TermId, (Option<&Event>, Vec<&Event>)> = BTreeMap::new();
    for event in actions(facts).flat_map(|entry| facts.events_of(entry.id)) {
        let Some(division) = event.arithmetic().filter(|it| it.op == Op::Div && !it.in_assembly) else { continue };
        let Some(total) = facts.terms.loaded(division.right) else { continue };
        let is_total = |id| facts.terms.loaded(id).is_some_and(|place| facts.cell(place) == facts.cell(total));
        let is_branch = facts.arms_around(event.arm).any(|arm| facts.depends_on(facts[arm].condition, is_total));
        let (spared, bare) = divisions.entry(facts.cell(total)).or_default();
        if is_branch {
            spared.get_or_insert(event);
        } else if !is_of_a_holder(facts, event, division, total)
            && !tests_in(facts, event.entry).any(|it| facts.depends_on(it, is_total))
        {
            bare.push(event);
        }
    }
    for (total, (spared, bare)) in divisions {
        let falls = || {
            facts
                .updaters(total)
                .any(|(event, it)| facts.is_open(event) && Direction::of(facts, it) == Some(Direction::Down))
        };
        let Some(example) = spared.filter(|_| !bare.is_empty() && falls()) else { continue };
        for event in bare {
            let (function, total) = (facts.name(event.entry), naming::variable_name(facts, total));
            out.call(facts, event, format!("`{function}` divides by `{total}`, and reverts while that is zero"))
                .if_open(facts, event, Medium)
                .note(facts, example, format!("`{}` allows for zero", facts.name(example.entry)))
                .caused_by(example.loc);
        }
    }
}

/// `shares * assets / supply` in a withdrawal. With a supply of zero nobody has any shares.
fn is_of_a_holder(facts: &Facts, event: &Event, division: &Arithmetic, total: TermId) -> bool {
    let lowers =
        |write: &Write| facts.may_alias(write.place, total) && Direction::of(facts, write) != Some(Direction::Up);
    facts.terms.origin(division.left).intersects(Origin::LOOKED_UP)
        || facts.conditions(event.arm).any(|it| facts.terms.origin(it).contains(Origin::STATE | Origin::BY_SENDER))
        || facts.writes_in(event.entry).any(|(_, write)| lowers(write))
}
