//! What harm a write does if anyone can make it.

use miesc_sema::facts::Guard;
use miesc_syntax::ast::Storage;

use super::funds::credits_any_amount;
use super::roles::is_role;
use crate::prelude::*;

/// What the caller gets to do, as a verb for a message, and how bad that is.
pub(crate) fn abuse(facts: &Facts, event: &Event, write: &Write) -> Option<(&'static str, Severity)> {
    let open = OpenWrite { facts, event, write };
    let gravity = if facts.terms.sort(write.place) == Sort::Address { High } else { Medium };
    match () {
        () if open.is_transient() => None,
        () if open.debits_anyone() => Some(("debit", High)),
        () if credits_any_amount(facts, event, write) => Some(("add any amount to", High)),
        () if open.overwrites_setting() => Some(("overwrite", gravity)),
        () if open.flips_switch() || open.flags_anyone() => Some(("set", Medium)),
        () if open.seizes_record() => Some(("take over", High)),
        () if open.changes_anothers_record() => Some(("change another's", Medium)),
        () => None,
    }
}

/// A change that only the account in this place of a record can make.
pub(crate) fn kept_for_owner<'f>(facts: &'f Facts, place: TermId) -> Option<&'f Event> {
    let by_owner = Guard { access: Access::Holder, cell: Some(facts.cell(place)) };
    facts.events.iter().filter(|step| step.acts()).find(|step| facts.guard(step.arm) == by_owner)
}

struct OpenWrite<'f> {
    facts: &'f Facts<'f, 'f>,
    event: &'f Event,
    write: &'f Write,
}

impl OpenWrite<'_> {
    fn is_named(&self, term: TermId) -> bool {
        matches!(self.facts.terms[term], Term::Param(..))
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
        self.facts.writes_in(self.event.entry).count() == 1 && self.facts.calls_in(self.event.entry).next().is_none()
    }

    /// Whether the step waits for a time, or for what another contract says.
    fn is_due(&self) -> bool {
        let origins = self.facts.conditions(self.event.arm).map(|condition| self.facts.origin(condition));
        origins.collect::<Origin>().intersects(Origin::BLOCK | Origin::RETURNED | Origin::BALANCE | Origin::FOLDED)
    }

    /// What is gone by the end of the transaction is no setting.
    fn is_transient(&self) -> bool {
        match self.facts.terms[self.facts.terms.root(self.write.place)] {
            Term::State(variable) => self.facts.model[variable].ast.storage == Storage::Transient,
            Term::Slot { transient, .. } => transient,
            _ => false,
        }
    }

    fn overwrites_setting(&self) -> bool {
        let Self { facts, event, write } = *self;
        let is_checked = |condition| {
            facts.terms.mentions(condition, write.value)
                && facts.origin(condition).intersects(Origin::STATE | Origin::RETURNED)
        };
        let is_chosen = match self.keys().next() {
            None if self.is_named(write.value) => true,
            None => facts.terms.origin(write.value) == Origin::ARGUMENT && self.is_kept_for_a_role(),
            Some(_) => {
                self.is_named(write.value) && self.keys().all(|key| self.is_named(key)) && self.is_kept_for_a_role()
            }
        };
        let matters = |(_, read)| {
            let usage = facts.terms.find(&Term::Load(read)).map(|value| facts.usage(value));
            usage.is_some_and(|usage| usage.intersects(Usage::SENT | Usage::TESTED | Usage::STORED))
        };
        is_chosen
            && !facts.conditions(event.arm).any(is_checked)
            && !facts.is_vetted(write.value, event.arm)
            && facts.readers(write.place).any(matters)
    }

    /// An open `unpause` beside a guarded `pause`.
    fn flips_switch(&self) -> bool {
        let Self { facts, event, write } = *self;
        let tests_only_it = facts.conditions(event.arm).all(|it| facts.sources(it).all(|place| place == write.place));
        let is_switch = facts.terms.sort(write.place) == Sort::Bool && self.keys().next().is_none();
        is_switch && tests_only_it && !self.is_due() && self.is_all_it_does() && self.is_kept_for_a_role()
    }

    fn flags_anyone(&self) -> bool {
        let Self { facts, event, write } = *self;
        let Some(account) = self.account().filter(|&it| self.is_named(it) && self.keys().count() == 1) else {
            return false;
        };
        let is_free =
            |condition| !facts.terms.mentions(condition, account) || facts.origin(condition) == Origin::ARGUMENT;
        let acts_on_it =
            |(reader, _): (&Event, _)| reader.entry != event.entry && facts.writes_in(reader.entry).next().is_some();
        facts.terms.sort(write.place) == Sort::Bool
            && self.is_all_it_does()
            && facts.conditions(event.arm).all(is_free)
            && facts.readers(write.place).any(acts_on_it)
            && !is_role(facts, write.place)
    }

    /// A record that has an id and holds its owner, whom another function asks for.
    fn changes_anothers_record(&self) -> bool {
        let Self { facts, event, write } = *self;
        let record = facts.terms.root(facts.cell(write.place));
        let names_owner =
            |cell| facts.terms.root(cell) == record && facts.terms.keys(cell).count() == self.keys().count();
        let is_for_owner = |other: &Event| {
            let guard = facts.guard(other.arm);
            guard.access == Access::Holder && guard.cell.is_some_and(names_owner)
        };
        let creates = || {
            facts
                .writes_in(event.entry)
                .any(|(_, other)| facts.terms.sort(other.value) == Sort::Address && facts.grants(other))
        };
        let is_chosen = write.value == TermId::ZERO || self.is_named(write.value);
        self.has_id() && is_chosen && !self.is_due() && !creates() && self.siblings().any(is_for_owner)
    }

    /// The owner of a record with an id is replaced, and nothing about the record is tested but that it exists.
    fn seizes_record(&self) -> bool {
        let Self { facts, event, write } = *self;
        let terms = &facts.terms;
        let exists = |atom, holds: bool| !holds && terms.operands_of(Op::Eq, atom) == Some((write.old, TermId::ZERO));
        let is_free = |(atom, holds)| exists(atom, holds) || !terms.origin(atom).intersects(Origin::LOOKED_UP);
        self.has_id()
            && terms.sort(write.place) == Sort::Address
            && (self.is_named(write.value) || facts.is_caller(write.value))
            && !self.is_due()
            && facts.conditions(event.arm).flat_map(|it| terms.atoms(it, true)).all(is_free)
            && kept_for_owner(facts, write.place).is_some()
    }

    fn debits_anyone(&self) -> bool {
        let Self { facts, event, write } = *self;
        let terms = &facts.terms;
        let takes = terms
            .operands_of(Op::Sub, write.value)
            .is_some_and(|(old, amount)| old == write.old && self.is_named(amount));
        let Some(account) = self.account().filter(|&it| takes && self.is_named(it)) else { return false };
        let is_approval =
            |place| terms.keys(place).any(|key| key == account) && terms.keys(place).any(|key| facts.is_caller(key));
        !facts.is_caller_at(account, event.arm)
            && !facts.events_of(event.entry).iter().filter_map(Event::read).any(is_approval)
    }
}
