//! Arithmetic and aggregates, simplified as they are built.

use super::{Op, Term, TermId, Terms};
use crate::U256;
use crate::ir::{Builtin, Env};
use crate::model::Int;

/// How many assignments to other fields a look-up passes over.
const MAX_EDITS: usize = 256;

impl Terms {
    /// The operands of a commutative operation in their one order, with a constant on the right.
    pub(super) fn in_order(&self, left: TermId, right: TermId) -> (TermId, TermId) {
        let key = |id: TermId| (self.constant(id).is_some(), id);
        if key(left) <= key(right) { (left, right) } else { (right, left) }
    }

    pub(crate) fn arithmetic(&mut self, op: Op, left: TermId, right: TermId) -> TermId {
        let commutes = matches!(op, Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor);
        let (left, right) = if commutes { self.in_order(left, right) } else { (left, right) };
        if let (Some(a), Some(b)) = (self.constant(left), self.constant(right))
            && !(matches!(op, Op::Div | Op::Mod) && may_be_negative(a))
            && let Some(value) = op.apply(a, b)
        {
            return self.number(value);
        }
        if matches!(op, Op::Shr | Op::BitAnd)
            && let Some(value) = self.unpacked(op, left, right)
        {
            return value;
        }
        let both_boolean = self.is_boolean(left) && self.is_boolean(right);
        match (op, &self[left], right) {
            (Op::Add | Op::Sub | Op::Shl | Op::Shr | Op::BitOr | Op::BitXor, _, TermId::ZERO) => left,
            (Op::Mul | Op::Div | Op::Pow, _, TermId::ONE) => left,
            (Op::Mul | Op::BitAnd, _, TermId::ZERO) => TermId::ZERO,
            (Op::Sub, ..) if left == right => TermId::ZERO,
            (Op::BitAnd, ..) if both_boolean => self.and(left, right),
            (Op::BitOr, ..) if both_boolean => self.or(left, right),
            (Op::BitXor, ..) if let Some((condition, then, otherwise)) = self.selection(left, right) => {
                self.choice(condition, then, otherwise)
            }
            // How assembly clears the bits above an address.
            (Op::Shr, &Term::Binary(Op::Shl, inner, distance), _) if distance == right && self.is_address(inner) => {
                inner
            }
            (Op::BitAnd, ..) if self.constant(right) == Some(Int::unsigned(160).max()) => left,
            (Op::Add, &Term::Binary(Op::Add, base, offset), _)
                if self.constant(offset).and(self.constant(right)).is_some() =>
            {
                let offset = self.arithmetic(Op::Add, offset, right);
                self.arithmetic(Op::Add, base, offset)
            }
            _ => self.intern(Term::Binary(op, left, right)),
        }
    }

    /// `b ^ ((a ^ b) * condition)` is how libraries write `condition ? a : b` with no jump.
    fn selection(&self, left: TermId, right: TermId) -> Option<(TermId, TermId, TermId)> {
        let (otherwise, product) = (left.min(right), left.max(right));
        let (x, y) = self.operands_of(Op::Mul, product)?;
        let (difference, condition) = if self.is_boolean(x) { (y, x) } else { (x, y) };
        let (a, b) = self.operands_of(Op::BitXor, difference).filter(|_| self.is_boolean(condition))?;
        let then = [(a, b), (b, a)].into_iter().find(|&(_, other)| other == otherwise)?.0;
        Some((condition, then, otherwise))
    }

    fn is_address(&self, id: TermId) -> bool {
        self.sort(id) == super::Sort::Address
    }

    pub(crate) fn narrow(&mut self, to: Int, id: TermId) -> TermId {
        match self.constant(id) {
            Some(value) if to.signed && value.bit(usize::from(to.bits) - 1) => self.number(value | !to.max()),
            Some(value) => self.number(value & to.max()),
            None => self.intern(Term::Narrow(to, id)),
        }
    }

    pub(crate) fn part(&mut self, base: TermId, key: TermId) -> TermId {
        let base = self.without_other_edits(base, key);
        match self[base] {
            Term::Const(value) if value.is_zero() => base,
            Term::Env(Env::Data) if key == TermId::LENGTH => self.intern(Term::Env(Env::DataSize)),
            Term::With(_, replaced, value) if replaced == key => value,
            Term::Apply(Builtin::Allocate, ref length) if key == TermId::LENGTH && !length.is_empty() => length[0],
            Term::Load(place) => self.part_of_load(base, place, key),
            Term::Choice(condition, then, otherwise) => {
                let (then, otherwise) = (self.part(then, key), self.part(otherwise, key));
                self.choice(condition, then, otherwise)
            }
            Term::Tuple(ref parts) if key == TermId::LENGTH => self.number(U256::from(parts.len())),
            // Any index but zero reverts.
            Term::Tuple(ref parts) if let [only] = **parts => only,
            Term::Tuple(ref parts) => {
                match self.constant(key).and_then(|index| parts.get(index.saturating_to::<usize>())) {
                    Some(&part) => part,
                    None => self.intern(Term::Part(base, key)),
                }
            }
            _ => self.intern(Term::Part(base, key)),
        }
    }

    /// A struct or an array as it was before the latest assignments to parts other than this one.
    fn without_other_edits(&self, mut whole: TermId, key: TermId) -> TermId {
        for _ in 0..MAX_EDITS {
            match self[self.unfolded(whole)] {
                Term::With(inner, replaced, _) if self.keys_differ(replaced, key) => whole = inner,
                Term::With(..) => return self.unfolded(whole),
                _ => break,
            }
        }
        whole
    }

    /// One of the several results of a call.
    pub(crate) fn component(&mut self, tuple: TermId, index: usize) -> TermId {
        match self[tuple] {
            Term::Success(_) if index == 0 => tuple,
            Term::Success(call) => self.intern(Term::Returned(call)),
            _ => {
                let key = self.number(U256::from(index));
                self.part(tuple, key)
            }
        }
    }

    pub(crate) fn load(&mut self, place: TermId) -> TermId {
        match self[place] {
            Term::Choice(condition, then, otherwise) => {
                let (then, otherwise) = (self.load(then), self.load(otherwise));
                self.choice(condition, then, otherwise)
            }
            _ if self.is_place(place) => self.intern(Term::Load(place)),
            _ => place,
        }
    }

    pub(super) fn keys_differ(&self, left: TermId, right: TermId) -> bool {
        let is_name = |id| matches!(self[id], Term::Field(_) | Term::Length);
        left != right && (is_name(left) || is_name(right) || self.constant(left).and(self.constant(right)).is_some())
    }
}

fn may_be_negative(value: U256) -> bool {
    value.bit(255) && value != U256::MAX
}
