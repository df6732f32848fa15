use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "writing-view",
    weakness: "incorrect-interface",
    explanation: "Reports a `constant` or `view` function that writes to storage.\n\n\
        Before Solidity 0.5 that compiles. Callers that are built with a later version make a static call, which \
        then reverts.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let is_old_view = |function: &Function| function.is_read_only() && facts.model.predates(function.site.file, 5, 0);
    for entry in facts.entries.iter().filter(|entry| {
        entry.kind == EntryKind::External && entry.function.is_some_and(|id| is_old_view(&facts.model[id]))
    }) {
        if let Some((event, write)) = facts.writes_in(entry.id).next() {
            out.entry(
                facts,
                event,
                format!(
                    "`{}` is declared to change nothing, and writes `{}`",
                    facts.name(entry.id),
                    facts.show(write.place)
                ),
            )
            .note(facts, event, "it writes here");
        }
    }
}
