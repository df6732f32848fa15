//! Ranges of bits within a word, as assembly packs and unpacks them.

use super::{Op, Sort, Term, TermId, Terms};
use crate::U256;
use crate::model::Int;

const WORD_BITS: usize = 256;

impl Terms {
    /// The number that `width` bits of a word make, from bit `start` on.
    pub(crate) fn bits(&mut self, word: TermId, start: usize, width: usize) -> TermId {
        if start == 0 && self.width(word) <= width {
            return word;
        }
        if start >= self.width(word) {
            return TermId::ZERO;
        }
        let ones = U256::MAX >> (WORD_BITS - width);
        match self[word] {
            Term::Const(value) => return self.number((value >> start) & ones),
            Term::Binary(Op::BitOr, left, right) => {
                let (left, right) = (self.bits(left, start, width), self.bits(right, start, width));
                return self.arithmetic(Op::BitOr, left, right);
            }
            Term::Binary(Op::BitAnd, inner, mask) => match self.constant(mask).map(|mask| (mask >> start) & ones) {
                Some(kept) if kept.is_zero() => return TermId::ZERO,
                Some(kept) if kept == ones => return self.bits(inner, start, width),
                _ => {}
            },
            Term::Binary(Op::Shl, inner, distance) => match self.distance(distance) {
                Some(distance) if start + width <= distance => return TermId::ZERO,
                Some(distance) if start >= distance => return self.bits(inner, start - distance, width),
                _ => {}
            },
            _ => {}
        }
        let distance = self.number(U256::from(start));
        let shifted = if start == 0 { word } else { self.intern(Term::Binary(Op::Shr, word, distance)) };
        if start + width >= WORD_BITS { shifted } else { self.narrow(Int::unsigned(width as u16), shifted) }
    }

    /// `shr(160, word)` or `and(word, 0xff)`, where the word is several values side by side.
    pub(super) fn unpacked(&mut self, op: Op, word: TermId, operand: TermId) -> Option<TermId> {
        let (left, right) = self.operands_of(Op::BitOr, word)?;
        self.operands_of(Op::Shl, left).or(self.operands_of(Op::Shl, right))?;
        let (start, width) = match op {
            Op::Shr => self.distance(operand).map(|distance| (distance, WORD_BITS - distance))?,
            _ => {
                self.constant(operand).filter(|mask| mask.count_ones() == mask.bit_len()).map(|it| (0, it.bit_len()))?
            }
        };
        (width > 0 && width % 8 == 0).then(|| self.bits(word, start, width))
    }

    fn distance(&self, id: TermId) -> Option<usize> {
        self.constant(id).map(|distance| distance.saturating_to()).filter(|&distance| distance < WORD_BITS)
    }

    /// How many of a value's bits can be set.
    fn width(&self, id: TermId) -> usize {
        match (&self[id], self.sort(id)) {
            (Term::Const(value), _) => value.bit_len(),
            (_, Sort::Bool) => 1,
            (_, Sort::Address) => 160,
            (_, Sort::Int(int)) if !int.signed => int.bits.into(),
            _ => WORD_BITS,
        }
    }
}
