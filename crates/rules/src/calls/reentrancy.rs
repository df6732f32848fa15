use super::outside::{Exposure, asks_own_balance, exposure};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "reentrancy",
    weakness: "reentrancy",
    explanation: "Reports a call to an outsider's code while state that the call back would rely on is out of date.\n\n\
        The state is read before the call and written after it, or is a balance that is measured across the call. The \
        call may be a payment, a safe mint or transfer, or a token transfer that runs a hook, and the call back may \
        enter any function.\n\n\
        It lets pass calls that cannot run an outsider's code, and state whose every reader is shut out by what was \
        written before the call: a lock of any make, or a balance that is cleared first.",
    confidence: 0.75,
    query: Query::Behaviour(check),
};

/// State that is out of date during a call, and a way back in that uses it.
struct Window<'f> {
    write: &'f Event,
    place: TermId,
    /// What the function had already relied on.
    read: Option<&'f Event>,
    way_in: EntryId,
    severity: Severity,
}

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        let mut found: Vec<_> = facts
            .calls_in(entry.id)
            .filter_map(|(event, call)| Some((event, call, window(facts, event, call, exposure(facts, event, call)?)?)))
            .collect();
        found.sort_by_key(|(_, _, window)| std::cmp::Reverse(window.severity));
        for (index, (event, call, window)) in found.iter().enumerate() {
            // Several calls before one late write are one bug.
            if !found[..index].iter().any(|(other, ..)| facts.compatible(other.arm, event.arm)) {
                report(facts, event, call, window, out);
            }
        }
    }
}

fn window<'f>(facts: &'f Facts, event: &'f Event, call: &Call, exposure: Exposure) -> Option<Window<'f>> {
    let is_settled = |place| call.storage.iter().any(|&(written, _)| written == place);
    let late_writes = facts.after(event).filter_map(|later| Some((later, later.write()?)));
    let windows = late_writes.filter(|(_, write)| !is_settled(write.place) && write.value != write.old).filter_map(
        |(later, write)| {
            let read = facts
                .before(event)
                .rfind(|earlier| earlier.read().is_some_and(|place| facts.terms.overlap(place, write.place)));
            let measured = measurement(facts, event, write);
            let severity = severity(facts, event, call, exposure, write, read.is_some(), measured.is_some())?;
            let way_in = way_in(facts, event, call, write, read.or(measured).is_some())?;
            Some(Window { write: later, place: write.place, read: read.or(measured), way_in, severity })
        },
    );
    windows.min_by_key(|window| (std::cmp::Reverse(window.severity), window.way_in != event.entry))
}

/// The look at the contract's own token balance, before a call, that a write after it depends on.
fn measurement<'f>(facts: &'f Facts, call: &Event, write: &Write) -> Option<&'f Event> {
    let looks = facts.answers_in(write.value).filter(|(look, asked)| look.id < call.id && asks_own_balance(asked));
    looks.map(|(look, _)| look).next()
}

fn severity(
    facts: &Facts,
    event: &Event,
    call: &Call,
    exposure: Exposure,
    write: &Write,
    was_read: bool,
    was_measured: bool,
) -> Option<Severity> {
    let uses_place = |term| facts.sources(term).any(|source| facts.terms.overlap(source, write.place));
    let gates = || facts.before(event).filter_map(Event::condition).any(uses_place);
    let is_paid_from = |payment: Payment| payment.from == TermId::THIS && (uses_place(payment.amount) || gates());
    let pays_out = || was_read && facts.payments_in(event.entry).any(|(_, payment)| is_paid_from(payment));
    // What is computed before the call and stored after it undoes whatever the call back stored.
    let overwrites =
        || was_read && uses_place(write.value) && !facts.after(event).any(|later| later.read() == Some(write.place));
    match exposure {
        Exposure::Outsider if pays_out() && (call.ether().is_some() || call.payment().is_none()) => Some(High),
        Exposure::Outsider
            if was_measured
                || was_read
                    && (pays_out() || gates() || overwrites() || call.args.iter().any(|&arg| uses_place(arg))) =>
        {
            Some(Medium)
        }
        Exposure::Outsider if facts.accumulates(write) && call.payment().is_none() && !call.storage.is_empty() => {
            Some(Medium)
        }
        Exposure::Outsider => was_read.then_some(Low),
        Exposure::TokenHook if was_measured && call.payment().is_some_and(|payment| payment.to == TermId::THIS) => {
            Some(Medium)
        }
        Exposure::TokenHook
            if was_read
                && call.payment().is_some_and(|payment| payment.from == TermId::THIS && uses_place(payment.amount)) =>
        {
            Some(Medium)
        }
        Exposure::TokenHook => (was_read && gates()).then_some(Low),
    }
}

/// An entry point, open during the call, that acts on the place. The function itself comes first.
fn way_in(facts: &Facts, event: &Event, call: &Call, write: &Write, was_read: bool) -> Option<EntryId> {
    let is_usable = |step: &Event| {
        facts.is_open(step) && !facts.shuts_out(call, step.arm) && !facts.is_detected(event, call, step.entry)
    };
    if was_read && is_usable(event) {
        return Some(event.entry);
    }
    let acts_on_it = |reader: &Event| {
        let depends = |term| facts.sources(term).any(|source| facts.may_alias(source, write.place));
        let stores_it = |(_, other): (_, &Write)| {
            if was_read {
                facts.may_alias(other.place, write.place)
            } else {
                depends(other.value) && !facts.may_alias(other.place, write.place)
            }
        };
        facts.writes_in(reader.entry).any(stores_it)
            || facts.payments_in(reader.entry).any(|(_, payment)| depends(payment.amount))
    };
    let mut readers = facts.readers(write.place).map(|(reader, _)| reader).filter(|reader| reader.entry != event.entry);
    readers.find(|reader| is_usable(reader) && acts_on_it(reader)).map(|reader| reader.entry)
}

fn report(facts: &Facts, event: &Event, call: &Call, window: &Window, out: &mut Sink) {
    let (function, place, callee) = (facts.name(event.entry), facts.show(window.place), facts.show(call.target));
    let (action, intruder) = match call.payment() {
        Some(Payment { asset: Asset::Ether, .. }) => (format!("sends ether to `{callee}`"), "the recipient"),
        Some(_) if !facts.is_outsider(call.target, event) => (format!("transfers `{callee}`"), "a hook of the token"),
        _ => (format!("calls `{callee}`"), "the callee"),
    };
    let way_in = facts.name(window.way_in);
    let message = format!(
        "`{function}` {action} before it updates `{place}`, so {intruder} can call `{way_in}` while that is out of date"
    );
    let report = out.call(facts, event, message).about(facts, window.place);
    report.if_open(facts, event, window.severity).note(facts, window.write, format!("`{place}` is updated only here"));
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
