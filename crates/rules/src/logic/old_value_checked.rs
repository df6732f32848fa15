use crate::consistency::{actions, test_of, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "old-value-checked",
    weakness: "unenforced-limit",
    explanation: "Reports a setter that holds the old value to a limit, and stores the new one unchecked.\n\n\
        Any value is then accepted once, and after one beyond the limit the setter can never be called again.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const NEW_VALUE_CHECKED: Exception = Exception::proved("new-value-checked", "the new value is held to a limit too");

fn check(facts: &Facts, out: &mut Sink) {
    let terms = &facts.terms;
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        if terms.origin(write.value) != Origin::ARGUMENT
            || terms.loaded(write.old) != Some(write.place)
            || facts.is_open(event)
        {
            continue;
        }
        let limit_on = |value, atom| {
            let (left, right) = terms.operands_of(Op::Lt, atom)?;
            [(left, right), (right, left)].into_iter().find(|&(it, _)| it == value).map(|(_, limit)| limit)
        };
        let is_limit = |limit| terms.constant(limit).is_some_and(|it| it > U256::ONE);
        let mut atoms = facts.literals(event.arm).into_iter().map(|(atom, _)| atom);
        let Some(test) = atoms.find(|&atom| limit_on(write.old, atom).is_some_and(is_limit)) else { continue };
        let limit = limit_on(write.old, test);
        let is_checked = tests_in(facts, event.entry)
            .any(|atom| limit_on(write.value, atom).is_some_and(|it| Some(it) == limit || it == write.old));
        let Some(test) = test_of(facts, event.entry, test) else { continue };
        if !out.lets_pass(facts, test, is_checked.then_some(NEW_VALUE_CHECKED)) {
            let (function, setting) = (facts.name(event.entry), facts.show(write.place));
            out.call(facts, test, format!("`{function}` checks the old `{setting}`, and not the value that it stores"));
        }
    }
}
