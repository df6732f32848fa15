use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unset-entry",
    weakness: "uninitialized-state",
    explanation: "Reports a division by an entry of a mapping that only the deployment fills in, for fixed keys.\n\n\
        The key is a counter that a function raises. Once it has passed those keys, the divisor is zero, and the call \
        reverts.\n\n\
        It lets pass a function that tests the entry or the key.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        let Some(division) = event.arithmetic().filter(|it| matches!(it.op, Op::Div | Op::Mod)) else { continue };
        let Some(place) = terms.loaded(division.right) else { continue };
        let Some((key, counter)) = terms.keys(place).find_map(|key| Some((key, terms.loaded(key)?))) else { continue };
        let Some((raise, _)) = facts.updaters(counter).find(|(_, write)| facts.accumulates(write)) else { continue };
        let is_tested = facts.conditions(event.arm).any(|condition| terms.mentions(condition, key));
        if is_filled_in_once(facts, place) && !is_tested {
            let (entry, function) = (facts.show(place), facts.name(raise.entry));
            out.call(
                facts,
                event,
                format!("`{entry}` is zero once `{function}` has raised its key, and this divides by it"),
            )
            .note(facts, raise, "the key is raised here");
        }
    }
}

fn is_filled_in_once(facts: &Facts, place: TermId) -> bool {
    let is_fixed = |(event, write): (&Event, &Write)| {
        let is_at_start = facts[event.entry].kind == EntryKind::Deployment || facts.is_initializer(event.entry);
        is_at_start && facts.terms.keys(write.place).all(|key| facts.terms.constant(key).is_some())
    };
    facts.complete_contract().is_some() && facts.writers(facts.cell(place)).all(is_fixed)
}
