//! State that is out of date during an outside call, and the ways back in that would use it.

use std::cmp::Reverse;

use super::outside::{Exposure, asks_own_balance};
use crate::prelude::*;

pub(crate) struct Window<'f> {
    /// As a message names it.
    pub(crate) state: String,
    /// The step that brings the state up to date, too late.
    pub(crate) update: &'f Event,
    /// What the function had already relied on.
    pub(crate) read: Option<&'f Event>,
    pub(crate) way_in: EntryId,
    pub(crate) severity: Severity,
}

pub(crate) fn widest_window<'f>(
    facts: &'f Facts,
    event: &'f Event,
    call: &'f Call,
    exposure: Exposure,
) -> Option<Window<'f>> {
    let outside = OutsideCall { facts, event, call, exposure };
    let windows = [event].into_iter().chain(facts.after(event)).filter_map(|later| match &later.kind {
        EventKind::Write(write) => outside.stale_variable(later, write),
        EventKind::Condition(condition, Test::Require) => outside.stale_loan(later, *condition),
        EventKind::Call(other) if !other.read_only && exposure > Exposure::Trusted => {
            outside.stale_balance(later, other).or_else(|| outside.stale_record(later, other))
        }
        _ => None,
    });
    windows.min_by_key(|window| (Reverse(window.severity), window.way_in != event.entry))
}

struct OutsideCall<'f> {
    facts: &'f Facts<'f, 'f>,
    event: &'f Event,
    call: &'f Call,
    exposure: Exposure,
}

impl<'f> OutsideCall<'f> {
    /// Whether a call back can take this step.
    fn admits(&self, step: &Event) -> bool {
        let Self { facts, event, call, .. } = *self;
        let may_call = facts.is_open(step) || self.exposure == Exposure::Trusted && step.entry == event.entry;
        may_call && !facts.shuts_out(call, step.arm) && !facts.is_detected(event, call, step.entry)
    }

    fn stale_variable(&self, update: &'f Event, write: &Write) -> Option<Window<'f>> {
        let Self { facts, event, call, .. } = *self;
        let is_same = |place| facts.terms.earlier(place) == facts.terms.earlier(write.place);
        if write.value == write.old || call.storage.iter().any(|&(written, _)| is_same(written)) {
            return None;
        }
        let reads_it = |step: &&Event| step.read().is_some_and(|place| facts.terms.overlap(place, write.place));
        let (read, measured) = (facts.before(event).rfind(reads_it), self.measurement(write));
        let severity = self
            .severity(write, read.is_some(), measured.is_some())
            .filter(|_| !self.is_checked_again(update, write))?;
        let way_in = match (read, measured.and_then(Event::call)) {
            (Some(_), _) | (_, Some(_)) if self.admits(event) => event.entry,
            (None, Some(look)) => self.way_to_deposit(look.target)?,
            _ => self.other_way_in(write, read.is_some())?,
        };
        let read = read.or(measured);
        Some(Window { state: format!("`{}`", facts.show(write.place)), update, read, way_in, severity })
    }

    /// A look at the contract's own balance, before the call, that is reckoned with after it.
    fn measurement(&self, write: &Write) -> Option<&'f Event> {
        let Self { facts, event, .. } = *self;
        let is_reckoned_late = |balance| {
            let mut operations = facts.after(event).filter_map(Event::arithmetic);
            operations
                .any(|it| matches!(it.op, Op::Sub | Op::Div) && facts.terms.ingredients(it.right).contains(&balance))
        };
        let mut looks = facts.answers_in(write.value);
        looks
            .find(|(look, asked)| look.id < event.id && asks_own_balance(asked) && is_reckoned_late(asked.returned))
            .map(|(look, _)| look)
    }

    fn is_checked_again(&self, update: &Event, write: &Write) -> bool {
        let facts = self.facts;
        let mut between = facts.after(self.event).take_while(|step| step.id < update.id);
        let Some(read) = between.find(|step| step.read() == Some(write.place)) else { return false };
        // A library that is handed only the value checks its own arithmetic.
        let mut conditions =
            between.filter(|step| facts.in_library(read) || !facts.in_library(step)).filter_map(Event::condition);
        !matches!(facts.terms[write.value], Term::Binary(Op::Add | Op::Sub, ..))
            && conditions.any(|it| facts.terms.mentions(it, write.old) || facts.terms.constant(it).is_some())
    }

