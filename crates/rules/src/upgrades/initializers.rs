//! What is wrong with an initializer of an implementation, if anything.

use super::implementation;
use crate::prelude::*;

/// An initializer has only its first fault reported.
pub(super) enum Fault<'f> {
    Blocked,
    Repeatable(&'f Event, &'f Write),
    LeftOpen,
}

pub(super) struct Initializer<'f> {
    pub(super) entry: &'f Entry,
    pub(super) function: &'f Function<'f>,
    pub(super) contract: &'f Contract<'f>,
    /// Where to report it.
    pub(super) header: Loc,
}

/// Empty unless the contract is an implementation.
pub(super) fn initializers<'f>(facts: &'f Facts) -> Vec<Initializer<'f>> {
    let Some(contract) = implementation(facts) else { return Vec::new() };
    let mut initializers = Vec::new();
    for (entry, function) in facts.entry_points().filter(|(entry, _)| facts.is_initializer(entry.id)) {
        let header = own_place(facts.model, contract, function.header());
        initializers.push(Initializer { entry, function, contract, header });
    }
    initializers
}

pub(super) fn fault<'f>(facts: &'f Facts, entry: &Entry) -> Option<Fault<'f>> {
    let run = facts.functions_run(entry.id).into_iter();
    let modifiers: Vec<_> = run.filter_map(|id| facts.model[id].initializer_modifier()).collect();
    if !modifiers.is_empty() && modifiers.iter().all(|&modifier| modifier == "onlyInitializing") {
        return Some(Fault::Blocked);
    }
    match repeatable_write(facts, entry) {
        Some((event, write)) => Some(Fault::Repeatable(event, write)),
        None => is_left_open(facts, entry).then_some(Fault::LeftOpen),
    }
}

/// The flags that an initialiser sets so as not to run again.
fn flags(facts: &Facts, entry: &Entry) -> Vec<TermId> {
    let is_bookkeeping = |event: &Event| {
        let function = facts[event.frame].function.map(|id| &facts.model[id]);
        function.is_some_and(|it| {
            it.site.contract.is_some_and(|owner| facts.model.is_initializable(owner))
                && it.kind == ast::FunctionKind::Modifier
        })
    };
    facts
        .writes_in(entry.id)
        .filter_map(|(event, write)| facts.latch(event).or(is_bookkeeping(event).then_some(write.place)))
        .collect()
}

fn repeatable_write<'f>(facts: &'f Facts, entry: &Entry) -> Option<(&'f Event, &'f Write)> {
    if facts.unseen_guard(entry.id).is_some() || !flags(facts, entry).is_empty() {
        return None;
    }
    let is_setting = |write: &Write| facts.terms.keys(write.place).next().is_none() && !facts.accumulates(write);
    // A test of anything that it writes may be a latch of a make that is not known.
    let tests = |write: &Write| {
        facts
            .conditions(entry.root)
            .any(|it| facts.guard_of(it, true).access == Access::Anyone && facts.terms.mentions(it, write.place))
    };
    let writes: Vec<_> = effects::changes(facts, entry.id).filter_map(|event| Some((event, event.write()?))).collect();
    let is_latched = writes.iter().any(|(_, write)| tests(write));
    writes.into_iter().find(|(_, write)| !is_latched && is_setting(write))
}

/// Whether anyone can run an initialiser on the contract as its constructor leaves it.
pub(super) fn is_left_open(facts: &Facts, entry: &Entry) -> bool {
    let flags = flags(facts, entry);
    let needs_proxy = facts.events_of(entry.id).iter().any(|event| needs_proxy(facts, event));
    !flags.is_empty()
        && !flags.iter().any(|&flag| facts.is_used_up(flag))
        && facts.guard(entry.root).access == Access::Anyone
        && !needs_proxy
}

/// Whether a step compares `address(this)` with the address that was fixed in the code at deployment.
pub(super) fn needs_proxy(facts: &Facts, event: &Event) -> bool {
    let is_fixed = |term| {
        let variable = facts.terms.loaded(term).and_then(|place| facts.terms.variable(place));
        variable.is_some_and(|id| facts.model[id].ast.storage == ast::Storage::Immutable)
    };
    let differs = |&(atom, holds): &(TermId, bool)| {
        !holds
            && facts
                .terms
                .operands_of(Op::Eq, atom)
                .is_some_and(|(this, other)| this == TermId::THIS && is_fixed(other))
    };
    facts.literals(event.arm).iter().any(differs)
}
