use miesc_sema::facts::Comparison;
use miesc_sema::model::Variable;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "private-data",
    weakness: "private-data",
    explanation: "Reports a payment that is unlocked by matching a value which is kept in a non-public variable.\n\n\
        `private` hides a variable from other contracts only. Anyone can read it from the chain.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, _) in facts.payments().filter(|(event, it)| facts.is_unguarded(event) && facts.is_caller(it.to)) {
        for secret in facts.comparisons(event.arm).filter_map(|comparison| guessed_variable(facts, comparison)) {
            let (name, function) = (secret.name(), facts.name(event.entry));
            out.at(secret.loc(), format!("anyone can read `{name}` from the chain, and so be paid by `{function}`"))
                .note(facts, event, "a caller who knows it is paid here");
        }
    }
}

/// `require(guess == code)`, where `code` is not public.
fn guessed_variable<'f>(facts: &'f Facts, comparison: Comparison) -> Option<&'f Variable<'f>> {
    let Comparison::Equal(..) = comparison else { return None };
    let place = facts.terms.loaded(comparison.other_side(|guess| facts.is_chosen(guess))?)?;
    Some(&facts.model[facts.terms.variable(place)?]).filter(|variable| !variable.is_public())
}
