use std::cmp::Reverse;

use super::outside::{Exposure, exposure, is_receiver_hook};
use super::windows::{Window, widest_window};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "reentrancy",
    weakness: "reentrancy",
    explanation: "Reports a call to an outsider's code while state that a call back would rely on is out of date.\n\n\
        The state is a variable that is written after the call, a balance that is measured across the call or moves \
        after it, a record in another contract, or the place where a loop starts. The call may be a payment, a safe mint or transfer, a token transfer \
        or a new contract's constructor, made directly or by another of the project's contracts. The call back may \
        enter any function.\n\n\
        It is Low when the callee is trusted, but Medium for one of many payees whom an administrator has let in, \
        and for the recipient of a safe mint. If it \
        needs a token with hooks, it is Medium only if outsiders can bring that token.\n\n\
        It is not reported if a reentrancy guard, or a balance that is cleared before the call, blocks every function \
        that reads the stale value. Nor is it if the value is checked again after the call.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

const NO_HOOKS: Exception =
    Exception::assumed("no-hooks", "the token, which outsiders do not choose, has no hooks that call its holders");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let mut found = Vec::new();
        for (event, call) in facts.calls_in(entry.id) {
            let Some(exposure) = exposure(facts, event, call) else { continue };
            match widest_window(facts, event, call, exposure) {
                Ok(window) => found.push((event, call, exposure, window)),
                Err(exception) => out.let_pass(facts, event, exception),
            }
        }
        found.sort_by_key(|(_, _, exposure, window)| {
            let needs_hook = *exposure == Exposure::TokenHook;
            Reverse((if needs_hook { Low } else { window.severity }, window.severity, *exposure))
        });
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
    } else if is_receiver_hook(call) && !facts.is_open(event) && window.way_in != event.entry {
        // A role makes the call, but the recipient is a user, and so is whoever may take the way in.
        report.severity(window.severity.min(Medium));
    }
    if exposure == Exposure::TokenHook && !facts.may_come_from_outsider(call.target) {
        report.lowered_by(Some(NO_HOOKS));
    }
    if let Some(release) = facts.releaser(event, call) {
        report.note(facts, release, "anyone can release the reentrancy guard here");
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
