//! Values of the form `x * y / d`, and which way they round.
//!
//! Every library writes `mulDiv` in its own way, often with 512-bit arithmetic for large products. So a term is not
//! matched against known shapes. It is run on sample numbers, and is a ratio if it gives a ratio's results.

use smallvec::{SmallVec, smallvec};

use super::Facts;
use crate::U256;
use crate::ir::Builtin;
use crate::term::{Op, Term, TermId};

/// How many terms may lie between a value and its division, or between a numerator and its product.
const MAX_WRAPPERS: usize = 12;
/// How many operations one run on a sample may take.
const MAX_STEPS: u32 = 256;

/// Values for `x`, `y` and `d`. They leave remainders of zero, and of below and above half of the divisor.
const SAMPLES: [[u128; 3]; 6] = [
    [7, 5, 3],
    [11, 2, 7],
    [6, 10, 4],
    [0x9e37_79b9_7f4a_7c15_f39c_c061, 0xbf58_476d_1ce4_e5b9_94d0_49bb, 0x2545_f491_4f6c_dd1d],
    [0xd6e8_feb8_6659_fd93_a076_1d65, 0xe703_7ed1_a0b4_28db_8ebc_6af1, 0x5899_65cc_7537_4cc3_1d8e_4e27],
    [0xc2b2_ae3d_27d4_eb4f_1656_67b1, 0x85eb_ca77_c2b2_ae63_27d4_eb2f, 1009],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio {
    /// In a plain `x / d` the second is one.
    pub factors: [TermId; 2],
    pub divisor: TermId,
    pub rounding: Rounding,
    /// The result of the division itself, before any correction for rounding.
    pub quotient: TermId,
}

impl Ratio {
    /// Whether the numerator is a product, which keeps the precision that dividing first would lose.
    pub fn is_scaled(&self) -> bool {
        self.factors[1] != TermId::ONE
    }

    /// Each factor with the other.
    pub fn factor_pairs(&self) -> [(TermId, TermId); 2] {
        let [x, y] = self.factors;
        [(x, y), (y, x)]
    }
}

impl Rounding {
    fn divide(self, numerator: U256, divisor: U256) -> Option<U256> {
        let added = match self {
            Self::Down => U256::ZERO,
            Self::Up => divisor.checked_sub(U256::ONE)?,
            Self::Nearest => divisor >> 1,
        };
        numerator.checked_add(added)?.checked_div(divisor)
    }
}

impl Facts<'_, '_> {
    /// The ratio that a value is, whether it is written inline or computed by a library.
    pub fn ratio(&self, value: TermId) -> Option<Ratio> {
        let terms = &self.terms;
        let is_division = |&id: &TermId| matches!(terms[id], Term::Binary(Op::Div, ..));
        let quotient = self.wrapped_by(value, true).into_iter().find(is_division)?;
        self.ratios.get(value, || self.ratio_around(value, quotient))
    }

    fn ratio_around(&self, value: TermId, quotient: TermId) -> Option<Ratio> {
        let terms = &self.terms;
        let (numerator, divisor) = terms.operands_of(Op::Div, quotient)?;
        // The innermost first: `(x * y + d - 1) / d` is `x * y / d` rounded up, and not a sum rounded down.
        self.wrapped_by(numerator, false).into_iter().rev().find_map(|part| {
            let (x, y) = terms.operands_of(Op::Mul, part).unwrap_or((part, TermId::ONE));
            let [x, y, divisor] = [x, y, divisor].map(|operand| terms.unfolded(operand));
            let rounding = self.rounding_of(value, part, [x, y, divisor])?;
            Some(Ratio { factors: [x, y], divisor, rounding, quotient })
        })
    }

    /// The ratios among the [`Self::alternatives`] of a value, as in `supply == 0 ? assets : assets * supply / total`.
    pub fn ratios(&self, value: TermId) -> impl Iterator<Item = Ratio> {
        self.alternatives(value).into_iter().filter_map(|alternative| self.ratio(alternative))
    }

    /// A value and what it adjusts for rounding or picks between, the outermost first.
    fn wrapped_by(&self, value: TermId, enters_products: bool) -> SmallVec<[TermId; MAX_WRAPPERS]> {
        let mut found: SmallVec<_> = smallvec![value];
        let mut next = 0;
        while next < found.len() && found.len() + 2 <= MAX_WRAPPERS {
            match self.terms[found[next]] {
                Term::Opaque(inner) | Term::Binary(Op::Sub, inner, _) => found.push(inner),
                Term::Binary(Op::Add, left, right) | Term::Choice(_, left, right) => found.extend([left, right]),
                // `toUint(x > 0) * ((x - 1) / d + 1)`
                Term::Binary(Op::Mul, left, right) if enters_products => found.extend([left, right]),
                _ => {}
            }
            next += 1;
        }
        found
    }

    fn rounding_of(&self, value: TermId, product: TermId, operands: [TermId; 3]) -> Option<Rounding> {
        let mut fitting: SmallVec<[_; 3]> = smallvec![Rounding::Down, Rounding::Up, Rounding::Nearest];
        for numbers in SAMPLES {
            let given = std::array::from_fn(|index| {
                let operand = operands[index];
                let first_use = operands.iter().position(|&other| other == operand).unwrap_or(index);
                (operand, self.terms.constant(operand).unwrap_or(U256::from(numbers[first_use])))
            });
            let result = Sample { facts: self, given, product, steps: 0 }.run(value)?;
            let [(_, x), (_, y), (_, divisor)] = given;
            let numerator = x.checked_mul(y)?;
            fitting.retain(|rounding| rounding.divide(numerator, divisor) == Some(result));
        }
        fitting.first().copied()
    }
}

/// One run of a term, with numbers for the operands of the ratio that it may be.
struct Sample<'f> {
    facts: &'f Facts<'f, 'f>,
    given: [(TermId, U256); 3],
    product: TermId,
    steps: u32,
}

