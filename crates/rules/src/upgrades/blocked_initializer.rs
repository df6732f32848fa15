use super::initializers::{Fault, Initializer, fault, initializers};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "blocked-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports a function that calls an `onlyInitializing` function and is no initialiser, so that it always reverts.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for Initializer { entry, function, header, .. } in initializers(facts) {
        if let Some(Fault::Blocked) = fault(facts, entry) {
            let name = function.name();
            out.at(
                header,
                format!("`{name}` always reverts: it needs the `initializer` modifier to run `onlyInitializing` code"),
            );
        }
    }
}
