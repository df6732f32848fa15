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

const LENGTH_BOUNDED: Exception =
    Exception::proved("length-bounded", "the length can neither be set freely nor wrap below zero");

/// An array with a length of more bits than this covers most of storage.
const STRETCHED_BITS: usize = 200;

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in
        facts.writes().filter(|(event, _)| facts.is_open(event) && facts.access(event) < Access::Signed)
    {
        match facts.terms[write.place] {
            Term::Slot { slot, transient: false } if is_any_slot(facts, event, slot) => {
                let message =
                    format!("`{}` writes to whichever slot `{}` names", facts.name(event.entry), facts.show(slot));
                out.step(facts, event, message).if_open(facts, event, High);
            }
            Term::Part(array, TermId::LENGTH) => check_length(facts, event, write, array, out),
            _ => {}
        }
    }
}

/// `sstore(slot, word)`, but not `sstore(account, 1)` or `sstore(or(shl(96, account), SEED), 1)`.
fn is_any_slot(facts: &Facts, event: &Event, slot: TermId) -> bool {
    let terms = &facts.terms;
    let is_packed = |id| matches!(terms[id], Term::Binary(Op::Shl | Op::BitOr, ..));
    !terms.origin(slot).intersects(Origin::HASHED | Origin::STATE)
        && facts.chosen_inputs(slot).iter().any(|&input| terms.sort(input) != Sort::Address)
        && !facts.is_made_from(slot, is_packed)
        && facts.bounds(event).max(slot).bit_len() > STRETCHED_BITS
}

fn check_length(facts: &Facts, event: &Event, write: &Write, array: TermId, out: &mut Sink) {
    let picks_index = |(other, element): &(&Event, &Write)| {
        let index = facts.terms.keys(element.place).next();
        !facts.terms.is_length(element.place)
            && index.is_some_and(|index| facts.terms.origin(index).contains(Origin::ARGUMENT))
            && facts.is_open(other)
    };
    let Some((element, _)) = facts.updaters(array).find(picks_index) else { return };
    if out.lets_pass(facts, event, (!stretches(facts, event, write)).then_some(LENGTH_BOUNDED)) {
        return;
    }
    let (function, array, writer) = (facts.name(event.entry), facts.show(array), facts.name(element.entry));
    let message =
        format!("`{function}` can stretch `{array}` over all of storage, and `{writer}` then writes anywhere");
    out.step(facts, event, message).if_open(facts, event, High).note(facts, element, "the caller picks the index here");
}

/// `codes.length = length`, or `codes.length--` on an empty array.
fn stretches(facts: &Facts, event: &Event, write: &Write) -> bool {
    let (terms, bounds) = (&facts.terms, facts.bounds(event));
    let wraps = |it: &Arithmetic| it.result == write.value && it.op == Op::Sub && it.wraps && bounds.may_wrap(it);
    // Reading an element reverts if the array is empty.
    let is_element = |place| terms.root(place) == terms.root(write.place) && !terms.is_length(place);
    bounds.max(write.value).bit_len() > STRETCHED_BITS
        || facts.before(event).filter_map(Event::arithmetic).any(wraps)
            && !facts.before(event).filter_map(Event::read).any(is_element)
}
