//! Expressions.

use miesc_syntax::ast::BinaryOp;

use super::*;
use crate::ir::{self, Builtin, Callee, Effect, Env, Expr, ExprKind};
use crate::model::{Int, Type};
use crate::term::{Op, Origin};

impl<'m> Evaluator<'m, '_> {
    /// An array, a struct or a mapping in storage evaluates to its place; anything else to its value.
    pub(super) fn eval(&mut self, expr: &'m Expr) -> TermId {
        let term = self.locate(expr);
        if expr.ty.is_reference() { term } else { self.read_as(term, expr) }
    }

    pub(super) fn value(&mut self, expr: &'m Expr) -> TermId {
        let term = self.locate(expr);
        self.read_as(term, expr)
    }

    pub(super) fn values(&mut self, exprs: &'m [Expr]) -> Vec<TermId> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn read_as(&mut self, term: TermId, expr: &Expr) -> TermId {
        // A local that holds a place is a pointer, even if its type is not known.
        if matches!(expr.kind, ExprKind::Local(_)) && expr.ty == Type::Unknown {
            return term;
        }
        let value = self.read(term, expr.span);
        self.terms().refine(value, (&expr.ty).into())
    }

    /// Like `eval`, but all that is in storage evaluates to its place.
    pub(super) fn locate(&mut self, expr: &'m Expr) -> TermId {
        self.run.steps += 1;
        self.run.depth += 1;
        let term = self.compute(expr);
        self.run.depth -= 1;
        self.terms().refine(term, (&expr.ty).into())
    }

    fn compute(&mut self, expr: &'m Expr) -> TermId {
        let span = expr.span;
        let term = match &expr.kind {
            ExprKind::Const(value) => Term::Const(*value),
            ExprKind::Text(text) => Term::Text(text.clone()),
            ExprKind::Selector(name) => Term::Selector(name.clone()),
            ExprKind::Function(callee) => self.resolve(*callee).map_or(Term::AnyKey, Term::Function),
            ExprKind::Env(env @ (Env::Sender | Env::This | Env::Data | Env::DataSize | Env::FreeMemory)) => {
                Term::Env(*env)
            }
            ExprKind::Env(env) => return self.observe(Term::Env(*env), expr),
            ExprKind::Local(local) => return self.state.locals[local.index()],
            ExprKind::State(variable) if self.model[*variable].is_constant() => return self.constant(*variable, span),
            ExprKind::State(variable) => Term::State(*variable),
            ExprKind::Slot { slot, transient } => match self.eval(slot) {
                place if self.trace.terms.is_place(place) => return place,
                slot => Term::Slot { slot, transient: *transient },
            },
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => {
                let (base, key) = (self.locate(base), self.key(expr));
                return self.terms().part(base, key);
            }
            ExprKind::Not(operand) => {
                let condition = self.condition(operand);
                return self.terms().not(condition);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), _, left, right) => {
                return self.logical(*op, left, right);
            }
            // Assembly evaluates from right to left.
            ExprKind::Binary(op, arithmetic @ ir::Arithmetic::Assembly, left, right) => {
                let (right, left) = (self.value(right), self.value(left));
                return self.binary(*op, *arithmetic, (left, right), expr);
            }
            ExprKind::Binary(op, arithmetic, left, right) => {
                let operands = (self.value(left), self.value(right));
                return self.binary(*op, *arithmetic, operands, expr);
            }
            ExprKind::Convert(operand) => return self.convert(operand, expr),
            ExprKind::Choice(parts) => return self.choice(parts),
            ExprKind::Tuple(parts) => Term::Tuple(
                parts.iter().map(|part| part.as_ref().map_or(TermId::ZERO, |part| self.eval(part))).collect(),
            ),
            ExprKind::Record(fields) => {
                return fields.iter().fold(TermId::ZERO, |record, (name, value)| {
                    let (value, key) = (self.value(value), self.terms().intern(Term::Field(name.clone())));
                    self.terms().intern(Term::With(record, key, value))
                });
            }
            ExprKind::Assign { .. }
            | ExprKind::Update { .. }
            | ExprKind::Delete(_)
            | ExprKind::Push(..)
            | ExprKind::Pop(_) => {
                return self.mutate(expr);
            }
            ExprKind::Internal(Callee::Routine(routine), args) => return self.assembly_call(*routine, args),
            ExprKind::Internal(callee, args) => return self.call_function(self.resolve(*callee), args, expr),
            ExprKind::Indirect(function, args) => {
                let function = self.value(function);
                let known = if let Term::Function(id) = self.trace.terms[function] { Some(id) } else { None };
                return self.call_function(known, args, expr);
            }
            ExprKind::External(external) => return self.external_call(expr, external),
            ExprKind::Builtin(builtin, args) => {
                let term = Term::Apply(*builtin, self.values(args).into());
                if matches!(builtin, Builtin::Other | Builtin::Allocate) {
                    term
                } else {
                    return self.observe(term, expr);
                }
            }
            ExprKind::Effect(effect, args) => return self.effect(*effect, args, expr),
            ExprKind::Unknown(args) => return self.call_function(None, args, expr),
        };
        self.terms().intern(term)
    }

    fn observe(&mut self, term: Term, expr: &Expr) -> TermId {
        let term = self.terms().intern(term);
        self.emit(EventKind::Compute(term), expr.span);
        term
    }

    fn call_function(&mut self, function: Option<FunctionId>, args: &'m [Expr], expr: &Expr) -> TermId {
        match function {
            Some(function) => self.internal_call(function, args, expr.span),
            None => {
                let operands = self.values(args);
                let result = self.unknown(operands);
                self.emit(EventKind::Compute(result), expr.span);
                result
            }
        }
    }

    /// The key of a field, an element or a length.
    pub(super) fn key(&mut self, part: &'m Expr) -> TermId {
        match &part.kind {
            ExprKind::Field(_, name) => self.terms().intern(Term::Field(name.clone())),
            ExprKind::Index(_, index) => self.value(index),
            _ => TermId::LENGTH,
        }
    }

    fn logical(&mut self, op: BinaryOp, left: &'m Expr, right: &'m Expr) -> TermId {
        let left = self.condition(left);
        let undecided = if op == BinaryOp::And { left } else { self.terms().not(left) };
        let right = self.provided(undecided, |this| this.condition(right));
        if op == BinaryOp::And { self.terms().and(left, right) } else { self.terms().or(left, right) }
    }

    fn choice(&mut self, [condition, then, otherwise]: &'m [Expr; 3]) -> TermId {
        let holds = self.condition(condition);
        self.emit(EventKind::Condition(holds, Test::Branch), condition.span);
        let fails = self.terms().not(holds);
        let then = self.provided(holds, |this| this.eval(then));
        let otherwise = self.provided(fails, |this| this.eval(otherwise));
        self.terms().choice(holds, then, otherwise)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        mode: ir::Arithmetic,
        (left, right): (TermId, TermId),
        expr: &Expr,
    ) -> TermId {
        let terms = self.terms();
        let op = match op {
            BinaryOp::Eq => return terms.equal(left, right),
            BinaryOp::Ne => return terms.differ(left, right),
            BinaryOp::Lt => return terms.less(left, right),
            BinaryOp::Gt => return terms.less(right, left),
            BinaryOp::Le | BinaryOp::Ge => {
                let opposite = if op == BinaryOp::Le { terms.less(right, left) } else { terms.less(left, right) };
                return terms.not(opposite);
            }
            _ => Op::of(op).expect("comparisons have returned"),
        };
        let result = terms.arithmetic(op, left, right);
        let is_known = terms.constant(result).is_some();
        if let (Type::Int(ty), false) = (&expr.ty, is_known || mode == ir::Arithmetic::Assembly) {
            let deliberate = mode == ir::Arithmetic::Unchecked;
            let arithmetic =
                Arithmetic { op, left, right, result, ty: *ty, wraps: deliberate || self.wraps, deliberate };
            self.emit(EventKind::Arithmetic(arithmetic), expr.span);
            // The compiler's check is all that many a debit has for a guard.
            if op == Op::Sub
                && !arithmetic.wraps
                && !ty.signed
                && self.trace.terms.origin(left).intersects(Origin::LOOKED_UP)
            {
                let short = self.terms().less(left, right);
                let covered = self.terms().not(short);
                self.assume(covered);
            }
        }
        result
    }

    fn convert(&mut self, operand: &'m Expr, expr: &Expr) -> TermId {
        let value = self.eval(operand);
        let from = match self.model.underlying(&operand.ty) {
            Type::Int(from) => from,
            Type::Literal => Int::WORD,
            Type::FixedBytes(size) => Int::unsigned(8 * u16::from(size)),
            _ => return value,
        };
        match expr.ty {
            Type::Int(to) if !to.holds(from) => {
                if self.trace.terms.constant(value).is_none() {
                    self.emit(EventKind::Narrowing { value, from, to }, expr.span);
                }
                // A change of sign alone keeps every bit, and conditions on the value still speak of it.
                if to.bits >= from.bits { value } else { self.terms().narrow(to, value) }
            }
            _ => value,
        }
    }

    fn effect(&mut self, effect: Effect, args: &'m [Expr], expr: &Expr) -> TermId {
        if let (Effect::Require | Effect::Assert, [condition]) = (effect, args) {
            let condition = self.condition(condition);
            let test = if effect == Effect::Assert { Test::Assert } else { Test::Require };
            self.emit(EventKind::Condition(condition, test), expr.span);
            self.assume(condition);
            return TermId::ZERO;
        }
        let operands: Vec<_> =
            if effect == Effect::Emit { self.values(args) } else { args.iter().map(|arg| self.eval(arg)).collect() };
        match (effect, operands.as_slice()) {
            (Effect::Revert, _) => self.revert(),
            (Effect::Halt | Effect::SelfDestruct, _) => {
                if let (Effect::SelfDestruct, &[heir]) = (effect, operands.as_slice()) {
                    self.emit(EventKind::SelfDestruct(heir), expr.span);
                }
                self.run.halts += u32::from(std::mem::take(&mut self.live));
            }
            (Effect::Emit, _) => self.emit(EventKind::Emit(operands.into()), expr.span),
            (Effect::MemoryLoad, &[address]) => return self.memory_load(address),
            (Effect::MemoryStore, &[address, value]) => self.memory_store(address, value),
            (Effect::MemoryHash, &[address, length]) => return self.memory_hash(address, length),
            (Effect::CalldataCopy, &[address, ..]) => {
                let data = self.terms().intern(Term::Env(Env::Data));
                self.memory_store(address, data);
            }
            (Effect::ReturnData, _) => {
                let returned = self.run.last_call.unwrap_or(TermId::ZERO);
                return self.terms().part(returned, TermId::LENGTH);
            }
            _ => {}
        }
        TermId::ZERO
    }
}
