use std::cmp::Reverse;

use super::outside::{Exposure, exposure};
use super::windows::{Window, widest_window};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "reentrancy",
    weakness: "reentrancy",
    explanation: "Reports a call to an outsider's code while state that a call back would rely on is out of date.\n\n\
        The state is a variable that is written after the call, a token balance that prices something and moves after \
        it, or a record in another contract. The call may be a payment, a safe mint or transfer, or a token transfer \
        that runs a hook, made directly or by another of the project's contracts. The call back may enter any function. \
        It is Low when the callee is trusted, but Medium for one of many payees whom an administrator has let in.\n\n\
        It lets pass state whose every reader is shut out by what was written before the call: a lock of any make, or \
        a balance that is cleared first. It also lets pass state that is checked again after the call.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let exposed =
            facts.calls_in(entry.id).filter_map(|(event, call)| Some((event, call, exposure(facts, event, call)?)));
        let mut found: Vec<_> = exposed
            .filter_map(|(event, call, exposure)| {
                Some((event, call, exposure, widest_window(facts, event, call, exposure)?))
            })
            .collect();
        found.sort_by_key(|(_, _, exposure, window)| Reverse((window.severity, *exposure)));
        for (index, (event, call, exposure, window)) in found.iter().enumerate() {
            // Several calls before one late write are one bug.
            if !found[..index].iter().any(|(other, ..)| facts.compatible(other.arm, event.arm)) {
                report(facts, event, call, *exposure, window, out);
            }
        }
    }
}

fn report(facts: &Facts, event: &Event, call: &Call, exposure: Exposure, window: &Window, out: &mut Sink) {
    let (function, callee, state) = (facts.name(event.entry), facts.show(call.target), &window.state);
    let (action, intruder) = match (exposure, call.ether()) {
        (_, Some(_)) => (format!("sends ether to `{callee}`"), "the recipient"),
        (Exposure::TokenHook, _) => (format!("transfers `{callee}`"), "a hook of the token"),
        (Exposure::Relayed, _) => (format!("has `{callee}` call an outsider"), "they"),
        _ => (format!("calls `{callee}`"), "the callee"),
    };
    let way_in = facts.name(window.way_in);
    let message = format!(
        "`{function}` {action} before it updates {state}, so {intruder} can call `{way_in}` while that is out of date"
    );
    let report = out.call(facts, event, message);
    report.if_open(facts, event, window.severity).note(facts, window.update, format!("{state} is updated only here"));
    if exposure == Exposure::Trusted {
        report.severity(window.severity);
    }
    if let Some(write) = window.update.write() {
        report.about(facts, write.place);
    }
    if let Some(read) = window.read {
        report.note(facts, read, "this is read before the call");
    }
    if let Some(other) = facts[window.way_in].function.filter(|_| window.way_in != event.entry) {
        report.note_at(facts.model[other].header(), "nothing locks this function during the call");
    }
    if window.severity < High {
        report.doubt(0.6);
    }
}
