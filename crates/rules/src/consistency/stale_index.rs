use std::collections::BTreeMap;

use super::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "stale-index",
    weakness: "incomplete-deletion",
    explanation: "Reports a list whose last element is moved into a gap, while the mapping of positions keeps its old one.\n\n\
        The next removal of the moved element then takes out another, or reverts.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const UPDATED: Exception = Exception::proved("updated", "the function stores a new position");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    // By the cell of a list, the step that records where an element is appended.
    let mut positions = BTreeMap::new();
    for (event, write) in
        facts.writes().filter(|(_, it)| terms.keys(it.place).next().is_some() && !terms.is_length(it.place))
    {
        if let Some(list) =
            list_measured_by(facts, write.value).filter(|&list| terms.root(list) != terms.root(write.place))
        {
            positions.entry(facts.cell(list)).or_insert((event, write.place));
        }
    }
    for (event, write) in actions(facts).filter(|_| !positions.is_empty()).flat_map(|entry| facts.writes_in(entry.id)) {
        let Term::Part(list, gap) = terms[write.place] else { continue };
        let Some(&(record, index)) = positions.get(&facts.cell(list)) else { continue };
        let is_last = |place| matches!(terms[place], Term::Part(_, key) if list_measured_by(facts, key).is_some_and(|it| facts.may_alias(it, list)));
        if !terms.loaded(write.value).is_some_and(is_last) || !facts.sources(gap).any(|it| facts.may_alias(it, index)) {
            continue;
        }
        let is_updated =
            facts.writes_in(event.entry).any(|(_, it)| facts.may_alias(it.place, index) && it.value != TermId::ZERO);
        if !out.lets_pass(facts, event, is_updated.then_some(UPDATED)) {
            let [list, index] = [list, index].map(|it| naming::variable_name(facts, it));
            out.call(
                facts,
                event,
                format!("this moves the last of `{list}`, and leaves its old position in `{index}`"),
            )
            .severity(Medium)
            .note(facts, record, "positions are recorded here");
        }
    }
}

/// The list in `list.length`, `list.length - 1` or `list.length + 1`.
fn list_measured_by(facts: &Facts, value: TermId) -> Option<TermId> {
    match facts.terms[value] {
        Term::Binary(Op::Add | Op::Sub, inner, TermId::ONE) | Term::Narrow(_, inner) => list_measured_by(facts, inner),
        Term::Load(length) if let Term::Part(list, TermId::LENGTH) = facts.terms[length] => Some(list),
        _ => None,
    }
}
