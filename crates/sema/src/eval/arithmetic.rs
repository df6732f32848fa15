//! Operators and conversions.

use miesc_syntax::ast::BinaryOp;

use super::*;
use crate::U256;
use crate::ir::{self, Builtin, Env, Expr};
use crate::model::{Int, Type};
use crate::term::{Op, Origin, Sort};

impl<'m> Evaluator<'m, '_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        mode: ir::Arithmetic,
        (left, right): (TermId, TermId),
        expr: &Expr,
    ) -> TermId {
        let Some(op) = Op::of(op) else { return self.compare(op, left, right) };
        let Type::Int(ty) = expr.ty else { return self.terms().arithmetic(op, left, right) };
        let terms = self.terms();
        let is_negative = |id| ty.signed && terms.constant(id).is_some_and(|value| value.bit(255));
        let result = if matches!(op, Op::Div | Op::Mod | Op::Shr) && (is_negative(left) || is_negative(right)) {
            terms.intern(Term::Binary(op, left, right))
        } else {
            terms.arithmetic(op, left, right)
        };
        if terms.constant(result).is_some() {
            // `~uint8(1)` and `unchecked { uint8(255) + 1 }` have eight bits.
            return terms.narrow(ty, result);
        }
        let in_assembly = mode == ir::Arithmetic::Assembly;
        if mode == ir::Arithmetic::Modular || in_assembly && self.computes_no_amount(result) {
            return result;
        }
        let deliberate = in_assembly || mode == ir::Arithmetic::Unchecked;
        let wraps = deliberate || self.wraps;
        let arithmetic = Arithmetic { op, left, right, result, ty, wraps, deliberate, in_assembly };
        self.emit(EventKind::Arithmetic(arithmetic), expr.span);
        // The compiler's check is all that many a debit has for a guard.
        if op == Op::Sub && !wraps && !ty.signed && self.trace.terms.origin(left).intersects(Origin::LOOKED_UP) {
            let covered = self.compare(BinaryOp::Ge, left, right);
            self.assume(covered);
        }
        result
    }

    /// `and(ok, iszero(x))` is logic, and `add(data, 32)` and `add(list.slot, 1)` are addresses.
    fn computes_no_amount(&self, result: TermId) -> bool {
        let terms = &self.trace.terms;
        terms.sort(result) == Sort::Bool || self.is_pointer(result)
    }

    fn is_pointer(&self, id: TermId) -> bool {
        let terms = &self.trace.terms;
        match terms[id] {
            Term::Env(Env::FreeMemory) | Term::Apply(Builtin::Slot, _) => true,
            Term::Binary(Op::Add | Op::Sub, left, right) => self.is_pointer(left) || self.is_pointer(right),
            Term::Varying(_, initial) => self.is_pointer(initial),
            _ => matches!(terms.sort(id), Sort::Sequence | Sort::Aggregate),
        }
    }

    fn compare(&mut self, op: BinaryOp, left: TermId, right: TermId) -> TermId {
        let terms = self.terms();
        let positive = match op {
            BinaryOp::Eq | BinaryOp::Ne => terms.equal(left, right),
            BinaryOp::Lt | BinaryOp::Ge => terms.less(left, right),
            _ => terms.less(right, left),
        };
        if matches!(op, BinaryOp::Ne | BinaryOp::Ge | BinaryOp::Le) { terms.not(positive) } else { positive }
    }

    /// An operand as assembly sees it, with a `bytes4` at the top of its word.
    pub(super) fn word(&mut self, operand: &'m Expr) -> TermId {
        let value = self.value(operand);
        if let Type::FixedBytes(size) = operand.ty { self.resized_bytes(value, size, 32) } else { value }
    }

    /// A constant that assembly has assigned, without the bits that the variable's type lacks.
    pub(super) fn cleaned(&mut self, value: TermId, ty: &Type) -> TermId {
        let Some(number) = self.trace.terms.constant(value) else { return value };
        match *ty {
            Type::Int(int @ Int { signed: false, .. }) => self.terms().narrow(int, value),
            Type::FixedBytes(size) if number.byte_len() > usize::from(size) => self.resized_bytes(value, 32, size),
            _ => value,
        }
    }

    /// A constant `bytes4` is held as the number that its literal spells, and grows or shrinks at its low end.
    fn resized_bytes(&mut self, value: TermId, from: u8, to: u8) -> TermId {
        let fits = |number: &U256| number.byte_len() <= usize::from(from);
        let Some(number) = self.trace.terms.constant(value).filter(fits) else { return value };
        let distance = 8 * usize::from(from.abs_diff(to));
        self.terms().number(if to > from { number << distance } else { number >> distance })
    }

    pub(super) fn convert(&mut self, operand: &'m Expr, expr: &Expr) -> TermId {
        let value = self.eval(operand);
        if let (&Type::FixedBytes(from), &Type::FixedBytes(to)) = (&operand.ty, &expr.ty) {
            return self.resized_bytes(value, from, to);
        }
        let from = match self.model.underlying(&operand.ty) {
            Type::Int(from) => from,
            Type::Literal => Int::WORD,
            Type::FixedBytes(size) => Int::unsigned(8 * u16::from(size)),
            _ => return value,
        };
        match expr.ty {
            Type::Int(to) if !to.holds(from) => {
                if self.trace.terms.constant(value).is_some() {
                    return self.terms().narrow(to, value);
                }
                self.emit(EventKind::Narrowing { value, from, to }, expr.span);
                // A change of sign alone keeps every bit, and conditions on the value still speak of it.
                if to.bits >= from.bits { value } else { self.terms().narrow(to, value) }
            }
            _ => value,
        }
    }
}
