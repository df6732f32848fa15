use miesc_sema::trace::Loop;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "removal-in-loop",
    weakness: "logic-error",
    explanation: "Reports a loop that counts up through a list while it removes entries from it.\n\n\
        The entry that moves into the gap is skipped. The list may be an array or an enumerable set.\n\n\
        It lets pass a loop that counts down, stops at the removal, or does not advance after one.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const DOES_NOT_ADVANCE: Exception = Exception::proved("does-not-advance", "the index does not go up after a removal");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in facts.writes() {
        let (Some(repeat), &Term::Part(list, TermId::LENGTH)) =
            (facts.loops_around(event).next(), &facts.terms[write.place])
        else {
            continue;
        };
        let shortens = facts.change(write).is_some_and(|change| !change.taken.is_empty());
        let Some(index) = index_into(facts, repeat, list).filter(|_| shortens) else { continue };
        let exception = (!advances_after(facts, repeat, event, index)).then_some(DOES_NOT_ADVANCE);
        if !out.lets_pass(facts, event, exception) {
            let list = facts.show(list);
            out.call(
                facts,
                event,
                format!("after this removal from `{list}`, the loop skips the entry that takes its place"),
            );
        }
    }
}

/// The `i` of `list[i]`.
fn index_into(facts: &Facts, repeat: &Loop, list: TermId) -> Option<TermId> {
    let terms = &facts.terms;
    let places = facts.events[repeat.events.clone()].iter().filter_map(Event::read);
    places.flat_map(|place| terms.enclosing(place)).find_map(|element| match terms[element] {
        Term::Part(base, index) if base == list && matches!(terms[index], Term::Varying(..)) => Some(index),
        _ => None,
    })
}

/// Whether `i++` follows the removal. After a `break` the rest of the round lies in the other arm.
fn advances_after(facts: &Facts, repeat: &Loop, removal: &Event, index: TermId) -> bool {
    facts.events[removal.id.index()..repeat.events.end].iter().any(|step| {
        step.arithmetic().is_some_and(|it| it.op == Op::Add && it.left == index && it.right == TermId::ONE)
            && facts.arms_around(removal.arm).any(|arm| arm == step.arm)
    })
}