impl Sample<'_> {
    /// `None` if the term depends on anything else.
    fn run(&mut self, id: TermId) -> Option<U256> {
        if let Some(&(_, number)) = self.given.iter().find(|&&(operand, _)| operand == id) {
            return Some(number);
        }
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return None;
        }
        match self.facts.terms[id] {
            Term::Const(number) => Some(number),
            Term::Opaque(inner) => self.run(inner),
            Term::Not(inner) => Some(U256::from(self.run(inner)?.is_zero())),
            Term::Binary(Op::Mod, product, modulus) if let Some(&[x, y]) = self.mulmod_operands(product) => {
                Some(self.run(x)?.mul_mod(self.run(y)?, self.run(modulus)?))
            }
            Term::Binary(op, left, right) => op.apply(self.run(left)?, self.run(right)?),
            Term::Choice(condition, then, otherwise)
                if then == TermId::ZERO || otherwise == TermId::ZERO || self.tests_product(condition) =>
            {
                let holds = !self.run(condition)?.is_zero();
                self.run(if holds { then } else { otherwise })
            }
            _ => {
                let &[x, y, modulus] = self.mulmod_operands(id)? else { return None };
                Some(self.run(x)?.mul_mod(self.run(y)?, self.run(modulus)?))
            }
        }
    }

    /// Samples cannot find every branch, so only tests of the product's size or remainder may pick a result.
    fn tests_product(&self, condition: TermId) -> bool {
        self.facts.depends_on(condition, |id| id == self.product || self.mulmod_operands(id).is_some())
    }

    fn mulmod_operands(&self, id: TermId) -> Option<&[TermId]> {
        let terms = &self.facts.terms;
        let Term::Apply(Builtin::Other, operands) = &terms[terms.unfolded(id)] else { return None };
        let (&name, operands) = operands.split_last()?;
        matches!(&terms[name], Term::Text(name) if **name == *b"mulmod").then_some(operands)
    }
}
