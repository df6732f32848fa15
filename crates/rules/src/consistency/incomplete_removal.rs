use std::collections::BTreeMap;

use super::{Direction, actions, entries_writing};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incomplete-removal",
    weakness: "incomplete-deletion",
    explanation: "Reports a removal that undoes only half of an addition to a list and its mapping.\n\n\
        One function appends an element and marks it in a mapping. Another shortens the list and leaves the mark, so \
        the element still counts as listed and cannot be added again.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    // By the cells of a list's length and of its marks, the step that marks.
    let mut pairs = BTreeMap::new();
    for entry in actions(facts) {
        for (_, stored) in facts.writes_in(entry.id) {
            let Some(length) = appended_to(facts, stored) else { continue };
            let is_mark = |(event, it): &(&Event, &Write)| {
                it.value == TermId::ONE
                    && terms.keys(it.place).next() == Some(stored.value)
                    && is_tested(facts, event, it.place)
            };
            if let Some((event, mark)) = facts.writes_in(entry.id).find(is_mark) {
                pairs.entry((facts.cell(length), facts.cell(mark.place))).or_insert(event);
            }
        }
    }
    for ((length, mark), addition) in pairs {
        let mut judged = entries_writing(facts, mark);
        for (event, write) in facts.updaters(length) {
            let pops = terms.is_length(write.place)
                && write.value != TermId::ZERO
                && Direction::of(facts, write) == Some(Direction::Down);
            if pops && judged.insert(event.entry) {
                let [list, mark] = [length, mark].map(|cell| naming::variable_name(facts, cell));
                let message = format!(
                    "`{}` takes an element out of `{list}`, and leaves it in `{mark}`",
                    facts.name(event.entry)
                );
                out.call(facts, event, message).severity(Medium).note(facts, addition, "it is marked when it is added");
            }
        }
    }
}

/// The length of the list, for the write that `list.push(element)` makes.
fn appended_to(facts: &Facts, write: &Write) -> Option<TermId> {
    let Term::Part(list, index) = facts.terms[write.place] else { return None };
    facts.terms.loaded(index).filter(|&length| facts.terms[length] == Term::Part(list, TermId::LENGTH))
}

/// `require(!isListed[token])`
fn is_tested(facts: &Facts, event: &Event, mark: TermId) -> bool {
    facts.literals(event.arm).into_iter().any(|(atom, holds)| !holds && facts.terms.loaded(atom) == Some(mark))
}
