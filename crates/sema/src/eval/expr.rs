//! Expressions.

use miesc_syntax::Span;
use miesc_syntax::ast::BinaryOp;

use super::*;
use crate::ir::{self, Builtin, Callee, Effect, Env, Expr, ExprKind};
use crate::model::Type;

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
        self.spell(term, expr);
        self.terms().refine(term, (&expr.ty).into())
    }

    fn compute(&mut self, expr: &'m Expr) -> TermId {
        let span = expr.span;
        let term = match &expr.kind {
            ExprKind::Const(value) => Term::Const(*value),
            ExprKind::Text(text) => Term::Text(text.clone()),
            ExprKind::Selector(name) => Term::Selector(name.clone()),
            ExprKind::Function(callee) => self.resolve(*callee).map_or(Term::AnyKey, Term::Function),
            ExprKind::Env(env) => return self.environment(*env, expr),
            ExprKind::Local(local) => return self.state.locals[local.index()],
            ExprKind::State(variable) => return self.variable(*variable, span),
            ExprKind::Slot { slot, transient } => {
                let slot = self.eval(slot);
                if expr.ty != Type::WORD {
                    return self.pointer_to(slot, &expr.ty);
                }
                let occupants = self.occupants(slot, *transient, expr);
                return self.read_slot(&occupants, span);
            }
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => {
                let (whole, key) = (self.locate(base), self.key(expr));
                return self.part(whole, &base.ty, key);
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
                let (right, left) = (self.word(right), self.word(left));
                return self.binary(*op, *arithmetic, (left, right), expr);
            }
            ExprKind::Binary(op, arithmetic, left, right) => {
                let operands = (self.value(left), self.value(right));
                return self.binary(*op, *arithmetic, operands, expr);
            }
            ExprKind::Convert(operand) => return self.convert(operand, expr),
            ExprKind::Choice(parts) => return self.choice(parts),
            // `[first, second]` is an array in memory, which holds copies.
            ExprKind::Tuple(parts) if expr.ty.is_reference() => {
                Term::Tuple(parts.iter().flatten().map(|part| self.value(part)).collect())
            }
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
            ExprKind::Internal(callee, args) => {
                let (function, arguments) = (self.resolve(*callee), self.arguments(args));
                return function.map_or(TermId::ZERO, |function| self.internal_call(function, &arguments, span));
            }
            ExprKind::Indirect(function, args) => return self.indirect_call(function, args, expr),
            ExprKind::External(external) => return self.external_call(expr, external, None),
            ExprKind::Builtin(Builtin::Slot, variable) => return self.slot_of(&variable[0]),
            ExprKind::Builtin(Builtin::Offset, variable) => return self.offset_of(&variable[0]),
            ExprKind::Builtin(builtin, args) => return self.builtin(*builtin, args, expr),
            ExprKind::Effect(effect, args) => return self.effect(*effect, args, expr),
            ExprKind::Unknown(args) => {
                let operands = self.values(args);
                return self.unknown_result(operands, span);
            }
        };
        self.terms().intern(term)
    }

    fn environment(&mut self, env: Env, expr: &Expr) -> TermId {
        let mut term = self.env(env);
        if env == Env::GasLeft {
            let time = self.fresh();
            term = self.terms().renew(term, time, term);
        }
        let is_plain = matches!(env, Env::Sender | Env::This | Env::Data | Env::DataSize | Env::FreeMemory);
        if !is_plain && self.trace.terms[term] == Term::Env(env) {
            self.emit(EventKind::Compute(term), expr.span);
        }
        term
    }

    fn builtin(&mut self, builtin: Builtin, args: &'m [Expr], expr: &Expr) -> TermId {
        let operands = self.values(args).into();
        let mut term = self.terms().intern(Term::Apply(builtin, operands));
        // `before = address(this).balance; hook.run(); address(this).balance - before`
        if matches!(builtin, Builtin::Balance | Builtin::CodeSize) && self.state.last_payment != 0 {
            term = self.trace.terms.renew(term, self.state.last_payment, term);
        }
        if !matches!(builtin, Builtin::Other | Builtin::Allocate) {
            self.emit(EventKind::Compute(term), expr.span);
        }
        term
    }

    /// The result of code that is missing.
    pub(super) fn unknown_result(&mut self, operands: Vec<TermId>, span: Span) -> TermId {
        let result = self.unknown(operands);
        self.emit(EventKind::Compute(result), span);
        result
    }

    /// A constant's value, or any other variable's place.
    pub(super) fn variable(&mut self, variable: VariableId, span: Span) -> TermId {
        if self.model[variable].is_constant() {
            return self.constant(variable, span);
        }
        let shared = self.app_storage.filter(|_| self.is_app_storage(variable));
        self.terms().intern(Term::State(shared.unwrap_or(variable)))
    }

    pub(super) fn part(&mut self, whole: TermId, ty: &Type, key: TermId) -> TermId {
        match ty {
            Type::Mapping { .. } => {
                self.mappings.insert(whole);
            }
            // The length of `uint[3]` is in its type, and clearing the array does not change it.
            Type::Array { dynamic: false, .. } if key == TermId::LENGTH && whole == TermId::ZERO => {
                return self.unknown(Vec::new());
            }
            _ => {}
        }
        self.terms().part(whole, key)
    }

    /// Notes the words that the source has for a term.
    pub(super) fn spell(&mut self, term: TermId, expr: &Expr) {
        let kind = match expr.kind {
            ExprKind::State(variable) if self.model[variable].is_constant() => SpellingKind::Constant,
            ExprKind::Local(_) => SpellingKind::Variable,
            ExprKind::Assign { .. } | ExprKind::Delete(_) => return,
            _ => SpellingKind::Expression,
        };
        let spelling = Spelling { loc: self.loc(expr.span), kind, depth: self.activation.depth };
        self.trace.spell(term, spelling);
        let earlier = self.trace.terms.earlier(term);
        if earlier != term && !self.trace.terms.is_renewed(term) {
            self.trace.spell(earlier, spelling);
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
        let right = self.aside(undecided, !is_plain(right), |this| this.condition(right));
        self.adopt(undecided, right.state, None);
        if op == BinaryOp::And { self.terms().and(left, right.value) } else { self.terms().or(left, right.value) }
    }

    fn choice(&mut self, [condition, then, otherwise]: &'m [Expr; 3]) -> TermId {
        let holds = self.branch_condition(condition);
        self.emit(EventKind::Condition(holds, Test::Branch), condition.span);
        let fails = self.terms().not(holds);
        let first = self.aside(holds, !is_plain(then), |this| this.eval(then));
        let second = self.aside(fails, !is_plain(otherwise), |this| this.eval(otherwise));
        self.adopt(holds, first.state, second.state);
        let (mut first, mut second) = (first.value, second.value);
        // `fresh ? draft : orders[id]` is in memory if either side is, and so is a copy of the other.
        let is_pointer = self.trace.terms.is_place(first) && self.trace.terms.is_place(second);
        if !is_pointer && self.trace.terms.constant(holds).is_none() {
            (first, second) = (self.read(first, then.span), self.read(second, otherwise.span));
        }
        self.terms().choice(holds, first, second)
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
                if self.live && self.run.message.is_some() {
                    self.run.halted.push(self.state.clone());
                }
                self.run.halts += u32::from(std::mem::take(&mut self.live));
            }
            (Effect::Emit, _) => self.emit(EventKind::Emit(operands.into()), expr.span),
            (Effect::MemoryLoad, &[address]) => return self.memory_load(address, &args[0], expr.span),
            (Effect::MemoryStore, &[address, value]) => {
                self.memory_store(address, value);
                self.overwrite_referenced(&args[0], value);
            }
            (Effect::MemoryCopy | Effect::ReturnData, &[address, ref source @ ..]) => {
                self.forget_memory_from(address);
                let answer = self.run.last_call.filter(|_| effect == Effect::ReturnData);
                let copied = self.unknown(source.iter().copied().chain(answer).collect());
                self.overwrite_referenced(&args[0], copied);
            }
            (Effect::MemoryHash, &[address, length]) => return self.memory_hash(address, length),
            (Effect::CalldataCopy, &[address, ..]) => {
                let data = self.env(Env::Data);
                self.memory_store(address, data);
                self.overwrite_referenced(&args[0], data);
            }
            (Effect::ReturnData, _) => return self.answer_size(),
            _ => {}
        }
        TermId::ZERO
    }
}

/// Whether an expression plainly changes nothing.
pub(super) fn is_plain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Const(_) | ExprKind::Text(_) | ExprKind::Env(_) | ExprKind::Local(_) | ExprKind::State(_) => true,
        ExprKind::Field(inner, _) | ExprKind::Length(inner) | ExprKind::Not(inner) | ExprKind::Convert(inner) => {
            is_plain(inner)
        }
        ExprKind::Index(left, right) | ExprKind::Binary(_, _, left, right) => is_plain(left) && is_plain(right),
        _ => false,
    }
}
