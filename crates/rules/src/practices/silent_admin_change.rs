use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "silent-admin-change",
    weakness: "missing-event",
    explanation: "Reports a function that only a role can call, that changes state, and that emits no event.\n\n\
        It lets pass functions that call another contract, which may emit one.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, function) in facts.entry_points() {
        if facts.guard(entry.root).access != Access::Role
            || effects::emits(facts, entry.id)
            || !entry.missing_code.is_empty()
        {
            continue;
        }
        let writes: Option<Vec<_>> = effects::changes(facts, entry.id).map(Event::write).collect();
        if let Some([write, ..]) = writes.as_deref() {
            let variable = naming::variable_name(facts, write.place);
            out.at(function.header(), format!("`{}` changes `{variable}` and emits no event", function.name()));
        }
    }
}
