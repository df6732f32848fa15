//! What a condition says of the order of two values, however it is written.

use super::Facts;
use crate::term::{Op, Term, TermId};
use crate::trace::ArmId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `less <= more`, or `less < more` if it is strict.
    Order {
        less: TermId,
        more: TermId,
        is_strict: bool,
    },
    Equal(TermId, TermId),
    Different(TermId, TermId),
}

impl Comparison {
    /// The value that `term` is compared with, if it is one of the two sides.
    pub fn other_side(self, is_term: impl Fn(TermId) -> bool) -> Option<TermId> {
        let (Self::Order { less: left, more: right, .. } | Self::Equal(left, right) | Self::Different(left, right)) =
            self;
        [(left, right), (right, left)].into_iter().find(|&(side, _)| is_term(side)).map(|(_, other)| other)
    }
}

impl Facts<'_, '_> {
    /// A simple condition that holds or fails, as a comparison.
    pub fn comparison_in(&self, atom: TermId, holds: bool) -> Option<Comparison> {
        Some(match (&self.terms[self.terms.unfolded(atom)], holds) {
            (&Term::Binary(Op::Lt, less, more), true) => Comparison::Order { less, more, is_strict: true },
            (&Term::Binary(Op::Lt, more, less), false) => Comparison::Order { less, more, is_strict: false },
            (&Term::Binary(Op::Eq, left, right), true) => Comparison::Equal(left, right),
            (&Term::Binary(Op::Eq, left, right), false) => Comparison::Different(left, right),
            _ => return None,
        })
    }

    /// The comparisons that hold in every successful transaction that takes an arm.
    pub fn comparisons(&self, arm: ArmId) -> impl Iterator<Item = Comparison> {
        self.literals(arm).into_iter().filter_map(|(atom, holds)| self.comparison_in(atom, holds))
    }
}
