//! Values that the caller passes, but that must be on a list which outsiders do not control.

use super::look_ups::Record;
use super::{Comparison, Facts};
use crate::term::{Origin, Term, TermId};
use crate::trace::{ArmId, Event, Write};

/// How many lists in a row an approval may pass through.
const MAX_DEPTH: u32 = 2;

impl Facts<'_, '_> {
    /// Whether a value has to be on a list, or equal to something, that outsiders do not control.
    pub fn is_vetted(&self, value: TermId, arm: ArmId) -> bool {
        self.is_vetted_within(value, arm, MAX_DEPTH)
    }

    fn is_vetted_within(&self, value: TermId, arm: ArmId, depth: u32) -> bool {
        self.conditions(arm).any(|it| self.implies(it, true, &|atom, holds| self.vets(value, atom, holds, depth)))
    }

    pub(super) fn vets(&self, value: TermId, atom: TermId, holds: bool, depth: u32) -> bool {
        let terms = &self.terms;
        let is_fixed = |id| {
            !self.origin(id).intersects(Origin::CALLER | Origin::PLANTED)
                && id != TermId::ZERO
                && self.answers_in(id).all(|(_, call)| !self.is_chosen(call.target))
        };
        if let Some(equal @ Comparison::Equal(..)) = self.comparison_in(atom, holds)
            && equal.other_side(|side| side == value).is_some_and(is_fixed)
        {
            return true;
        }
        let lists_it = |entry: TermId| match terms[entry] {
            // `require(shares[msg.sender] >= amount)`: a holder is not trusted, whoever gave out the shares.
            Term::Load(place) if self.is_caller(value) && self.record(place) == Record::Credit => false,
            Term::Load(place) if self.is_claimable(place) => {
                depth > 0 && self.is_listed_only_if_vetted(value, place, depth - 1)
            }
            Term::Load(place) => terms.keys(place).any(|key| self.contains(key, value)),
            Term::Returned(id) => self[id]
                .call()
                .is_some_and(|call| call.read_only && call.args.contains(&value) && is_fixed(call.target)),
            _ => false,
        };
        self.affirmed(atom, holds).is_some_and(|subject| terms.ingredients(subject).into_iter().any(lists_it))
    }

    /// Whether a key is computed from a value, or from a struct that it is a field of.
    fn contains(&self, key: TermId, value: TermId) -> bool {
        self.terms.mentions(key, value) || self.container_in(key, value).is_some()
    }

    /// The value itself or the struct around it, if a key is it or its hash.
    fn container_in(&self, key: TermId, value: TermId) -> Option<TermId> {
        let is_whole_operand = |whole| {
            let is_parent =
                |id| !matches!(self.terms[id], Term::Part(..)) && self.terms[id].operands().any(|it| it == whole);
            key == whole || self.terms.search(key, &mut |id| is_parent(id)).is_some()
        };
        self.terms.enclosing(value).find(|&whole| is_whole_operand(whole))
    }

    /// Anyone may `create(params)`, which sets `created[hash(params)]`, but only if `isEnabled[params.model]`. So
    /// wherever `created[hash(params)]` is required, `params.model` is vetted too.
    fn is_listed_only_if_vetted(&self, value: TermId, place: TermId, depth: u32) -> bool {
        let Some(whole) = self.terms.keys(place).find_map(|key| self.container_in(key, value)) else { return false };
        let keeps_list_clean = |(event, write): (&Event, &Write)| {
            !self.is_open(event)
                || write.value == TermId::ZERO
                || self.is_already_set(write.place, event.arm)
                || self
                    .counterpart(place, write.place, whole)
                    .and_then(|theirs| self.same_part(value, whole, theirs))
                    .is_some_and(|theirs| self.is_vetted_within(theirs, event.arm, depth))
        };
        self.updaters(place).all(keeps_list_clean)
    }

    pub(super) fn is_already_set(&self, place: TermId, arm: ArmId) -> bool {
        let is_it = |subject| self.terms.loaded(subject) == Some(place);
        self.literals(arm).into_iter().any(|(atom, holds)| self.affirmed(atom, holds).is_some_and(is_it))
    }

    /// What stands in `theirs` where `part` stands in `ours`, if the two terms have the same shape that far.
    fn counterpart(&self, ours: TermId, theirs: TermId, part: TermId) -> Option<TermId> {
        let (mut pending, mut seen) = (vec![(ours, theirs)], rustc_hash::FxHashSet::default());
        while let Some((ours, theirs)) = pending.pop() {
            if ours == part {
                return Some(theirs);
            }
            let (our_term, their_term) = (&self.terms[ours], &self.terms[theirs]);
            // Terms share their operands, so the paths through them can be exponentially many.
            if std::mem::discriminant(our_term) == std::mem::discriminant(their_term) && seen.insert((ours, theirs)) {
                let pairs: Vec<_> = our_term.operands().zip(their_term.operands()).collect();
                pending.extend(pairs.into_iter().rev());
            }
        }
        None
    }

    /// The part of `theirs` that `part` is of `ours`.
    fn same_part(&self, part: TermId, ours: TermId, theirs: TermId) -> Option<TermId> {
        match self.terms[part] {
            _ if part == ours => Some(theirs),
            Term::Part(whole, key) => self.terms.find(&Term::Part(self.same_part(whole, ours, theirs)?, key)),
            _ => None,
        }
    }
}
