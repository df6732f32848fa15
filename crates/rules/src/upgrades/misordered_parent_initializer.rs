use super::annotations::function_allows;
use super::initializers::initializers;
use super::parents::{parents_run, run_twice};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "misordered-parent-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports base initialisers that run in another order than their constructors would.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let model = facts.model;
    for initializer in initializers(facts) {
        let (entry, function, run) = (initializer.entry, initializer.function, parents_run(facts, &initializer));
        let bases = &initializer.contract.linearization;
        let rank = |id: FunctionId| bases.iter().position(|&base| Some(base) == model[id].site.contract);
        let swapped = run.windows(2).find(|pair| rank(pair[0]) < rank(pair[1]) && !are_nested(facts, entry, pair));
        if let Some(&[early, late]) = swapped
            && run_twice(facts, entry, &run).is_none()
            && !function_allows(model, function.id, "incorrect-initializer-order")
        {
            let (name, early, late) = (function.name(), model[early].name(), model[late].name());
            out.at(
                initializer.header,
                format!("`{name}` runs `{early}` before `{late}`, against the order of inheritance"),
            )
            .severity(Informational);
        }
    }
}

/// An initializer that calls its own bases' first is entered before them.
fn are_nested(facts: &Facts, entry: &Entry, pair: &[FunctionId]) -> bool {
    facts.writes_in(entry.id).any(|(event, _)| pair.iter().all(|&id| facts.callers(event).any(|caller| caller == id)))
}
