use miesc_syntax::ast::FunctionKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "default-visibility",
    weakness: "default-visibility",
    explanation: "Reports a function that is public only by default, and that changes state for any caller.\n\n\
        It lets pass a function that checks the caller or acts on the caller's own records.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let is_default = |function: &Function| {
            function.ast.visibility.is_none() && function.kind == FunctionKind::Function && !function.is_payable()
        };
        let knows_caller =
            || facts.writes_in(entry.id).any(|(_, write)| facts.origin(write.place).contains(Origin::BY_SENDER));
        if entry.function.is_some_and(|id| is_default(&facts.model[id]))
            && let Some((event, _)) = facts.writes_in(entry.id).find(|(event, _)| facts.is_unguarded(event))
            && !knows_caller()
        {
            out.entry(facts, event, format!("`{}` states no visibility, so anyone can call it", facts.name(entry.id)));
        }
    }
}
