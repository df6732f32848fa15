//! What harm a write does if anyone can make it.
//!
//! State is of three kinds, and each has its own abuses:
//!
//! - A *balance* is kept for an account, and is added to and taken from. The caller credits an amount that they
//!   choose and have no entitlement to, or debits an account that has not allowed them to.
//! - A *setting* is read by other functions, and is overwritten. The caller chooses its value.
//! - A *record* has an id and an owner. The caller changes it, or makes themselves its owner.

use miesc_sema::facts::{Assumption, Comparison, Entitlement};

use super::powers::is_role;
use crate::prelude::*;

pub(super) struct Abuse {
    /// What the caller gets to do, as a verb for a message.
    pub(super) action: &'static str,
    pub(super) severity: Severity,
    pub(super) assumption: Option<Assumption>,
}

pub(super) fn abuse(facts: &Facts, event: &Event, write: &Write) -> Option<Abuse> {
    let open = OpenWrite { facts, event, write };
    let abuse = |action, severity| Some(Abuse { action, severity, assumption: None });
    if facts.is_transient(write.place) {
        None
    } else if open.debits_anyone() || open.debits_owner_of_record() {
        abuse("debit", High)
    } else if let Some(assumption) = free_credit(facts, event, write) {
        Some(Abuse { action: "add any amount to", severity: High, assumption })
    } else if open.overwrites_setting() {
        abuse("overwrite", if facts.terms.sort(write.place) == Sort::Address { High } else { Medium })
    } else if open.flips_switch() || open.flags_anyone() {
        abuse("set", Medium)
    } else if open.seizes_record() {
        abuse("take over", High)
    } else if open.changes_anothers_record() {
        abuse("change another's", Medium)
    } else {
        None
    }
}

/// `balances[to] += amount`, with an amount that the caller chooses and is not proved to be entitled to. Gives what
/// is assumed to entitle them, if anything.
pub(super) fn free_credit(facts: &Facts, event: &Event, write: &Write) -> Option<Option<Assumption>> {
    let amount = facts.change(write)?.added.into_iter().find(|&amount| facts.is_chosen(amount))?;
    let accounts: Vec<_> =
        facts.terms.keys(write.place).filter(|&key| facts.terms.sort(key) == Sort::Address).collect();
    // `allowance[msg.sender][spender] += amount` gives away only what is the caller's.
    let is_own_grant = accounts.len() > 1 && accounts.iter().any(|&key| facts.is_caller(key));
    let is_spendable = || facts.updaters(write.place).any(|(_, other)| !taken(facts, other).is_empty());
    // If the debit of a transfer can wrap, that is an overflow, which has its own rule.
    let inputs = facts.inputs_of(amount);
    let is_moved = || {
        let mut others =
            facts.writes_in(event.entry).filter(|(_, other)| facts.terms.keys(other.place).next().is_some());
        others.any(|(_, other)| taken(facts, other).iter().any(|&it| facts.involves(it, &inputs)))
    };
    if accounts.is_empty() || is_own_grant || !is_spendable() || is_moved() {
        return None;
    }
    match facts.entitlement(event, amount) {
        None => Some(None),
        Some(entitlement) => Entitlement::assumption(entitlement).map(Some),
    }
}

fn taken(facts: &Facts, write: &Write) -> Vec<TermId> {
    facts.change(write).map(|change| change.taken.to_vec()).unwrap_or_default()
}

/// A change that only the account in this place of a record can make.
pub(super) fn kept_for_owner<'f>(facts: &'f Facts, place: TermId) -> Option<&'f Event> {
    facts.events.iter().find(|step| step.acts() && facts.guard(step.arm).is(Access::Holder, facts.cell(place)))
}

struct OpenWrite<'f> {
    facts: &'f Facts<'f, 'f>,
    event: &'f Event,
    write: &'f Write,
}

