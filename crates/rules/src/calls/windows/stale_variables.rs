//! Variables that are written after an outside call.

use super::{CHECKED_AGAIN, Judged, LOCKED, OutsideCall, UP_TO_DATE, Window};
use crate::calls::outside::{Exposure, is_receiver_hook};
use crate::prelude::*;

/// A write after the call, and what the function made of its variable before.
struct LateWrite<'f> {
    write: &'f Write,
    read: Option<&'f Event>,
    /// A look at the contract's own balance that the written value is reckoned from.
    measured: Option<(&'f Event, Asset)>,
    /// What the function itself had stored there by the time of the call.
    held: Option<TermId>,
}

impl<'f> OutsideCall<'f> {
    pub(super) fn stale_variable(&self, update: &'f Event, write: &'f Write) -> Judged<'f> {
        let Self { facts, event, call, .. } = *self;
        let is_same = |place| facts.terms.earlier(place) == facts.terms.earlier(write.place);
        let held = call.storage.iter().rfind(|&&(place, _)| is_same(place)).map(|&(_, held)| held);
        if write.value == write.old || held.is_some_and(|held| !self.is_still_stale(held, write)) {
            return Err(UP_TO_DATE);
        }
        let reads_it = |step: &&Event| step.read().is_some_and(|place| facts.terms.overlap(place, write.place));
        let late = LateWrite {
            write,
            read: facts.before(event).rfind(reads_it),
            measured: self.measurement(write.value),
            held,
        };
        let severity = self.severity(&late).ok_or(UP_TO_DATE)?;
        if self.is_checked_again(update, write) {
            return Err(CHECKED_AGAIN);
        }
        let way_in = match (late.read, late.measured) {
            _ if let Some(other) = self.way_in_for_recipient(&late) => Some(other),
            (Some(_), _) | (_, Some(_)) if self.admits(event) => Some(event.entry),
            (None, Some((_, asset))) => self.way_to_deposit(asset),
            _ => self.other_way_in(write, late.read.is_some()),
        };
        let read = late.read.or(late.measured.map(|(look, _)| look));
        Ok(Window {
            state: format!("`{}`", facts.show(write.place)),
            update,
            read,
            way_in: way_in.ok_or(LOCKED)?,
            severity,
        })
    }

    /// `for (uint256 round = next[msg.sender]; round < last; round++) { next[msg.sender]++; prizes.mint(msg.sender); }`
    /// A call back takes the later rounds, and the outer loop then takes them again.
    pub(super) fn stale_cursor(&self) -> Option<Window<'f>> {
        let Self { facts, event, .. } = *self;
        let terms = &facts.terms;
        facts.loops_around(event).filter(|_| self.exposure >= Exposure::Relayed).find_map(|repeat| {
            let (counter, _) = terms.operands_of(Op::Lt, repeat.condition)?;
            let Term::Varying(_, start) = terms[*facts.alternatives(counter).first()?] else { return None };
            let cursor = terms.loaded(*facts.alternatives(start).first()?)?;
            let advances = |step: &&Event| step.write().is_some_and(|it| terms.earlier(it.place) == cursor);
            let update = facts.events[repeat.events.clone()].iter().find(advances).filter(|_| self.admits(event))?;
            let read = facts.before(event).find(|step| step.read() == Some(cursor));
            let state = format!("`{}` for the later rounds", facts.show(cursor));
            Some(Window { state, update, read, way_in: event.entry, severity: Medium })
        })
    }

    /// `_safeMint(ownerOf(old), id); _burn(old);` Whoever may call it, the recipient is a user, who can sell `old`.
    fn way_in_for_recipient(&self, late: &LateWrite) -> Option<EntryId> {
        let is_user = self.facts.origin(self.call.target).intersects(Origin::ARGUMENT | Origin::PLANTED);
        let is_exposed = self.exposure == Exposure::Trusted && is_receiver_hook(self.call) && is_user;
        (is_exposed && self.decides(late) && !self.facts.accumulates(late.write))
            .then(|| self.other_way_in(late.write, true))?
    }

    /// In `balance -= fee; pay(balance); balance = 0;` the first write is not the one that accounts for the payment.
    /// It is in `balance -= amount; pay(amount); balance += refund;`, and where a guard is taken and released.
    fn is_still_stale(&self, held: TermId, write: &Write) -> bool {
        let facts = self.facts;
        let Some(payment) = self.call.payment().filter(|payment| payment.from == TermId::THIS) else { return false };
        let settles_payment = match facts.change(write) {
            Some(change) => {
                change.taken.iter().any(|&taken| facts.terms.earlier(taken) == facts.terms.earlier(payment.amount))
            }
            None => {
                let is_debited =
                    facts.terms.operands_of(Op::Sub, held).is_some_and(|(_, taken)| taken == payment.amount);
                let is_sized_by_it = facts.sources(payment.amount).any(|it| facts.terms.overlap(it, write.place));
                write.value == TermId::ZERO && is_sized_by_it && !is_debited
            }
        };
        facts.terms.constant(held).is_none() && settles_payment
    }

    /// `require(balance >= amount)` after the call, on a value that is read anew.
    fn is_checked_again(&self, update: &Event, write: &Write) -> bool {
        let facts = self.facts;
        let mut between = facts.after(self.event).take_while(|step| step.id < update.id);
        let Some(read) = between.find(|step| step.read() == Some(write.place)) else { return false };
        // `balance.sub(amount)` only checks its own arithmetic, in a function that is handed the value.
        let is_arithmetic = facts.change(write).is_some();
        let counts = |step: &&Event| {
            if is_arithmetic { step.frame == read.frame } else { facts.in_library(read) || !facts.in_library(step) }
        };
        let mut conditions = between.filter(counts).filter_map(Event::condition);
        conditions.any(|it| facts.terms.mentions(it, write.old) || !is_arithmetic && facts.terms.constant(it).is_some())
    }

    /// Whether a value from before the call is computed from the variable.
    fn uses(&self, late: &LateWrite, value: TermId) -> bool {
        let terms = &self.facts.terms;
        late.read.is_some()
            && (self.facts.sources(value).any(|source| terms.overlap(source, late.write.place))
                || late.held.is_some_and(|held| terms.mentions(value, held)))
    }

    /// `require(!claimed[msg.sender])` before the call.
    fn decides(&self, late: &LateWrite) -> bool {
        self.facts.before(self.event).filter_map(Event::condition).any(|it| self.uses(late, it))
    }

    /// Whether the variable sizes or permits a payment by the contract.
    fn pays_out(&self, late: &LateWrite) -> bool {
        let mut payments = self.facts.payments_in(self.event.entry).filter(|(_, it)| it.from == TermId::THIS);
        payments.any(|(_, it)| self.uses(late, it.amount) || self.decides(late))
    }

    /// `uint next = count + 1; hook(); count = next;` undoes whatever the call back stored.
    fn overwrites(&self, late: &LateWrite) -> bool {
        self.uses(late, late.write.value)
            && !self.facts.after(self.event).any(|step| step.read() == Some(late.write.place))
    }

    /// `None` if a call back can gain nothing that is known.
    fn severity(&self, late: &LateWrite) -> Option<Severity> {
        let Self { facts, call, exposure, .. } = *self;
        let at_least = late.read.map(|_| Low);
        let is_token_transfer = call.payment().is_some_and(|payment| payment.asset != Asset::Ether);
        match exposure {
            Exposure::Trusted => {
                let matters = self.pays_out(late) || call.ether().is_none() && self.decides(late);
                let is_serious =
                    self.is_to_customer(late.write) && matters || self.way_in_for_recipient(late).is_some();
                if is_serious { Some(Medium) } else { at_least }
            }
            Exposure::TokenHook => self.severity_with_hook(late),
            _ if !is_token_transfer && self.pays_out(late) => Some(High),
            _ if late.measured.is_some() || self.pays_out(late) || self.decides(late) || self.overwrites(late) => {
                Some(Medium)
            }
            _ if call.args.iter().any(|&arg| self.uses(late, arg)) => Some(Medium),
            // Half of the books are written before the call, and a total only after it.
            _ if facts.accumulates(late.write) && call.payment().is_none() && !call.storage.is_empty() => Some(Medium),
            _ => at_least,
        }
    }

    /// What it would be if the token had hooks.
    fn severity_with_hook(&self, late: &LateWrite) -> Option<Severity> {
        let Self { facts, event, call, .. } = *self;
        // `require(total + amount <= CAP)`. What a maths library demands of its operands limits nobody.
        let is_capped = || {
            let demands = facts
                .before(event)
                .filter(|it| matches!(it.kind, EventKind::Condition(_, Test::Require)) && !facts.in_library(it));
            facts.terms.keys(late.write.place).next().is_none()
                && demands.filter_map(Event::condition).any(|it| self.uses(late, it))
        };
        let is_serious = match call.payment()? {
            Payment { from: TermId::THIS, amount, .. } => self.uses(late, amount),
            _ => late.measured.is_some() || is_capped(),
        };
        if is_serious { Some(Medium) } else { self.decides(late).then_some(Low) }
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
        let mut readers = self.facts.readers(write.place).map(|(reader, _)| reader);
        let is_way_in = |reader: &&Event| {
            reader.entry != self.event.entry && self.admits(reader) && self.acts_on(reader.entry, write.place, was_read)
        };
        readers.find(is_way_in).map(|reader| reader.entry)
    }

    fn acts_on(&self, entry: EntryId, place: TermId, was_read: bool) -> bool {
        let facts = self.facts;
        let depends = |term| facts.sources(term).any(|source| facts.may_alias(source, place));
        let conflicts = |other: &Write| {
            // A deposit that the late write wipes out harms only the attacker.
            let is_deposit = || {
                facts.change(other).is_some_and(|it| it.taken.is_empty())
                    && facts.origin(other.value).contains(Origin::VALUE)
            };
            if facts.may_alias(other.place, place) {
                was_read && !is_deposit()
            } else {
                !was_read && depends(other.value)
            }
        };
        let pays_by_it = |(step, payment): (&Event, Payment)| {
            depends(payment.amount)
                || payment.from == TermId::THIS && facts.bounds(step).limits(payment.amount).any(depends)
        };
        facts.writes_in(entry).any(|(_, other)| conflicts(other)) || facts.payments_in(entry).any(pays_by_it)
    }
}
