//! What a condition says of the order of two values, however it is written.

use super::Facts;
use crate::U256;
use crate::term::{Op, Sort, Term, TermId};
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
            // Assembly tests any word: `if shr(128, x) { revert(0, 0) }`.
            _ if self.terms.sort(atom) == Sort::Bool => return None,
            (Term::Binary(..), true) => Comparison::Different(atom, TermId::ZERO),
            (Term::Binary(..), false) => Comparison::Equal(atom, TermId::ZERO),
            _ => return None,
        })
    }

    /// Adds the values that a comparison keeps at or below a number by a shift, a mask or a conversion, each with that
    /// number. `x >> 128 == 0`, `x & ~MASK == 0`, `x & MASK == x` and `uint128(x) == x` all say the same of `x`.
    pub fn ceilings(&self, comparison: Comparison, out: &mut Vec<(TermId, U256)>) {
        match comparison {
            Comparison::Order { less, more, is_strict } => {
                if let Some(most) = self.terms.constant(more).and_then(|it| it.checked_sub(U256::from(is_strict))) {
                    self.ceilings_within(less, most, out);
                }
            }
            Comparison::Equal(value, other) if let Some(most) = self.terms.constant(other) => {
                self.ceilings_within(value, most, out);
            }
            Comparison::Equal(left, right) => {
                for (whole, cut) in [(left, right), (right, left)] {
                    out.extend(self.mask_between(whole, cut).map(|mask| (whole, mask)));
                }
            }
            Comparison::Different(..) => {}
        }
    }

    /// What follows for the operands of a value that is at most `most`.
    fn ceilings_within(&self, value: TermId, most: U256, out: &mut Vec<(TermId, U256)>) {
        let Term::Binary(op, left, right) = self.terms[self.terms.unfolded(value)] else { return };
        let below_multiple = |unit: U256| most.checked_add(U256::ONE)?.checked_mul(unit)?.checked_sub(U256::ONE);
        let implied = match (op, self.terms.constant(right)) {
            (Op::BitOr, _) => Some(most),
            (Op::Shr, Some(distance)) => U256::ONE.checked_shl(distance.saturating_to()).and_then(below_multiple),
            (Op::Div, Some(divisor)) => below_multiple(divisor),
            (Op::BitAnd, Some(mask)) if most.is_zero() => Some(!mask),
            _ => None,
        };
        let Some(most) = implied else { return };
        for operand in [left, right].into_iter().filter(|&operand| self.terms.constant(operand).is_none()) {
            out.push((operand, most));
            self.ceilings_within(operand, most, out);
        }
    }

    /// The bits of `whole` that `cut` keeps, if it is `whole` with the others cleared.
    fn mask_between(&self, whole: TermId, cut: TermId) -> Option<U256> {
        let (inner, mask) = match self.terms[self.terms.unfolded(cut)] {
            Term::Narrow(to, inner) if !to.signed => (inner, to.max()),
            Term::Binary(Op::BitAnd, inner, mask) => (inner, self.terms.constant(mask)?),
            _ => return None,
        };
        (self.terms.unfolded(inner) == self.terms.unfolded(whole)).then_some(mask)
    }

    /// The comparisons that hold in every successful transaction that takes an arm.
    pub fn comparisons(&self, arm: ArmId) -> impl Iterator<Item = Comparison> {
        self.literals(arm).into_iter().filter_map(|(atom, holds)| self.comparison_in(atom, holds))
    }
}
