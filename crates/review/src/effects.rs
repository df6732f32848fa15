//! What a step of a trace changes, in words, and how much that matters.

use miesc_findings::threats::Impact;
use miesc_sema::Facts;
use miesc_sema::facts::{Asset, Payment};
use miesc_sema::ir::CallKind;
use miesc_sema::term::{Op, Origin, Sort, Term, TermId};
use miesc_sema::trace::{Call, EntryId, Event, EventKind, Write};
use miesc_syntax::Loc;

use crate::roles::{account_name, interface, place_name, variable_name};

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

pub(crate) fn asset_name(facts: &Facts, payment: &Payment) -> String {
    match payment.asset {
        Asset::Ether => "ether".to_owned(),
        Asset::Token(token) => account_name(facts, token),
    }
}

/// For one of [`changes`].
pub(crate) fn describe(facts: &Facts, event: &Event) -> (Impact, String) {
    match &event.kind {
        EventKind::Write(write) if moves_balance(facts, write) => {
            (Impact::Funds, format!("changes the balances in `{}`", variable_name(facts, write.place)))
        }
        EventKind::Write(write) => {
            let place = facts.terms.enclosing(write.place).find(|&place| !facts.terms.is_length(place));
            (Impact::Settings, format!("sets `{}`", place_name(facts, place.unwrap_or(write.place))))
        }
        EventKind::Call(call) => describe_call(facts, call),
        _ => (Impact::Code, "destroys the contract".to_owned()),
    }
}

fn describe_call(facts: &Facts, call: &Call) -> (Impact, String) {
    let is_chosen = |term| facts.terms.origin(term).contains(Origin::ARGUMENT);
    let target = || account_name(facts, call.target);
    match (call.kind, call.name.as_deref(), call.payment()) {
        (CallKind::Create, ..) => (Impact::Settings, "deploys a contract".to_owned()),
        (CallKind::Delegate, ..) => (
            if is_chosen(call.target) { Impact::Code } else { Impact::Settings },
            format!("runs the code of `{}`", target()),
        ),
        (_, Some("upgradeTo" | "upgradeToAndCall"), _) => (Impact::Code, format!("upgrades `{}`", target())),
        (_, None, _) if is_chosen(call.target) && call.data.is_some_and(is_chosen) => {
            (Impact::Funds, "makes any call".to_owned())
        }
        (_, _, Some(payment)) if facts.is_caller(payment.from) => {
            (Impact::Settings, format!("pays `{}` in", asset_name(facts, &payment)))
        }
        (_, _, Some(payment)) => {
            (Impact::Funds, format!("sends `{}` to `{}`", asset_name(facts, &payment), account_name(facts, payment.to)))
        }
        (_, Some(name), _) => {
            let impact = if matches!(name, "approve" | "mint" | "burn") { Impact::Funds } else { Impact::Settings };
            (impact, format!("calls `{}.{name}`", interface(facts, call)))
        }
        (_, None, None) => (Impact::Settings, format!("calls `{}`", target())),
    }
}
