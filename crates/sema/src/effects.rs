//! What the steps of a trace change.

use miesc_syntax::Loc;

use crate::Facts;
use crate::term::{Op, Sort, Term, TermId};
use crate::trace::{EntryId, Event, EventKind, Write};

/// The steps of an entry point that leave a mark. Taking and releasing a lock leaves none.
pub fn changes<'f>(facts: &'f Facts, entry: EntryId) -> impl Iterator<Item = &'f Event> {
    facts.events_of(entry).iter().filter(|event| match &event.kind {
        EventKind::Write(write) => !is_restored(facts, event, write),
        EventKind::Call(call) => !call.read_only,
        kind => matches!(kind, EventKind::SelfDestruct(_)),
    })
}

/// Whether a write is one of two that give a flag different values in one transaction.
pub fn is_restored(facts: &Facts, event: &Event, write: &Write) -> bool {
    let is_constant = |write: &Write| facts.terms.constant(write.value).is_some();
    let undoes = |(other, again): (&Event, &Write)| {
        other.entry == event.entry
            && again.place == write.place
            && again.value != write.value
            && is_constant(again)
            && facts.compatible(event.arm, other.arm)
    };
    is_constant(write) && facts.terms.keys(write.place).next().is_none() && facts.writers(write.place).any(undoes)
}

pub fn emits(facts: &Facts, entry: EntryId) -> bool {
    facts.events_of(entry).iter().any(|event| matches!(event.kind, EventKind::Emit(_)))
}

/// The last place in scope on the way to a step.
pub fn place_in_scope(facts: &Facts, event: &Event) -> Option<Loc> {
    facts.call_stack(event.frame, event.loc).map(|(_, loc)| loc).find(|loc| facts.model.file(loc.file).in_scope)
}

/// Whether a write adds to or takes from an amount that is kept for an account.
pub fn moves_balance(facts: &Facts, write: &Write) -> bool {
    let terms = &facts.terms;
    let mut keys = terms.keys(write.place);
    let is_counter = terms[write.value].operands().any(|operand| operand == TermId::ONE);
    let is_per_account = keys.next().is_some_and(|key| terms.sort(key) == Sort::Address)
        && keys.all(|key| terms.sort(key) != Sort::Address);
    let adds = |id| {
        matches!(terms[id], Term::Binary(Op::Add | Op::Sub, left, right)
        if [left, right].contains(&write.old))
    };
    is_per_account
        && !is_counter
        && !terms.is_length(write.place)
        && terms.ingredients(write.value).into_iter().any(adds)
}
