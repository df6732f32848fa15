//! Which bits of a value are certain, given some of what it is computed from. Locks and roles often live in bits.

use super::Facts;
use crate::U256;
use crate::model::Int;
use crate::term::{Op, Sort, Term, TermId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct KnownBits {
    zeros: U256,
    ones: U256,
    /// It is not zero, though no single bit may be known.
    is_set: bool,
}

impl KnownBits {
    pub(super) const NOT_ZERO: Self = Self { zeros: U256::ZERO, ones: U256::ZERO, is_set: true };

    pub(super) fn exactly(value: U256) -> Self {
        Self::new(!value, value)
    }

    pub(super) fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::within(U256::ONE), |truth| Self::exactly(U256::from(truth)))
    }

    fn new(zeros: U256, ones: U256) -> Self {
        Self { zeros, ones, is_set: !ones.is_zero() }
    }

    fn within(mask: U256) -> Self {
        Self::new(!mask, U256::ZERO)
    }

    pub(super) fn possible_ones(self) -> U256 {
        !self.zeros
    }

    fn value(self) -> Option<U256> {
        (self.zeros | self.ones == U256::MAX).then_some(self.ones)
    }

    pub(super) fn truth(self) -> Option<bool> {
        if self.is_set { Some(true) } else { (self.zeros == U256::MAX).then_some(false) }
    }

    fn either(self, other: Self) -> Self {
        Self { is_set: self.is_set && other.is_set, ..Self::new(self.zeros & other.zeros, self.ones & other.ones) }
    }

    fn equals(self, other: Self) -> Option<bool> {
        let conflicts = self.ones & other.zeros | self.zeros & other.ones;
        let only_one_is_zero = self.truth().zip(other.truth()).is_some_and(|(ours, theirs)| ours != theirs);
        if only_one_is_zero || !conflicts.is_zero() {
            Some(false)
        } else {
            self.value().and(other.value()).map(|_| true)
        }
    }

    fn is_below(self, other: Self) -> Option<bool> {
        let least = |bits: Self| bits.ones.max(U256::from(bits.is_set));
        if self.possible_ones() < least(other) {
            Some(true)
        } else {
            (least(self) >= other.possible_ones()).then_some(false)
        }
    }

    fn apply(op: Op, left: Self, right: Self) -> Self {
        if let Some(value) = left.value().zip(right.value()).and_then(|(left, right)| op.apply(left, right)) {
            return Self::exactly(value);
        }
        let distance = right.value().map(|distance| distance.saturating_to::<usize>());
        match (op, distance) {
            (Op::BitAnd, _) => Self::new(left.zeros | right.zeros, left.ones & right.ones),
            (Op::BitOr, _) => Self::new(left.zeros & right.zeros, left.ones | right.ones),
            (Op::BitXor, _) => Self::new(
                left.zeros & right.zeros | left.ones & right.ones,
                left.zeros & right.ones | left.ones & right.zeros,
            ),
            (Op::Shl, Some(by)) => Self::new(!left.possible_ones().wrapping_shl(by), left.ones.wrapping_shl(by)),
            (Op::Shr, Some(by)) => Self::new(!left.possible_ones().wrapping_shr(by), left.ones.wrapping_shr(by)),
            (Op::Add, _) if left.truth() == Some(false) => right,
            // `depth + 1`
            (Op::Add, Some(1)) => Self::NOT_ZERO,
            (Op::Eq, _) => Self::of_truth(left.equals(right)),
            (Op::Lt, _) => Self::of_truth(left.is_below(right)),
            (Op::And | Op::Or, _) => Self::of_truth(connect(op == Op::Or, left.truth(), right.truth())),
            _ => Self::default(),
        }
    }
}

/// `decisive` is the value of one side that settles the whole: `true` for `||`, and `false` for `&&`.
fn connect(decisive: bool, left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(decisive) || right == Some(decisive) { Some(decisive) } else { left.and(right) }
}

impl Facts<'_, '_> {
    /// `given` is asked about each term first.
    pub(super) fn known_bits(&self, term: TermId, given: &dyn Fn(TermId) -> Option<KnownBits>) -> KnownBits {
        if let Some(known) = given(term) {
            return known;
        }
        let bits = |term| self.known_bits(term, given);
        match self.terms[term] {
            Term::Const(value) => KnownBits::exactly(value),
            Term::Narrow(int, inner) if !int.signed => {
                let inner = bits(inner);
                let fits = inner.possible_ones() <= int.max();
                if fits { inner } else { KnownBits::apply(Op::BitAnd, inner, KnownBits::exactly(int.max())) }
            }
            Term::Not(inner) => KnownBits::of_truth(bits(inner).truth().map(|truth| !truth)),
            Term::Choice(condition, then, otherwise) => match bits(condition).truth() {
                Some(truth) => bits(if truth { then } else { otherwise }),
                None => bits(then).either(bits(otherwise)),
            },
            Term::Binary(op, left, right) => KnownBits::apply(op, bits(left), bits(right)),
            _ => KnownBits::within(self.type_mask(term)),
        }
    }

    fn type_mask(&self, term: TermId) -> U256 {
        match self.terms.sort(term) {
            Sort::Bool => U256::ONE,
            Sort::Address => Int::unsigned(160).max(),
            Sort::Int(int) if !int.signed => int.max(),
            _ => U256::MAX,
        }
    }

    /// The bits of `word` that `value` depends on: the low 160 in `address(uint160(word))`, and one in `word & 4`.
    pub(super) fn bits_read(&self, value: TermId, word: TermId) -> U256 {
        self.bits_read_under(value, word, U256::MAX)
    }

    fn bits_read_under(&self, value: TermId, word: TermId, mask: U256) -> U256 {
        let read = |value, mask| self.bits_read_under(value, word, mask);
        let constant = |term| self.terms.constant(term);
        match self.terms[value] {
            _ if value == word => mask,
            Term::Narrow(int, inner) if !int.signed => read(inner, mask & int.max()),
            Term::Binary(Op::BitAnd, inner, kept) if let Some(kept) = constant(kept) => read(inner, mask & kept),
            Term::Binary(Op::Shr, inner, by) if let Some(by) = constant(by) => {
                read(inner, mask.wrapping_shl(by.saturating_to()))
            }
            Term::Binary(Op::Shl, inner, by) if let Some(by) = constant(by) => {
                read(inner, mask.wrapping_shr(by.saturating_to()))
            }
            _ if self.terms.mentions(value, word) => U256::MAX,
            _ => U256::ZERO,
        }
    }
}
