use super::annotations::function_allows;
use super::initializers::initializers;
use super::parents::{parents_run, run_twice};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "repeated-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports an initialiser that runs a base contract's initialiser twice.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let model = facts.model;
    for initializer in initializers(facts) {
        if let Some(parent) = run_twice(facts, initializer.entry, &parents_run(facts, &initializer))
            && !function_allows(model, initializer.function.id, "duplicate-initializer-call")
        {
            out.at(
                initializer.header,
                format!("`{}` runs `{}` twice", initializer.function.name(), model[parent].name()),
            )
            .severity(Low)
            .note_at(model[parent].header(), "it is declared here");
        }
    }
}
