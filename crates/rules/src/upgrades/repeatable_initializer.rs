use super::initializers::{Fault, Initializer, fault, initializers};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "repeatable-initializer",
    weakness: "unprotected-initializer",
    explanation: "Reports an initialiser of an implementation that can run more than once.\n\n\
        It is High when anyone can call it, and Low when it takes a role.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for Initializer { entry, function, header, .. } in initializers(facts) {
        let Some(Fault::Repeatable(event, write)) = fault(facts, entry) else { continue };
        let (who, severity) = if facts.is_open(event) { ("anyone", High) } else { ("a role", Low) };
        let (name, variable) = (function.name(), naming::variable_name(facts, write.place));
        out.at(header, format!("{who} can call `{name}` again and reset `{variable}`"))
            .severity(severity)
            .note_at(effects::place_in_scope(facts, event).unwrap_or(event.loc), "nothing stops a second write");
    }
}
