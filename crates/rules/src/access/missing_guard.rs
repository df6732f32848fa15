use miesc_syntax::ast::Storage;

use super::funds::is_accounted_for;
use super::roles::{is_misnamed_constructor, is_role};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-guard",
    weakness: "missing-access-control",
    explanation: "Reports a function that lets anyone do what is elsewhere kept for an administrator or an owner.\n\n\
        It overwrites a setting that only the deployer or a role sets otherwise, flags any account, credits any \
        amount to a balance, or debits the balance of any account.\n\n\
        It lets pass changes that are paid for, signed, or limited to the caller's own records.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let open = || facts.writes_in(entry.id).filter(|(event, _)| facts.is_unguarded(event));
        if open().next().is_none() || facts.costs_caller(entry.id) || is_misnamed_constructor(facts, entry.id) {
            continue;
        }
        // Taking a role is the greater fault, and has its own rule.
        if open().any(|(event, write)| facts.usurps(event, write) && is_role(facts, write.place)) {
            continue;
        }
        let judged = open().find_map(|(event, write)| {
            Some((event, write, abuse(facts, event, write)?, guarded_sibling(facts, event, write)?))
        });
        if let Some((event, write, (action, severity), sibling)) = judged {
            let (function, place) = (facts.name(entry.id), facts.show(write.place));
            out.entry(facts, event, format!("anyone can call `{function}` to {action} `{place}`"))
                .if_open(facts, event, severity)
                .about(facts, write.place)
                .note(facts, event, "nothing checks who the caller is")
                .note(facts, sibling, format!("not everyone can make this change, in `{}`", facts.name(sibling.entry)));
        }
    }
}

fn abuse(facts: &Facts, event: &Event, write: &Write) -> Option<(&'static str, Severity)> {
    let terms = &facts.terms;
    // What is gone by the end of the transaction is no setting.
    let is_transient = terms.variable(write.place).is_some_and(|id| facts.model[id].ast.storage == Storage::Transient);
    if is_transient || matches!(terms[terms.root(write.place)], Term::Slot { transient: true, .. }) {
        return None;
    }
    let is_named = |term| matches!(terms[term], Term::Param(..));
    let account = terms.keys(write.place).find(|&key| terms.sort(key) == Sort::Address);
    let is_checked = |value| {
        facts
            .conditions(event.arm)
            .any(|it| terms.mentions(it, value) && facts.origin(it).intersects(Origin::STATE | Origin::RETURNED))
    };
    match (account, &terms[write.value]) {
        (None, _)
            if is_named(write.value)
                && terms.keys(write.place).next().is_none()
                && !is_checked(write.value)
                && !facts.is_vetted(write.value, event.arm) =>
        {
            let matters = facts
                .usage(terms.find(&Term::Load(write.place))?)
                .intersects(Usage::SENT | Usage::TESTED | Usage::STORED);
            matters.then_some(("overwrite", if terms.sort(write.place) == Sort::Address { High } else { Medium }))
        }
        (Some(account), Term::Const(_)) if is_named(account) && terms.keys(write.place).count() == 1 => {
            let is_free = facts
                .conditions(event.arm)
                .all(|it| !terms.mentions(it, account) || facts.origin(it) == Origin::ARGUMENT);
            let is_tested = facts
                .readers(write.place)
                .any(|(reader, _)| reader.entry != event.entry && facts.writes_in(reader.entry).next().is_some());
            let is_all_it_does =
                facts.writes_in(event.entry).count() == 1 && facts.calls_in(event.entry).next().is_none();
            (terms.sort(write.place) == Sort::Bool
                && is_free
                && is_tested
                && is_all_it_does
                && !is_role(facts, write.place))
            .then_some(("set", Medium))
        }
        (Some(account), &Term::Binary(Op::Sub, old, amount)) if old == write.old && is_named(amount) => {
            (is_named(account)
                && !facts.is_caller_at(account, event.arm)
                && !consults_approval(facts, event.entry, account))
            .then_some(("debit", High))
        }
        (Some(_), &Term::Binary(Op::Add, left, right)) => {
            let amount = [left, right]
                .into_iter()
                .find(|&side| is_named(side))
                .filter(|_| left == write.old || right == write.old)?;
            let is_spendable =
                facts.updaters(write.place).any(|(_, other)| terms.operands_of(Op::Sub, other.value).is_some());
            let is_moved = facts.writes_in(event.entry).any(|(_, other)| {
                terms.operands_of(Op::Sub, other.value).is_some_and(|(_, taken)| terms.mentions(taken, amount))
            });
            let is_own_grant =
                terms.keys(write.place).count() > 1 && terms.keys(write.place).any(|key| facts.is_caller(key));
            (is_spendable && !is_moved && !is_own_grant && !is_accounted_for(facts, event, amount))
                .then_some(("add any amount to", High))
        }
        _ => None,
    }
}

/// Whether the entry point looks at anything that is kept for both an account and the caller.
fn consults_approval(facts: &Facts, entry: EntryId, account: TermId) -> bool {
    let mut reads = facts.events_of(entry).iter().filter_map(Event::read);
    reads.any(|place| {
        facts.terms.keys(place).any(|key| key == account) && facts.terms.keys(place).any(|key| facts.is_caller(key))
    })
}

/// Another write to the cell which not everyone can make or, for a contract that it calls or pays, any such write.
fn guarded_sibling<'f>(facts: &'f Facts, event: &Event, write: &Write) -> Option<&'f Event> {
    let privileged = || {
        facts
            .writes()
            .map(|(other, _)| other)
            .find(|other| facts[other.entry].kind == EntryKind::External && facts.access(other) == Access::Role)
    };
    let is_guarded = |other: &Event| match facts[other.entry].kind {
        EntryKind::External => facts.access(other) >= Access::Holder || facts.latch(other).is_some(),
        EntryKind::Deployment => facts.terms.sort(write.place) == Sort::Bool || privileged().is_some(),
        EntryKind::Internal => false,
    };
    facts
        .writers(write.place)
        .map(|(other, _)| other)
        .filter(|other| other.entry != event.entry && is_guarded(other))
        .last()
        .or_else(|| privileged().filter(|_| is_dependency(facts, write.place)))
}

fn is_dependency(facts: &Facts, place: TermId) -> bool {
    let is_it = |account| facts.terms.loaded(account) == Some(place);
    facts.calls().any(|(_, call)| is_it(call.target) || call.payment().is_some_and(|payment| is_it(payment.to)))
}