    fn severity(&self, write: &Write, was_read: bool, was_measured: bool) -> Option<Severity> {
        let Self { facts, event, call, exposure } = *self;
        let uses_it = |term| was_read && facts.sources(term).any(|source| facts.terms.overlap(source, write.place));
        let gates = || facts.before(event).filter_map(Event::condition).any(uses_it);
        // What a maths library demands of its operands limits nobody.
        let is_own_demand =
            |step: &&Event| matches!(step.kind, EventKind::Condition(_, Test::Require)) && !facts.in_library(step);
        let caps = || facts.before(event).filter(is_own_demand).filter_map(Event::condition).any(uses_it);
        let pays_out =
            || facts.payments_in(event.entry).any(|(_, it)| it.from == TermId::THIS && (uses_it(it.amount) || gates()));
        // What is computed before the call and stored after it undoes whatever the call back stored.
        let overwrites = || uses_it(write.value) && !facts.after(event).any(|later| later.read() == Some(write.place));
        let payment = call.payment().filter(|payment| payment.asset != Asset::Ether);
        match exposure {
            Exposure::Trusted if self.is_to_customer(write) && (pays_out() || call.ether().is_none() && gates()) => {
                Some(Medium)
            }
            Exposure::Trusted => was_read.then_some(Low),
            Exposure::TokenHook => match payment? {
                Payment { from: TermId::THIS, amount, .. } if uses_it(amount) => Some(Medium),
                Payment { from: TermId::THIS, .. } => gates().then_some(Low),
                _ if was_measured => Some(Medium),
                _ => {
                    gates().then(|| if facts.terms.keys(write.place).next().is_none() && caps() { Medium } else { Low })
                }
            },
            _ if payment.is_none() && pays_out() => Some(High),
            _ if was_measured || pays_out() || gates() || overwrites() || call.args.iter().any(|&arg| uses_it(arg)) => {
                Some(Medium)
            }
            _ if facts.accumulates(write) && call.payment().is_none() && !call.storage.is_empty() => Some(Medium),
            _ => was_read.then_some(Low),
        }
    }

    /// Ether or a token goes to one of many payees. An administrator has let them in, but only to take their own part.
    fn is_to_customer(&self, write: &Write) -> bool {
        let Self { facts, event, call, .. } = *self;
        let keys = || facts.terms.keys(write.place);
        let is_in_record = |payee| facts.terms.keys(payee).any(|key| keys().any(|other| other == key));
        let is_office = facts.guard(event.arm).cell.is_some_and(|cell| facts.terms.keys(cell).next().is_none());
        let is_own_account = facts.is_caller(call.target) && keys().any(|key| key == call.target) && !is_office;
        is_own_account || facts.is_open(event) && facts.terms.loaded(call.target).is_some_and(is_in_record)
    }

    /// Another entry point, open during the call, that acts on a place.
    fn other_way_in(&self, write: &Write, was_read: bool) -> Option<EntryId> {
        let facts = self.facts;
        let depends = |term| facts.sources(term).any(|source| facts.may_alias(source, write.place));
        let conflicts = |other: &Write| {
            // A deposit that the late write wipes out harms only the intruder.
            let is_deposit = facts.terms.operands_of(Op::Add, other.value).is_some()
                && facts.origin(other.value).contains(Origin::VALUE);
            if facts.may_alias(other.place, write.place) {
                was_read && !is_deposit
            } else {
                !was_read && depends(other.value)
            }
        };
        let acts_on_it = |entry| {
            facts.writes_in(entry).any(|(_, other)| conflicts(other))
                || facts.payments_in(entry).any(|(step, it)| {
                    let is_capped = || it.from == TermId::THIS && facts.bounds(step).limits(it.amount).any(depends);
                    depends(it.amount) || is_capped()
                })
        };
        let mut readers =
            facts.readers(write.place).map(|(reader, _)| reader).filter(|reader| reader.entry != self.event.entry);
        readers.find(|reader| self.admits(reader) && acts_on_it(reader.entry)).map(|reader| reader.entry)
    }

