//! Conditions, in a normal form.

use smallvec::{SmallVec, smallvec};

use super::{Op, Sort, Term, TermId, Terms};
use crate::U256;

impl Terms {
    /// The simple conditions that a condition implies, each with whether it holds or fails.
    pub fn literals(&self, condition: TermId, holds: bool, out: &mut Vec<(TermId, bool)>) {
        match (&self[condition], holds) {
            (&Term::Not(inner), _) => self.literals(inner, !holds, out),
            (&Term::Binary(Op::And, left, right), true) | (&Term::Binary(Op::Or, left, right), false) => {
                self.literals(left, holds, out);
                self.literals(right, holds, out);
            }
            _ => out.push((condition, holds)),
        }
    }

    /// Every simple condition within a condition, whether or not it is implied.
    pub fn atoms(&self, condition: TermId, holds: bool) -> impl Iterator<Item = (TermId, bool)> {
        let mut pending: SmallVec<[_; 16]> = smallvec![(condition, holds)];
        std::iter::from_fn(move || {
            loop {
                let (condition, holds) = pending.pop()?;
                match self[condition] {
                    Term::Not(inner) => pending.push((inner, !holds)),
                    Term::Binary(Op::And | Op::Or, left, right) => {
                        pending.extend_from_slice(&[(right, holds), (left, holds)]);
                    }
                    _ => return Some((condition, holds)),
                }
            }
        })
    }

    pub fn are_opposite(&self, left: TermId, right: TermId) -> bool {
        self[left] == Term::Not(right) || self[right] == Term::Not(left)
    }

    /// A word as a condition, as assembly reads it.
    pub(crate) fn truth(&mut self, id: TermId) -> TermId {
        match self[id] {
            Term::Const(value) => {
                if value.is_zero() {
                    TermId::ZERO
                } else {
                    TermId::ONE
                }
            }
            _ if matches!(self.sort(id), Sort::Bool | Sort::Unknown) => id,
            Term::Binary(Op::BitOr, left, right) => {
                let (left, right) = (self.truth(left), self.truth(right));
                self.or(left, right)
            }
            Term::Binary(Op::BitAnd | Op::Mul, left, right)
                if self.sort(left) == Sort::Bool || self.sort(right) == Sort::Bool =>
            {
                let (left, right) = (self.truth(left), self.truth(right));
                self.and(left, right)
            }
            Term::Binary(Op::BitXor, left, right) => self.differ(left, right),
            _ => self.differ(id, TermId::ZERO),
        }
    }

    pub(crate) fn is_boolean(&self, id: TermId) -> bool {
        id == TermId::ZERO || id == TermId::ONE || self.sort(id) == Sort::Bool
    }

    pub(crate) fn not(&mut self, id: TermId) -> TermId {
        match self[id] {
            Term::Const(value) => {
                if value.is_zero() {
                    TermId::ONE
                } else {
                    TermId::ZERO
                }
            }
            Term::Not(inner) => inner,
            _ => self.intern(Term::Not(id)),
        }
    }

    pub(crate) fn and(&mut self, left: TermId, right: TermId) -> TermId {
        self.connect(Op::And, TermId::ZERO, left, right)
    }

    pub(crate) fn or(&mut self, left: TermId, right: TermId) -> TermId {
        self.connect(Op::Or, TermId::ONE, left, right)
    }

    fn connect(&mut self, op: Op, decisive: TermId, left: TermId, right: TermId) -> TermId {
        if left == decisive || right == decisive || self.are_opposite(left, right) {
            decisive
        } else if left == right || self.constant(right).is_some() {
            left
        } else if self.constant(left).is_some() {
            right
        } else {
            self.intern(Term::Binary(op, left, right))
        }
    }

    pub(crate) fn equal(&mut self, left: TermId, right: TermId) -> TermId {
        let (left, right) = self.in_order(left, right);
        match (&self[left], self.constant(right)) {
            _ if left == right => TermId::ONE,
            (Term::Const(_), _) => TermId::ZERO,
            _ if self.sort(left) == Sort::Bool && right == TermId::ONE => left,
            _ if self.sort(left) == Sort::Bool && right == TermId::ZERO => self.not(left),
            _ if right == TermId::ZERO
                && let Some((a, b)) = self.addresses_compared(left) =>
            {
                self.equal(a, b)
            }
            // A status code, chosen by a condition and then tested, is that condition.
            (&Term::Choice(condition, then, otherwise), Some(_))
                if self.constant(then).or(self.constant(otherwise)).is_some() =>
            {
                let (then, otherwise) = (self.equal(then, right), self.equal(otherwise, right));
                self.choice(condition, then, otherwise)
            }
            _ => self.intern(Term::Binary(Op::Eq, left, right)),
        }
    }

    pub(crate) fn differ(&mut self, left: TermId, right: TermId) -> TermId {
        let equal = self.equal(left, right);
        self.not(equal)
    }

    pub(crate) fn less(&mut self, left: TermId, right: TermId) -> TermId {
        let unsigned = matches!(self.sort(right), Sort::Int(int) if !int.signed);
        match (self.constant(left), self.constant(right)) {
            _ if left == right => TermId::ZERO,
            // With the top bit set a constant may be negative.
            (Some(a), Some(b)) if !a.bit(255) && !b.bit(255) => {
                if a < b {
                    TermId::ONE
                } else {
                    TermId::ZERO
                }
            }
            // How assembly writes `!left && right`.
            (_, None) if self.sort(right) == Sort::Bool => {
                let is_zero = self.equal(left, TermId::ZERO);
                self.and(is_zero, right)
            }
            _ if let Some((a, b)) = self.addresses_compared(left)
                && self.is_small(right) =>
            {
                let (are_equal, is_positive) = (self.equal(a, b), self.differ(right, TermId::ZERO));
                self.and(are_equal, is_positive)
            }
            _ if left == TermId::ZERO && unsigned => self.differ(right, TermId::ZERO),
            _ => self.intern(Term::Binary(Op::Lt, left, right)),
        }
    }

    /// `shl(96, xor(a, b))` is zero if two addresses are equal, and otherwise larger than any small number.
    fn addresses_compared(&self, id: TermId) -> Option<(TermId, TermId)> {
        let (difference, distance) = self.operands_of(Op::Shl, id)?;
        let (a, b) = self.operands_of(Op::BitXor, difference)?;
        let are_addresses = self.sort(a) == Sort::Address && self.sort(b) == Sort::Address;
        (are_addresses && self.constant(distance) == Some(U256::from(96))).then_some((a, b))
    }

    fn is_small(&self, id: TermId) -> bool {
        match self[id] {
            Term::Const(value) => value.bit_len() <= 96,
            Term::Choice(_, then, otherwise) => self.is_small(then) && self.is_small(otherwise),
            _ => false,
        }
    }

    pub(crate) fn choice(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        if then == otherwise || condition == TermId::ONE {
            return then;
        }
        if condition == TermId::ZERO {
            return otherwise;
        }
        if !(self.is_boolean(then) && self.is_boolean(otherwise)) {
            return self.intern(Term::Choice(condition, then, otherwise));
        }
        let opposite = self.not(condition);
        match (then, otherwise) {
            (TermId::ONE, _) => self.or(condition, otherwise),
            (_, TermId::ONE) => self.or(opposite, then),
            _ => {
                let (then, otherwise) = (self.and(condition, then), self.and(opposite, otherwise));
                self.or(then, otherwise)
            }
        }
    }
}
