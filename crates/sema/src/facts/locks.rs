//! What a call back into the contract can do while an outside call is under way.

use super::Facts;
use crate::U256;
use crate::ir::CallKind;
use crate::term::{Op, Origin, Term, TermId};
use crate::trace::{ArmId, Call, EntryId, EntryKind, Event, EventKind, Test};

/// What `send` and `transfer` give a callee. With no more gas than this it cannot write to storage (EIP-2200).
pub const GAS_STIPEND: u64 = 2_300;

impl Facts<'_, '_> {
    /// Whether a callee gets too little gas to re-enter and change anything, as in `to.call{gas: 2300}("")`.
    pub fn is_short_of_gas(&self, call: &Call) -> bool {
        let limit = call.gas.and_then(|gas| self.terms.constant(self.initial_setting(gas).unwrap_or(gas)));
        matches!(call.kind, CallKind::Send | CallKind::Transfer)
            || limit.is_some_and(|gas| gas <= U256::from(GAS_STIPEND))
    }

    /// What deployment stores in a setting that outsiders cannot change.
    fn initial_setting(&self, value: TermId) -> Option<TermId> {
        if self.origin(value).contains(Origin::PLANTED) {
            return None;
        }
        let mut writers = self.writers(self.terms.loaded(value)?);
        writers.find(|(event, _)| self[event.entry].kind == EntryKind::Deployment).map(|(_, write)| write.value)
    }

    /// Whether what was written before an outside call keeps a call back from taking this arm. That covers a lock of
    /// any make, and also a balance that is cleared first.
    pub fn shuts_out(&self, call: &Call, arm: ArmId) -> bool {
        self.conditions(arm).any(|condition| self.evaluate(condition, &call.storage) == Some(U256::ZERO))
    }

    /// Whether a call back into `entry` makes the outer call revert afterwards: both step a counter, which the outer
    /// one checks on its way out.
    pub fn is_detected(&self, outer: &Event, call: &Call, entry: EntryId) -> bool {
        let steps = |place, value| {
            self.terms.operands_of(Op::Add, value).is_some_and(|(old, _)| self.terms.loaded(old) == Some(place))
        };
        let mut counters = call.storage.iter().filter(|&&(place, value)| steps(place, value));
        counters.any(|&(counter, _)| {
            let later = &self.events[outer.id.index()..self[outer.entry].events.end];
            let rechecks = |pair: &[Event]| {
                let EventKind::Condition(condition, Test::Require | Test::Assert) = pair[1].kind else { return false };
                let sides = self.terms.operands_of(Op::Eq, self.terms.earlier(condition));
                pair[0].read() == Some(counter) && sides.is_some_and(|(before, after)| before == after)
            };
            later.windows(2).any(rechecks) && self.writers(counter).any(|(event, _)| event.entry == entry)
        })
    }

    /// Whether a condition asks a variable for a value that nothing ever gives it.
    pub(super) fn is_impossible(&self, condition: TermId) -> bool {
        let sources =
            if self.terms.origin(condition) == Origin::STATE { self.sources(condition).collect() } else { Vec::new() };
        let &[place] = sources.as_slice() else { return false };
        let values = || self.writers(place).map(|(_, write)| write.value);
        let fails = |value| self.evaluate(condition, &[(place, value)]) == Some(U256::ZERO);
        matches!(self.terms[place], Term::State(_))
            && values().next().is_some()
            && values().chain([TermId::ZERO]).all(fails)
    }

    /// A term's value, as far as the constants in storage decide it.
    fn evaluate(&self, term: TermId, storage: &[(TermId, TermId)]) -> Option<U256> {
        let value = |term| self.evaluate(term, storage);
        let truth = |term| value(term).map(|value| !value.is_zero());
        Some(match self.terms[term] {
            Term::Const(value) => value,
            Term::Load(place) if self.has_moved(place, storage) => return None,
            Term::Load(place) => {
                let &(written, held) =
                    storage.iter().rfind(|&&(written, _)| self.terms.enclosing(place).any(|it| it == written))?;
                self.terms.constant(held).filter(|value| written == place || value.is_zero())?
            }
            Term::Narrow(_, inner) => value(inner)?,
            Term::Not(inner) => U256::from(!truth(inner)?),
            Term::Choice(condition, then, otherwise) => value(if truth(condition)? { then } else { otherwise })?,
            Term::Binary(op @ (Op::And | Op::Or), left, right) => {
                let decisive = op == Op::Or;
                match (truth(left), truth(right)) {
                    (left, right) if left == Some(decisive) || right == Some(decisive) => U256::from(decisive),
                    (Some(_), Some(_)) => U256::from(!decisive),
                    _ => return None,
                }
            }
            Term::Binary(Op::Eq, left, TermId::ZERO) if self.holds_account(left, storage) => U256::ZERO,
            Term::Binary(op @ (Op::Eq | Op::Lt | Op::BitAnd), left, right) => op.apply(value(left)?, value(right)?)?,
            _ => return None,
        })
    }

    /// Whether a call back means another place by the same words: the counter that is its key has been raised.
    fn has_moved(&self, place: TermId, storage: &[(TermId, TermId)]) -> bool {
        let is_written = |counter| storage.iter().any(|&(written, _)| written == counter);
        self.terms.keys(place).any(|key| self.sources(key).any(is_written))
    }

    /// A lock may hold the address of whoever took it.
    fn holds_account(&self, term: TermId, storage: &[(TermId, TermId)]) -> bool {
        let is_account = |held| held == TermId::THIS || self.is_caller(held);
        storage.iter().any(|&(place, held)| {
            self.terms.loaded(term) == Some(place) && is_account(held) && !self.has_moved(place, storage)
        })
    }
}