impl OpenWrite<'_> {
    /// Whether the caller chooses a value, and nothing but their arguments goes into it.
    fn is_named(&self, term: TermId) -> bool {
        self.facts.is_chosen(term)
            && (self.facts.terms.origin(term) - Origin::BY_ARGUMENT - Origin::SENDER) == Origin::ARGUMENT
    }

    fn keys(&self) -> impl Iterator<Item = TermId> {
        self.facts.terms.keys(self.write.place)
    }

    fn account(&self) -> Option<TermId> {
        self.keys().find(|&key| self.facts.terms.sort(key) == Sort::Address)
    }

    fn has_id(&self) -> bool {
        self.keys().count() == 1 && self.account().is_none() && self.keys().all(|key| self.is_named(key))
    }

    /// The same cell's writers in other entry points.
    fn siblings(&self) -> impl Iterator<Item = &Event> {
        let others = self.facts.updaters(self.write.place).map(|(other, _)| other);
        others.filter(|other| other.entry != self.event.entry && self.facts.latch(other).is_none())
    }

    fn is_kept_for_a_role(&self) -> bool {
        self.siblings().next().is_some() && self.siblings().all(|other| self.facts.access(other) == Access::Role)
    }

    fn is_all_it_does(&self) -> bool {
        let Self { facts, event, .. } = *self;
        let is_inert = |step: &Event| step.call().is_some_and(|call| facts.is_inert(call));
        effects::changes(facts, event.entry).all(|step| step.id == event.id || is_inert(step))
    }

    /// `fee = newFee;`
    fn overwrites_setting(&self) -> bool {
        let Self { facts, event, write } = *self;
        let is_setting =
            self.keys().next().is_none() || self.keys().all(|key| self.is_named(key)) && self.is_kept_for_a_role();
        self.is_named(write.value)
            && is_setting
            && !self.is_contested()
            && !facts.is_vetted(write.value, event.arm)
            && self.is_relied_on()
    }

    /// `require(score > highScore)`: the value has to beat or match something that changes with use. A test that it
    /// is new, or below a cap, leaves the caller free.
    fn is_contested(&self) -> bool {
        let Self { facts, event, write } = *self;
        let inputs = facts.inputs_of(write.value);
        let changes_with_use = |other| {
            facts.origin(other).intersects(Origin::RETURNED | Origin::BY_SENDER)
                || facts.sources(other).any(|place| facts.updaters(place).any(|(step, _)| facts.is_open(step)))
        };
        let mut atoms = facts.conditions(event.arm).flat_map(|condition| facts.terms.atoms(condition, true));
        atoms.any(|(atom, holds)| match facts.comparison_in(atom, holds) {
            Some(Comparison::Different(..)) | None => false,
            Some(comparison) => comparison
                .other_side(|side| {
                    facts.involves(side, &inputs) || facts.sources(side).any(|it| facts.terms.mentions(it, write.value))
                })
                .is_some_and(changes_with_use),
        })
    }

    /// Whether another function decides, pays or stores something by the variable.
    fn is_relied_on(&self) -> bool {
        let facts = self.facts;
        let is_used = |read| {
            let usage = facts.terms.find(&Term::Load(read)).map(|value| facts.usage(value));
            usage.is_some_and(|usage| usage.intersects(Usage::SENT | Usage::TESTED | Usage::STORED))
        };
        facts.readers(self.write.place).any(|(reader, read)| reader.entry != self.event.entry && is_used(read))
    }

    /// An open `unpause` beside a guarded `pause`.
    fn flips_switch(&self) -> bool {
        let Self { facts, event, write } = *self;
        // A switch that follows a count, as `if (raised >= goal) isFunded = true` does, is anyone's to flip.
        let is_count = |place| facts.updaters(place).any(|(step, _)| step.entry != event.entry && facts.is_open(step));
        let follows_use = facts.conditions(event.arm).any(|it| facts.sources(it).any(is_count));
        let is_switch = facts.terms.sort(write.place) == Sort::Bool && self.keys().next().is_none();
        is_switch && !follows_use && !facts.is_due(event) && self.is_all_it_does() && self.is_kept_for_a_role()
    }

    /// `isBanned[account] = true;`
    fn flags_anyone(&self) -> bool {
        let Self { facts, event, write } = *self;
        let Some(account) = self.account().filter(|&it| self.is_named(it) && self.keys().count() == 1) else {
            return false;
        };
        // `require(account != address(0))` and `require(!isBanned[account])` leave the caller free.
        let is_free = |condition| {
            !facts.terms.mentions(condition, account)
                || !facts.origin(condition).intersects(Origin::RETURNED | Origin::SENDER)
                    && facts.sources(condition).all(|it| it == write.place)
        };
        let acts_on_it =
            |(reader, _): (&Event, _)| reader.entry != event.entry && facts.writes_in(reader.entry).next().is_some();
        facts.terms.sort(write.place) == Sort::Bool
            && self.is_all_it_does()
            && facts.conditions(event.arm).all(is_free)
            && facts.readers(write.place).any(acts_on_it)
            && !is_role(facts, write.place)
    }

    /// `offers[id].price = price;` where another function requires `offers[id].seller == msg.sender`.
    fn changes_anothers_record(&self) -> bool {
        let Self { facts, event, write } = *self;
        let record = facts.terms.root(facts.cell(write.place));
        let names_owner =
            |cell| facts.terms.root(cell) == record && facts.terms.keys(cell).count() == self.keys().count();
        let is_for_owner = |other: &Event| {
            let guard = facts.guard(other.arm);
            guard.access == Access::Holder && guard.cell.is_some_and(names_owner)
        };
        let creates =
            |(_, other): (&Event, &Write)| facts.terms.sort(other.value) == Sort::Address && facts.grants(other);
        self.has_id()
            && (write.value == TermId::ZERO || self.is_named(write.value))
            && !self.facts.is_due(self.event)
            && !facts.writes_in(event.entry).any(creates)
            && self.siblings().any(is_for_owner)
    }

    /// `holder[id] = to;`
    fn seizes_record(&self) -> bool {
        let Self { facts, write, .. } = *self;
        self.has_id()
            && facts.terms.sort(write.place) == Sort::Address
            && (self.is_named(write.value) || facts.is_caller(write.value))
            && self.takes_any_record()
            && kept_for_owner(facts, write.place).is_some()
    }

    /// Whether nothing about a record is tested but that it exists.
    fn takes_any_record(&self) -> bool {
        let facts = self.facts;
        let is_free = |(atom, holds)| {
            matches!(facts.comparison_in(atom, holds), Some(Comparison::Different(_, TermId::ZERO)))
                || !facts.terms.origin(atom).intersects(Origin::LOOKED_UP)
        };
        !self.facts.is_due(self.event)
            && facts.conditions(self.event.arm).flat_map(|it| facts.terms.atoms(it, true)).all(is_free)
    }

    /// `balanceOf[ownerOf[id]] -= 1;` burns or moves the token with any id.
    fn debits_owner_of_record(&self) -> bool {
        let Self { facts, write, .. } = *self;
        let is_debit = |write: &Write| taken(facts, write) == [TermId::ONE];
        let is_by_holder = |(other, debit): (&Event, &Write)| is_debit(debit) && facts.access(other) >= Access::Holder;
        facts.terms.origin(write.place) & Origin::LOOKED_UP == Origin::BY_ARGUMENT
            && self.account().is_none_or(|account| !self.is_named(account))
            && is_debit(write)
            && self.takes_any_record()
            && facts.updaters(write.place).any(is_by_holder)
    }

    /// `balances[from] -= amount;` with no look at `allowance[from][msg.sender]`.
    fn debits_anyone(&self) -> bool {
        let Self { facts, event, write } = *self;
        let terms = &facts.terms;
        let Some(account) = self.account().filter(|&it| self.is_named(it)) else { return false };
        let is_approval =
            |place| terms.keys(place).any(|key| key == account) && terms.keys(place).any(|key| facts.is_caller(key));
        // The borrower of a flash mint is called, and has to agree.
        let is_consulted = |call: &Call| call.target == account && call.kind == CallKind::Typed && !call.read_only;
        taken(facts, write).into_iter().any(|amount| self.is_named(amount))
            && !facts.is_caller_at(account, event.arm)
            && !facts.may_be_signed_by(account, event.entry)
            && !facts.before(event).filter_map(Event::call).any(is_consulted)
            && !facts.events_of(event.entry).iter().filter_map(Event::read).any(is_approval)
    }
}
