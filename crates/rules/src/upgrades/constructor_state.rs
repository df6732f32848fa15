use miesc_sema::natspec;

use super::annotations::{contract_allows, function_allows};
use super::implementation;
use super::initializers::{Initializer, initializers};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "constructor-state",
    weakness: "incomplete-initialization",
    explanation: "Reports state that an implementation sets in a constructor or a declaration, and that its proxy never gets.\n\n\
        It lets pass constants, immutables, zeros, locks, and state that an initialiser sets too.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const SET_BEHIND_PROXY: Exception =
    Exception::proved("set-behind-proxy", "an initialiser, or a lock on its first use, sets it in the proxy too");
const ANNOTATED: Exception =
    Exception::proved("annotated", "an `@custom:oz-upgrades-unsafe-allow` annotation accepts it");

fn check(facts: &Facts, out: &mut Sink) {
    let (model, Some(contract)) = (facts.model, implementation(facts)) else { return };
    let initializers = initializers(facts);
    // A contract that only its constructor initialises is meant to be deployed as it is.
    let mut run = facts.frames.iter().filter_map(|frame| frame.function).map(|id| &model[id]);
    if initializers.is_empty() && run.any(|it| it.is_initializer() && it.kind != ast::FunctionKind::Constructor) {
        return;
    }
    for (event, write) in facts.writes().filter(|(event, _)| facts[event.entry].kind == EntryKind::Deployment) {
        if write.value == TermId::ZERO || !is_used_from_storage(facts, write.place) {
            continue;
        }
        let exception = if is_set_behind_proxy(facts, write.place, &initializers) {
            Some(SET_BEHIND_PROXY)
        } else {
            is_allowed(facts, contract, event, write).then_some(ANNOTATED)
        };
        if out.lets_pass(facts, event, exception) {
            continue;
        }
        let (name, owner) = (naming::variable_name(facts, write.place), contract.name());
        let loc = effects::place_in_scope(facts, event).unwrap_or(contract.name_loc());
        out.at(loc, format!("`{name}` is set only in the implementation of `{owner}`, so behind a proxy it is zero"))
            // Without any initializer it may well be deployed as it is.
            .severity(if initializers.is_empty() { Low } else { Medium })
            .about_variable(name);
    }
}

fn is_used_from_storage(facts: &Facts, place: TermId) -> bool {
    let variable = facts.terms.variable(place).map(|id| &facts.model[id]);
    let is_read = variable.is_some_and(|it| it.is_public())
        || facts.readers(place).any(|(event, _)| facts[event.entry].kind == EntryKind::External);
    is_read && variable.is_none_or(|it| it.ast.storage != ast::Storage::Immutable)
}

/// By an initializer or, for a reentrancy guard, by its first use.
fn is_set_behind_proxy(facts: &Facts, place: TermId, initializers: &[Initializer]) -> bool {
    facts.updaters(place).any(|(event, write)| {
        initializers.iter().any(|it| it.entry.id == event.entry) || effects::is_restored(facts, event, write)
    })
}

fn is_allowed(facts: &Facts, contract: &Contract, event: &Event, write: &Write) -> bool {
    const IN_DECLARATION: &str = "state-variable-assignment";
    let model = facts.model;
    if facts.callers(event).next().is_none() {
        let Some(variable) = facts.terms.variable(write.place).map(|id| &model[id]) else { return false };
        return natspec::allows(model, variable.loc(), IN_DECLARATION)
            || variable.site.contract.is_some_and(|it| contract_allows(model, it, IN_DECLARATION));
    }
    facts.callers(event).any(|id| {
        function_allows(model, id, "constructor")
            || model[id].site.contract.is_some_and(|it| model.is_initializable(it) && it != contract.id)
    })
}
