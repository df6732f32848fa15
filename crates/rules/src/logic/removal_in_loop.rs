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

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, write) in facts
        .writes()
        .filter(|(event, write)| event.repeat.is_some() && terms.operands_of(Op::Sub, write.value).is_some())
    {
        let (Term::Part(list, TermId::LENGTH), Some(repeat)) = (&terms[write.place], facts.loops_around(event).next())
        else {
            continue;
        };
        let steps = || facts.events[repeat.events.clone()].iter();
        let index = steps().filter_map(Event::read).find_map(|place| {
            terms.enclosing(place).find_map(|element| match terms[element] {
                Term::Part(base, index) if base == *list && matches!(terms[index], Term::Varying(..)) => Some(index),
                _ => None,
            })
        });
        let advances = |step: &Event| {
            let is_step_up = step
                .arithmetic()
                .is_some_and(|it| it.op == Op::Add && Some(it.left) == index && it.right == TermId::ONE);
            // After a `break` the rest of the round lies in the other arm.
            is_step_up
                && step.id > event.id
                && step.frame == repeat.frame
                && facts.arms_around(event.arm).any(|arm| arm == step.arm)
        };
        if steps().any(advances) {
            out.call(
                facts,
                event,
                format!(
                    "after this removal from `{}`, the loop skips the entry that takes its place",
                    facts.show(*list)
                ),
            );
        }
    }
}
