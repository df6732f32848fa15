use rustc_hash::FxHashSet;

use crate::consistency::{actions, has_keys, test_of};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unusable-pause",
    weakness: "unusable-control",
    explanation: "Reports an inherited emergency stop that functions obey, and that nothing can switch on.\n\n\
        OpenZeppelin's `Pausable` has only an internal `_pause`, so a contract must add a function that calls it.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const CAN_BE_SET: Exception = Exception::proved("can-be-set", "some function sets the flag");

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = facts.complete_contract().filter(|it| it.linearization.len() > 1) else { return };
    let mut judged = FxHashSet::default();
    for entry in actions(facts) {
        for (atom, holds) in facts.literals(entry.root) {
            let Some(flag) = facts.terms.loaded(atom).filter(|&place| !holds && !has_keys(facts, place)) else {
                continue;
            };
            if !judged.insert(flag) || !is_inherited(facts, contract, flag) {
                continue;
            }
            let Some(test) = test_of(facts, entry.id, atom) else { continue };
            let can_be_set = facts.writers(flag).any(|(_, write)| write.value != TermId::ZERO);
            if out.lets_pass(facts, test, can_be_set.then_some(CAN_BE_SET)) {
                continue;
            }
            let message =
                format!("nothing in `{}` can set `{}`, so it cannot be stopped", contract.name(), facts.show(flag));
            out.at(contract.name_loc(), message)
                .note(facts, test, format!("`{}` obeys it", facts.name(entry.id)))
                .caused_by(test.loc);
        }
    }
}

/// A variable of a base, or a field of a struct that a base keeps at a slot of its own.
fn is_inherited(facts: &Facts, contract: &Contract, flag: TermId) -> bool {
    match facts.terms.variable(flag).map(|id| &facts.model[id]) {
        Some(variable) => {
            variable.site.contract != Some(contract.id) && variable.ast.storage != ast::Storage::Immutable
        }
        None => facts.readers(flag).all(|(event, _)| !facts.model.file(event.loc.file).in_scope),
    }
}
