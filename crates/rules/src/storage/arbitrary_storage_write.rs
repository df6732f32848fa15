use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "arbitrary-storage-write",
    weakness: "arbitrary-storage-write",
    explanation: "Reports a write to a slot of the caller's choice.\n\n\
        Assembly stores to a slot that the caller names, or the caller can stretch an array over all of storage, by \
        setting its length or wrapping it below zero, and then picks the index to write.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, write) in
        facts.writes().filter(|(event, _)| facts.is_open(event) && facts.access(event) < Access::Signed)
    {
        let function = facts.name(event.entry);
        match terms[write.place] {
            Term::Slot { slot, transient: false }
                if matches!(terms[slot], Term::Param(..)) && terms.sort(slot) != Sort::Address =>
            {
                out.step(facts, event, format!("`{function}` writes to whichever slot `{}` names", facts.show(slot)))
                    .if_open(facts, event, High);
            }
            Term::Part(array, TermId::LENGTH) if stretches(facts, event, write) => {
                let picks_index = |(other, element): &(&Event, &Write)| {
                    facts.is_open(other)
                        && terms
                            .keys(element.place)
                            .next()
                            .is_some_and(|index| terms.origin(index).contains(Origin::ARGUMENT))
                };
                if let Some((element, _)) =
                    facts.updaters(array).filter(|(_, it)| !terms.is_length(it.place)).find(picks_index)
                {
                    out.step(
                        facts,
                        event,
                        format!(
                            "`{function}` can stretch `{}` over all of storage, and `{}` then writes anywhere",
                            facts.show(array),
                            facts.name(element.entry)
                        ),
                    )
                    .if_open(facts, event, High)
                    .note(facts, element, "the caller picks the index here");
                }
            }
            _ => {}
        }
    }
}

fn stretches(facts: &Facts, event: &Event, write: &Write) -> bool {
    let bounds = facts.bounds(event);
    let wraps = |operation: &Arithmetic| {
        operation.result == write.value && operation.op == Op::Sub && operation.wraps && bounds.may_wrap(operation)
    };
    bounds.max(write.value).bit_len() > 200
        || facts.before(event).filter_map(Event::arithmetic).any(wraps)
            && !facts.before(event).any(|earlier| {
                earlier.read().is_some_and(|place| {
                    facts.terms.root(place) == facts.terms.root(write.place) && !facts.terms.is_length(place)
                })
            })
}
