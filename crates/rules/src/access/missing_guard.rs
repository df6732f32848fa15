use super::abuses::{Abuse, abuse, kept_for_owner};
use super::exceptions::{PAID_FOR, guarded};
use super::powers::{Power, is_misnamed_constructor, is_role, power_gained};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-guard",
    weakness: "missing-access-control",
    explanation: "Reports a function that lets anyone do what is elsewhere kept for an administrator or an owner.\n\n\
        It changes a setting of a contract that has an administrator, the account that the contract pays, \
        or a record that only its owner does; flags any account; credits any amount to a balance; or debits the \
        balance of any account.\n\n\
        It lets pass changes that are paid for, signed, or limited to the caller's own records.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const WORSE_FAULT: Exception =
    Exception::proved("worse-fault", "it gives away a role or the contract's code, which another rule reports");

fn check(facts: &Facts, out: &mut Sink) {
    for (entry, _) in facts.entry_points() {
        let Some((first, _)) = facts.writes_in(entry.id).min_by_key(|(event, _)| facts.guard(event.arm).proved) else {
            continue;
        };
        let is_open = open_writes(facts, entry.id).next().is_some();
        let exception = if is_open { exception_of(facts, entry.id) } else { guarded(facts, first) };
        if !out.lets_pass(facts, first, exception) {
            report(facts, entry.id, out);
        }
    }
}

fn open_writes<'f>(facts: &'f Facts, entry: EntryId) -> impl Iterator<Item = (&'f Event, &'f Write)> {
    facts.writes_in(entry).filter(|(event, _)| facts.may_be_unguarded(event))
}

fn exception_of(facts: &Facts, entry: EntryId) -> Option<Exception> {
    if facts.is_paid(entry) {
        Some(PAID_FOR)
    } else {
        (is_misnamed_constructor(facts, entry)
            || open_writes(facts, entry).any(|(event, write)| gives_control(facts, event, write)))
        .then_some(WORSE_FAULT)
    }
}

fn gives_control(facts: &Facts, event: &Event, write: &Write) -> bool {
    let gives_power = || power_gained(facts, event, write).is_some_and(|(power, _)| power > Power::Configure);
    let runs_it =
        |(_, call): (_, &Call)| call.kind == CallKind::Delegate && facts.terms.loaded(call.target) == Some(write.place);
    facts.usurps(event, write) && is_role(facts, write.place)
        || facts.is_free_claim(event, write) && (gives_power() || facts.calls().any(runs_it))
}

fn report(facts: &Facts, entry: EntryId, out: &mut Sink) {
    for (event, write) in open_writes(facts, entry) {
        let Some(Abuse { action, severity, assumption }) = abuse(facts, event, write) else { continue };
        let Some((sign, note)) = sign_of_privilege(facts, event, write) else { continue };
        let (function, place) = (facts.name(entry), facts.show(write.place));
        out.entry(facts, event, format!("anyone can call `{function}` to {action} `{place}`"))
            .if_unguarded(facts, event, severity)
            .assuming(facts, assumption.or_else(|| facts.outside_charge(entry)))
            .about(facts, write.place)
            .note(facts, event, "nothing checks who the caller is")
            .note(facts, sign, format!("{note}, in `{}`", facts.name(sign.entry)));
        return;
    }
}

/// A step which shows that a write was not meant for everyone, and what it shows.
fn sign_of_privilege<'f>(facts: &'f Facts, event: &Event, write: &Write) -> Option<(&'f Event, &'static str)> {
    let passes_on = |(step, payment): &(&Event, Payment)| {
        step.entry != event.entry
            && facts.terms.loaded(payment.to) == Some(write.place)
            && facts.terms.keys(write.place).next().is_none()
    };
    let guarded = guarded_sibling(facts, event, write).or_else(|| kept_for_owner(facts, write.place));
    let paid = || facts.payments().find(passes_on).map(|(step, _)| (step, "this account is paid"));
    let is_only_writer = || facts.writers(write.place).all(|(other, _)| other.entry == event.entry);
    let administered = || administration(facts).filter(|_| is_only_writer());
    guarded
        .map(|step| (step, "not everyone can make this change"))
        .or_else(paid)
        .or_else(|| payout_to_another(facts, event, write).map(|step| (step, "someone else is paid for it")))
        .or_else(|| administered().map(|step| (step, "other changes take a role")))
}

/// `balances[from] -= amount; payable(msg.sender).transfer(amount);`
fn payout_to_another<'f>(facts: &'f Facts, event: &Event, write: &Write) -> Option<&'f Event> {
    let debited: Vec<_> = facts.change(write)?.taken.iter().flat_map(|&amount| facts.inputs_of(amount)).collect();
    let is_to_another = |(_, payment): &(&Event, Payment)| {
        payment.from == TermId::THIS
            && facts.involves(payment.amount, &debited)
            && facts.may_be_outsider(payment.to, event)
            && facts.terms.keys(write.place).all(|key| key != payment.to && Asset::Token(key) != payment.asset)
    };
    facts.payments_in(event.entry).find(is_to_another).map(|(step, _)| step)
}

/// Any write that only a role can make.
fn administration<'f>(facts: &'f Facts) -> Option<&'f Event> {
    let mut writes = facts.writes().map(|(event, _)| event);
    writes.find(|event| facts[event.entry].kind == EntryKind::External && facts.access(event) == Access::Role)
}

/// Another write to the cell which not everyone can make or, for a contract that it calls or pays, any such write.
fn guarded_sibling<'f>(facts: &'f Facts, event: &Event, write: &Write) -> Option<&'f Event> {
    let is_guarded = |other: &Event| match facts[other.entry].kind {
        EntryKind::External => facts.access(other) >= Access::Holder || facts.latch(other).is_some(),
        EntryKind::Deployment => facts.terms.sort(write.place) == Sort::Bool || administration(facts).is_some(),
        EntryKind::Internal => false,
    };
    facts
        .writers(write.place)
        .map(|(other, _)| other)
        .filter(|other| other.entry != event.entry && is_guarded(other))
        .last()
        .or_else(|| administration(facts).filter(|_| is_dependency(facts, write.place)))
}

fn is_dependency(facts: &Facts, place: TermId) -> bool {
    let is_it = |account| facts.terms.loaded(account) == Some(place);
    facts.calls().any(|(_, call)| is_it(call.target) || call.payment().is_some_and(|payment| is_it(payment.to)))
}
