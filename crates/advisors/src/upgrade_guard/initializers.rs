//! Initialisers that anyone can call again, or call on the implementation, or that nobody can call.

use crate::prelude::*;

const REPEATABLE: Check = Check {
    name: "repeatable-initializer",
    weakness: "unprotected-initializer",
    explanation: "Reports an initialiser of an implementation that can run more than once.\n\n\
        It is High when anyone can call it, and Low when it takes a role.",
};

const LEFT_OPEN: Check = Check {
    name: "initializable-implementation",
    weakness: "unprotected-initializer",
    explanation: "Reports an implementation whose constructor does not use its initialiser up.\n\n\
        Anyone can then initialise the implementation itself, and hold its roles there.",
};

const BLOCKED: Check = Check {
    name: "blocked-initializer",
    weakness: "incomplete-initialization",
    explanation: "Reports a function that calls an `onlyInitializing` function and is no initialiser, so that it always reverts.",
};

pub(super) const CHECKS: &[Check] = &[REPEATABLE, LEFT_OPEN, BLOCKED];

pub(super) fn check(facts: &Facts, contract: &Contract) -> Vec<Observation> {
    let model = facts.model;
    let mut found = Vec::new();
    for (entry, function) in entry_points(facts).filter(|&(entry, function)| is_initializer(facts, entry, function)) {
        let (name, header) = (function.name(), own_place(model, contract, function.header()));
        let marks: Vec<_> =
            functions_run(facts, entry).into_iter().filter_map(|id| proxy::initializer_modifier(&model[id])).collect();
        if marks.first() == Some(&"onlyInitializing") && marks.iter().all(|&mark| mark == marks[0]) {
            let message =
                format!("`{name}` always reverts: it needs the `initializer` modifier to run `onlyInitializing` code");
            found.push(observation(&BLOCKED, header, message).with_confidence(0.9));
        } else if let Some((event, write)) = repeatable_write(facts, entry) {
            let is_open = facts.is_open(event);
            let message = format!(
                "{} can call `{name}` again and reset `{}`",
                if is_open { "anyone" } else { "a role" },
                roles::variable_name(facts, write.place)
            );
            let report = observation(&REPEATABLE, header, message).with_severity(if is_open { High } else { Low });
            found.push(report.with_related(
                effects::place_in_scope(facts, event).unwrap_or(event.loc),
                "nothing stops a second write",
            ));
        } else if is_left_open(facts, entry) {
            let message = format!(
                "anyone can call `{name}` on the implementation of `{}`; lock it in the constructor, as `_disableInitializers()` does",
                contract.name()
            );
            found.push(observation(&LEFT_OPEN, header, message).with_severity(Low).with_confidence(0.85));
        }
    }
    found
}

/// By its modifier, by what it calls, or by the name that deployment tools call.
pub(super) fn is_initializer(facts: &Facts, entry: &Entry, function: &Function) -> bool {
    let name = function.name().trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('V');
    matches!(name, "init" | "initialize" | "initialise" | "reinitialize")
        || functions_run(facts, entry).into_iter().any(|id| proxy::is_initializer(&facts.model[id]))
}

/// Each call of a function or a modifier that takes a step of its own or through another, in order.
pub(super) fn functions_run(facts: &Facts, entry: &Entry) -> Vec<FunctionId> {
    let mut frames = std::collections::BTreeSet::new();
    for event in facts.events_of(entry.id) {
        let mut stack = std::iter::successors(Some(event.frame), |&frame| Some(facts[frame].caller?.0));
        stack.all(|frame| frames.insert(frame));
    }
    frames.into_iter().filter_map(|frame| facts[frame].function).collect()
}

/// The flags that an initialiser sets so as not to run again.
fn flags(facts: &Facts, entry: &Entry) -> Vec<TermId> {
    let is_bookkeeping = |event: &Event| {
        let function = facts[event.frame].function.map(|id| &facts.model[id]);
        function.is_some_and(|it| {
            it.site.contract.is_some_and(|owner| proxy::is_initializable(facts.model, owner))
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
    let is_raised = |&flag: &TermId| {
        facts
            .writers(flag)
            .any(|(event, write)| facts[event.entry].kind == EntryKind::Deployment && write.value != TermId::ZERO)
    };
    let flags = flags(facts, entry);
    let needs_proxy = facts.events_of(entry.id).iter().any(|event| needs_proxy(facts, event));
    !flags.is_empty()
        && !flags.iter().any(is_raised)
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
                .operands_of(miesc_sema::term::Op::Eq, atom)
                .is_some_and(|(this, other)| this == TermId::THIS && is_fixed(other))
    };
    facts.literals(event.arm).iter().any(differs)
}
