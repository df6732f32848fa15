//! How a contract's roles and settings are changed.

use miesc_sema::term::Op;

use crate::prelude::*;

const SILENT: Check = Check {
    name: "silent-admin-change",
    weakness: "missing-event",
    explanation: "Reports a function that only a role can call, that changes state, and that emits no event.\n\n\
        It lets pass functions that call another contract, which may emit one.",
};

const ONE_STEP: Check = Check {
    name: "single-step-ownership",
    weakness: "single-step-ownership",
    explanation: "Reports a role that its only holder hands to an address that does not have to accept it.",
};

const UNCHECKED: Check = Check {
    name: "unchecked-address",
    weakness: "missing-zero-check",
    explanation: "Reports an argument that is stored, with no check, as a role or as an account that is called or paid.\n\n\
        It lets pass a variable for which zero has a meaning, and a nominee who has yet to accept.",
};

pub(super) const CHECKS: &[Check] = &[SILENT, ONE_STEP, UNCHECKED];

pub(super) fn check(facts: &Facts) -> Vec<Advice> {
    let mut advice = Vec::new();
    for (entry, function) in entry_points(facts).filter(|(entry, _)| facts.guard(entry.root).access == Access::Role) {
        let writes: Option<Vec<_>> = effects::changes(facts, entry.id).map(Event::write).collect();
        if let Some(write) = writes
            .as_ref()
            .and_then(|writes| writes.first())
            .filter(|_| !effects::emits(facts, entry.id) && entry.missing_code.is_empty())
        {
            let message = format!(
                "`{}` changes `{}` and emits no event",
                function.name(),
                roles::variable_name(facts, write.place)
            );
            advice.push(Advice::new(&SILENT, function.header(), message));
        }
    }
    let stores_address = |(event, write): &(&Event, &Write)| {
        facts[event.entry].kind != EntryKind::Internal
            && matches!(facts.terms[write.value], Term::Param(..))
            && facts.terms.sort(write.value) == Sort::Address
            && facts.terms.keys(write.place).next().is_none()
    };
    for (event, write) in facts.writes().filter(stores_address).filter(|(_, write)| !is_nominee(facts, write.place)) {
        let (function, name, cell) =
            (facts.name(event.entry), roles::variable_name(facts, write.place), facts.cell(write.place));
        let Some(loc) = effects::place_in_scope(facts, event) else { continue };
        if facts.guard(event.arm).cell == Some(cell) && facts.access(event) == Access::Role {
            advice.push(Advice::new(
                &ONE_STEP,
                loc,
                format!("`{function}` hands `{name}` over in one step, so a wrong address loses it for good"),
            ));
        }
        if !is_checked(facts, event, write.value) && must_be_set(facts, write.place) {
            advice.push(Advice::new(&UNCHECKED, loc, format!("`{function}` accepts the zero address for `{name}`")));
        }
    }
    advice
}

/// Whether the account in a place can do nothing but move itself to another.
fn is_nominee(facts: &Facts, place: TermId) -> bool {
    let accepts = |(event, write): (&Event, &Write)| {
        facts.guard(event.arm).cell == Some(facts.cell(place))
            && write.place != place
            && facts.terms.sort(write.place) == Sort::Address
            && (facts.is_caller(write.value) || facts.terms.loaded(write.value) == Some(place))
    };
    facts.writes().any(accepts)
}

/// A typed call fails on an address with no code.
fn is_checked(facts: &Facts, event: &Event, address: TermId) -> bool {
    facts.conditions(event.arm).any(|condition| facts.terms.mentions(condition, address))
        || facts.calls_in(event.entry).any(|(_, call)| call.target == address && call.kind == CallKind::Typed)
        || !facts[event.entry].missing_code.is_empty()
}

fn must_be_set(facts: &Facts, place: TermId) -> bool {
    let Some(held) = facts.terms.find(&Term::Load(place)) else { return false };
    let is_optional = facts.terms.find(&Term::Binary(Op::Eq, held, TermId::ZERO)).is_some();
    let is_used = |event: &Event| {
        facts.guard(event.arm).cell == Some(facts.cell(place))
            || event.call().is_some_and(|call| call.target == held || call.payment().is_some_and(|it| it.to == held))
    };
    !is_optional && facts.events.iter().any(is_used)
}
