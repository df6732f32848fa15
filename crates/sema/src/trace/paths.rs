//! Which steps can share a transaction, and what holds on the way to each.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ArmId, Event, Loop, Trace};
use crate::term::TermId;

/// Conditions further from a step than this are not taken into account.
const MAX_CONDITIONS: usize = 256;

/// An arm's place in a depth-first walk, which tells at once whether one arm lies in another.
pub(super) struct Position {
    range: Range<usize>,
    /// The arms just before and after it, if they have the opposite condition.
    opposites: [Option<ArmId>; 2],
}

impl Trace {
    /// The steps that can come before this one in the same transaction.
    pub fn before<'t>(&'t self, event: &'t Event) -> impl DoubleEndedIterator<Item = &'t Event> {
        let earlier = &self.events[self[event.entry].events.start..event.id.index()];
        earlier.iter().filter(move |other| self.compatible(event.arm, other.arm))
    }

    /// The steps that can follow this one in the same transaction, later rounds of a loop aside.
    pub fn after<'t>(&'t self, event: &'t Event) -> impl Iterator<Item = &'t Event> {
        let later = &self.events[event.id.index() + 1..self[event.entry].events.end];
        later.iter().filter(move |other| self.compatible(event.arm, other.arm))
    }

    /// An arm, then those that it lies in.
    pub fn arms_around(&self, arm: ArmId) -> impl Iterator<Item = ArmId> {
        std::iter::successors(Some(arm), |&arm| self[arm].parent)
    }

    pub fn loops_around(&self, event: &Event) -> impl Iterator<Item = &Loop> {
        std::iter::successors(event.repeat, |&id| self[id].parent).map(|id| &self[id])
    }

    /// All that holds in any successful transaction that takes this arm.
    pub fn conditions(&self, arm: ArmId) -> impl Iterator<Item = TermId> {
        let of_arm = |arm: ArmId| self[arm].checks.iter().copied().chain([self[arm].condition]);
        self.arms_around(arm).flat_map(of_arm).filter(|&condition| condition != TermId::ONE).take(MAX_CONDITIONS)
    }

    /// [`Self::conditions`], broken into simple ones, each with whether it holds or fails.
    pub fn literals(&self, arm: ArmId) -> Vec<(TermId, bool)> {
        let mut literals = Vec::new();
        self.conditions(arm).for_each(|condition| self.terms.literals(condition, true, &mut literals));
        literals
    }

    /// Whether one transaction can take both arms.
    pub fn compatible(&self, left: ArmId, right: ArmId) -> bool {
        let (shallow, deep) = if self[left].depth <= self[right].depth { (left, right) } else { (right, left) };
        let holds_deep = |arm: ArmId| self.order[arm.index()].range.contains(&self.order[deep.index()].range.start);
        let mut apart = self.arms_around(shallow).take_while(|&arm| !holds_deep(arm));
        !apart.any(|arm| self.order[arm.index()].opposites.into_iter().flatten().any(holds_deep))
    }

    pub(crate) fn order_arms(&mut self) {
        let mut sizes = vec![1; self.arms.len()];
        for (index, arm) in self.arms.iter().enumerate().rev() {
            arm.parent.iter().for_each(|parent| sizes[parent.index()] += sizes[index]);
        }
        // By parent: where its next child starts, and the child before.
        let mut cursors: FxHashMap<Option<ArmId>, (usize, Option<ArmId>)> = FxHashMap::default();
        for (index, arm) in self.arms.iter().enumerate() {
            let id = ArmId::new(index);
            let first = arm.parent.map_or(0, |parent| self.order[parent.index()].range.start + 1);
            let cursor = cursors.entry(arm.parent).or_insert((first, None));
            let (start, previous) = std::mem::replace(cursor, (cursor.0 + sizes[index], Some(id)));
            let opposite = previous.filter(|&other| self.terms.are_opposite(self[other].condition, arm.condition));
            if let Some(other) = opposite {
                self.order[other.index()].opposites[1] = Some(id);
            }
            self.order.push(Position { range: start..start + sizes[index], opposites: [opposite, None] });
        }
    }
}
