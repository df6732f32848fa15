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

const OWN_RECORDS: Exception = Exception::proved("own-records", "the function acts on the caller's own records");

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, function) in facts.entry_points().filter(|(_, function)| is_public_by_default(function)) {
        let Some((event, _)) = facts.writes_in(entry.id).find(|(event, _)| facts.is_unguarded(event)) else { continue };
        // `held[msg.sender] -= amount`
        let is_own = facts.writes_in(entry.id).any(|(_, write)| facts.origin(write.place).contains(Origin::BY_SENDER));
        if !out.lets_pass(facts, event, is_own.then_some(OWN_RECORDS)) {
            out.entry(facts, event, format!("`{}` states no visibility, so anyone can call it", function.name()));
        }
    }
}

fn is_public_by_default(function: &Function) -> bool {
    function.ast.visibility.is_none() && function.kind == FunctionKind::Function && !function.is_payable()
}
