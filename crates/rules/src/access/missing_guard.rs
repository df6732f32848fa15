use super::abuses::abuse;
use super::roles::{is_misnamed_constructor, is_role};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-guard",
    weakness: "missing-access-control",
    explanation: "Reports a function that lets anyone do what is elsewhere kept for an administrator or an owner.\n\n\
        It changes a setting that only the deployer or a role sets otherwise, or a record that only its owner does; \
        flags any account; credits any amount to a balance; or debits the balance of any account.\n\n\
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