    /// An entry point, open during the call, that takes a token in and credits the caller for it.
    fn way_to_deposit(&self, token: TermId) -> Option<EntryId> {
        let facts = self.facts;
        let deposits = |(step, payment): &(&Event, Payment)| {
            let credits = || facts.writes_in(step.entry).any(|(_, write)| facts.accumulates(write));
            payment.asset == Asset::Token(token) && payment.to == TermId::THIS && self.admits(step) && credits()
        };
        facts.payments().find(deposits).map(|(step, _)| step.entry)
    }

    /// A loan counts as repaid if the balance is back, however the tokens came in.
    fn stale_loan(&self, update: &'f Event, condition: TermId) -> Option<Window<'f>> {
        let Self { facts, event, call, exposure } = *self;
        let lent =
            |step: &Event| step.call()?.payment().filter(|payment| payment.from == TermId::THIS).map(|it| it.asset);
        let is_callback = exposure == Exposure::Outsider && call.payment().is_none();
        let mut looks =
            facts.answers_in(condition).filter(|(look, asked)| look.id > event.id && asks_own_balance(asked));
        let (_, look) = looks.find(|(_, asked)| {
            is_callback && facts.before(event).any(|it| lent(it) == Some(Asset::Token(asked.target)))
        })?;
        let state = format!("its record of the loan of `{}`", facts.show(look.target));
        Some(Window { state, update, read: None, way_in: self.way_to_deposit(look.target)?, severity: High })
    }

    /// The books are already changed, the tokens have yet to move, and some function divides the one by the other.
    fn stale_balance(&self, update: &'f Event, transfer: &Call) -> Option<Window<'f>> {
        let Self { facts, event, call, .. } = *self;
        let Payment { asset: Asset::Token(token), from, to, .. } = transfer.payment()? else { return None };
        // A token calls its sender before it moves, and its recipient after.
        let moves_late =
            if update.id == event.id { to == TermId::THIS } else { from == TermId::THIS || to == TermId::THIS };
        let is_booked = |step: &Event| step.call().is_some_and(|other| !other.read_only && other.payment().is_none());
        let has_booked = call.storage.iter().any(|&(_, value)| facts.terms.constant(value).is_none())
            || self.exposure == Exposure::Relayed
            || facts.before(event).any(is_booked);
        let prices = |step: &&Event| {
            let by_balance =
                |term| facts.answers_in(term).any(|(_, look)| asks_own_balance(look) && look.target == token);
            let acts = || facts.after(step).any(Event::acts);
            step.arithmetic()
                .is_some_and(|it| it.op == Op::Div && facts.terms.constant(it.right).is_none() && by_balance(it.result))
                && self.admits(step)
                && acts()
        };
        let price = facts.events.iter().filter(|_| moves_late && has_booked).find(prices)?;
        let state = format!("its balance of `{}`", facts.show(token));
        Some(Window { state, update, read: None, way_in: price.entry, severity: Medium })
    }

    /// Another contract is asked before the call, and changed after it according to its answer.
    fn stale_record(&self, update: &'f Event, change: &Call) -> Option<Window<'f>> {
        let Self { facts, event, call, exposure } = *self;
        let is_old_answer = |(look, asked): &(&Event, &Call)| {
            look.id < event.id && asked.read_only && asked.target == change.target && !asks_own_balance(asked)
        };
        let is_elsewhere = change.target != call.target && change.payment().is_none() && exposure > Exposure::TokenHook;
        let (read, _) =
            change.args.iter().filter(|_| is_elsewhere).flat_map(|&arg| facts.answers_in(arg)).find(is_old_answer)?;
        let state = format!("`{}`", facts.show(change.target));
        self.admits(event).then_some(Window { state, update, read: Some(read), way_in: event.entry, severity: Medium })
    }
}
