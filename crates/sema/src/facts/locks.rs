//! What a call back into the contract can do while an outside call is under way.

use super::known_bits::KnownBits;
use super::{Comparison, Facts};
use crate::U256;
use crate::ir::{CallKind, Env};
use crate::term::{Op, Origin, Term, TermId};
use crate::trace::{ArmId, Call, EntryId, EntryKind, Event, EventKind, Test, Write};

/// What `send` and `transfer` give a callee. With no more gas than this it cannot write to storage (EIP-2200).
pub const GAS_STIPEND: u64 = 2_300;

/// The state that a call back finds.
struct Meanwhile<'s> {
    /// The places written so far, with their values.
    storage: &'s [(TermId, TermId)],
    /// A test of the chain's id, and the outcome that is being considered.
    chain_test: Option<(TermId, bool)>,
}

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

    /// Whether what was written before an outside call keeps a call back from taking this arm. That covers a
    /// reentrancy guard of any make, and also a balance that is cleared first.
    pub fn shuts_out(&self, call: &Call, arm: ArmId) -> bool {
        let storage = call.storage.as_slice();
        if storage.is_empty() {
            return false;
        }
        let is_shut = |chain_test| self.conditions(arm).any(|it| self.fails(it, &Meanwhile { storage, chain_test }));
        match storage.iter().find_map(|&(_, held)| self.chain_test_in(held)) {
            Some(test) => is_shut(Some((test, true))) && is_shut(Some((test, false))),
            None => is_shut(None),
        }
    }

    /// A guard may use transient storage only where it is cheap: `if (block.chainid == 1) tstore(…) else sstore(…)`.
    fn chain_test_in(&self, held: TermId) -> Option<TermId> {
        let Term::Choice(condition, ..) = self.terms[held] else { return None };
        let (atom, _) = self.terms.atoms(condition, true).next()?;
        (self.terms.origin(atom) == Origin::CHAIN).then_some(atom)
    }

    /// A step of another function with which a call back can release the guard that is held during a call.
    pub fn releaser(&self, outer: &Event, call: &Call) -> Option<&Event> {
        let mut locks = call.storage.iter().filter(|&&(place, _)| self.terms.keys(place).next().is_none());
        locks.find_map(|&(lock, _)| {
            let mut writers = self.updaters(lock).filter(|(step, _)| step.entry != outer.entry && self.is_open(step));
            writers.find(|&(step, write)| self.releases(outer, call, step, write)).map(|(step, _)| step)
        })
    }

    fn releases(&self, outer: &Event, call: &Call, step: &Event, write: &Write) -> bool {
        let released = |&(place, held)| (place, if place == write.place { write.value } else { held });
        let is_shut = |storage: &[_]| {
            self.conditions(outer.arm).any(|it| self.fails(it, &Meanwhile { storage, chain_test: None }))
        };
        self.terms.constant(write.value).is_some()
            && !self.shuts_out(call, step.arm)
            && is_shut(&call.storage)
            && !is_shut(&call.storage.iter().map(released).collect::<Vec<_>>())
            // A guard that starts out shut has been opened by this step already.
            && !(is_shut(&[(write.place, TermId::ZERO)]) && self.needs_blank_state(step))
    }

    /// `require(price == 0); price = initialPrice;`
    fn needs_blank_state(&self, step: &Event) -> bool {
        let is_set = |place| self.writes_in(step.entry).any(|(_, write)| self.terms.overlap(write.place, place));
        self.comparisons(step.arm).any(
            |it| matches!(it, Comparison::Equal(value, TermId::ZERO) if self.terms.loaded(value).is_some_and(is_set)),
        )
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
        let fails = |value| {
            self.terms.constant(value).is_some()
                && self.fails(condition, &Meanwhile { storage: &[(place, value)], chain_test: None })
        };
        matches!(self.terms[place], Term::State(_))
            && values().next().is_some()
            && values().chain([TermId::ZERO]).all(fails)
    }

    fn fails(&self, condition: TermId, meanwhile: &Meanwhile) -> bool {
        self.terms.origin(condition).contains(Origin::STATE) | meanwhile.chain_test.is_some()
            && self.known_bits(condition, &|term| self.known_meanwhile(term, meanwhile)).truth() == Some(false)
    }

    fn known_meanwhile(&self, term: TermId, meanwhile: &Meanwhile) -> Option<KnownBits> {
        match self.terms[term] {
            Term::Load(_) => self.held(term, meanwhile).map(|held| self.bits_of_held(held)),
            Term::Binary(Op::Eq, ..)
                if let Some((test, holds)) = meanwhile.chain_test
                    && test == term =>
            {
                Some(KnownBits::of_truth(Some(holds)))
            }
            // `lock == address(this)` or `lastBlock < block.number`, after the one was set to the other.
            Term::Binary(op @ (Op::Eq | Op::Lt), left, right) => {
                let is_same =
                    |read, other| self.held(read, meanwhile) == Some(other) && self.is_fixed_in_transaction(other);
                (is_same(left, right) || is_same(right, left)).then(|| KnownBits::of_truth(Some(op == Op::Eq)))
            }
            _ => None,
        }
    }

    /// What a call back finds when it makes this read.
    fn held(&self, read: TermId, meanwhile: &Meanwhile) -> Option<TermId> {
        let place = self.terms.loaded(read).filter(|&place| !self.has_moved(place, meanwhile.storage))?;
        let covers = |written| self.terms.enclosing(place).any(|it| it == written);
        let &(written, mut held) = meanwhile.storage.iter().rfind(|&&(written, _)| covers(written))?;
        while let (&Term::Choice(condition, then, otherwise), Some((test, holds))) =
            (&self.terms[held], meanwhile.chain_test)
        {
            held = match condition {
                _ if condition == test => {
                    if holds {
                        then
                    } else {
                        otherwise
                    }
                }
                _ if self.terms.are_opposite(condition, test) => {
                    if holds {
                        otherwise
                    } else {
                        then
                    }
                }
                _ => break,
            };
        }
        (written == place || held == TermId::ZERO).then_some(held)
    }

    /// A lock may hold the address of whoever took it.
    fn bits_of_held(&self, held: TermId) -> KnownBits {
        self.known_bits(held, &|term| (term == TermId::THIS || self.is_caller(term)).then_some(KnownBits::NOT_ZERO))
    }

    fn is_fixed_in_transaction(&self, term: TermId) -> bool {
        matches!(self.terms[term], Term::Env(Env::This | Env::Origin | Env::Number | Env::Timestamp))
    }

    /// Whether a call back means another place by the same words: the counter that is its key has been raised.
    fn has_moved(&self, place: TermId, storage: &[(TermId, TermId)]) -> bool {
        let is_written = |counter| storage.iter().any(|&(written, _)| written == counter);
        self.terms.keys(place).any(|key| self.sources(key).any(is_written))
    }
}
