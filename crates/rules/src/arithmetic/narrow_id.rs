use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "narrow-id",
    weakness: "unsafe-cast",
    explanation: "Reports a parameter of eight or sixteen bits for an id that other functions take in full width.\n\n\
        The records with later ids can never use the function.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

const MAX_NARROW_BITS: u16 = 16;

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    let bits = |key| if let Sort::Int(int) = terms.sort(key) { Some(int.bits) } else { None };
    let id_in = |place| terms.keys(place).last().filter(|&key| terms.origin(key) == Origin::ARGUMENT);
    for entry in actions(facts) {
        let mut reads = facts.events_of(entry.id).iter().filter_map(|event| Some((event, event.read()?)));
        let narrow = reads.find_map(|(event, place)| {
            let id =
                id_in(place).filter(|&id| bits(id).is_some_and(|it| it <= MAX_NARROW_BITS) && facts.is_open(event))?;
            let is_wide = |&(other, place): &(&Event, TermId)| {
                other.entry != entry.id && id_in(place).and_then(bits) == Some(256)
            };
            // Outsiders make the records, so nothing keeps their number small.
            let is_issued = facts.updaters(place).any(|(step, it)| {
                facts.is_open(step)
                    && terms.keys(it.place).last().is_some_and(|key| terms.origin(key).contains(Origin::STATE))
            });
            Some((event, id, facts.readers(place).find(is_wide).filter(|_| is_issued)?.0))
        });
        if let Some((event, id, example)) = narrow {
            let (function, id) = (facts.name(entry.id), facts.show(id));
            out.entry(
                facts,
                event,
                format!("`{id}` is too narrow for later ids, so `{function}` cannot be used for them"),
            )
            .severity(Medium)
            .note(facts, example, format!("`{}` takes the full width", facts.name(example.entry)));
        }
    }
}
