//! Whether an outsider can come to hold a role by any route, by design or through a bug.
//!
//! Rules keep trusting a role whose setter is open, so that only the setter is reported. A proof cannot.

use super::{Access, Facts, Guard};
use crate::ir::CallKind;
use crate::term::{Origin, Term, TermId};
use crate::trace::{Call, EntryKind, Event, Write};

impl Facts<'_, '_> {
    /// Whether the code shows that only the deployer, and whoever they let in, can ever pass a guard.
    pub fn is_out_of_reach(&self, guard: Guard) -> bool {
        !self.lets_outsiders_write_anywhere() && self.is_kept_by_roles(guard, &mut Vec::new())
    }

    fn is_kept_by_roles(&self, guard: Guard, seen: &mut Vec<TermId>) -> bool {
        if guard.proved != Access::Role {
            return false;
        }
        let Some(cell) = guard.cell else {
            // `require(msg.sender == address(this))`
            let is_self = guard.test.is_some_and(|test| test.subject == TermId::THIS);
            return !is_self || !self.calls().any(|(event, call)| self.may_call_itself(event, call));
        };
        if seen.contains(&cell) {
            return true;
        }
        seen.push(cell);
        // Giving a role up, as `renounceRole` does, sets nothing.
        let mut grants = self.updaters(cell).filter(|(_, write)| write.value != TermId::ZERO);
        self.is_set_here(cell) && grants.all(|(step, _)| self.is_taken_by_role(step, seen))
    }

    fn is_taken_by_role(&self, step: &Event, seen: &mut Vec<TermId>) -> bool {
        self[step.entry].kind == EntryKind::Internal || self.is_kept_by_roles(self.guard(step.arm), seen)
    }

    /// A role in a numbered slot that this contract never sets belongs to other code on the same storage.
    fn is_set_here(&self, cell: TermId) -> bool {
        matches!(self.terms[self.terms.root(cell)], Term::State(_)) || self.writers(cell).next().is_some()
    }

    /// `target.call(data)`, where an outsider chooses both.
    pub fn may_call_itself(&self, event: &Event, call: &Call) -> bool {
        let is_excluded = |&(atom, holds): &(TermId, bool)| {
            !holds && self.terms.mentions(atom, TermId::THIS) && self.terms.mentions(atom, call.target)
        };
        call.kind == CallKind::Call
            && call.name.is_none()
            && call.data.is_some_and(|data| self.origin(data).intersects(Origin::ARGUMENT | Origin::PLANTED))
            && (self.may_be_outsider(call.target, event) || call.target == TermId::THIS && self.may_be_open(event))
            && !self.literals(event.arm).iter().any(is_excluded)
    }

    /// Through `delegatecall` to their own code, or `sstore` to a slot of their choosing.
    fn lets_outsiders_write_anywhere(&self) -> bool {
        let delegates = |(event, call): (&Event, &Call)| {
            call.kind == CallKind::Delegate && self.may_be_outsider(call.target, event)
        };
        let picks_slot = |(event, write): (&Event, &Write)| match self.terms[write.place] {
            Term::Slot { slot, transient: false } => self.may_be_open(event) && self.picks_slot(slot),
            _ => false,
        };
        self.calls().any(delegates) || self.writes().any(picks_slot)
    }

    fn picks_slot(&self, slot: TermId) -> bool {
        self.is_chosen(slot) && !self.terms.origin(slot).contains(Origin::HASHED)
    }
}
