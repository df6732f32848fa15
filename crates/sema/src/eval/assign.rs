//! Assignments, to variables, to memory and to storage.

use miesc_syntax::Span;

use super::*;
use crate::ir::{Expr, ExprKind, LocalId};
use crate::term::{Op, Sort};

/// Something that can be assigned to, with its indices evaluated once.
enum Target {
    /// A variable, or the part of it that these keys lead to.
    Local(LocalId, Vec<TermId>),
    Storage(TermId),
    /// Memory that no variable holds.
    Untracked(TermId),
}

impl<'m> Evaluator<'m, '_> {
    pub(super) fn mutate(&mut self, expr: &'m Expr) -> TermId {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Assign { target, value } => {
                let value = self.eval(value);
                self.assign(target, value, span);
                value
            }
            ExprKind::Update { target, op, arithmetic, operand, yields_old } => {
                let operand = self.value(operand);
                let location = self.target(target);
                let old = self.current(&location, target.span);
                self.terms().refine(old, (&target.ty).into());
                let new = self.binary(*op, *arithmetic, (old, operand), expr);
                self.put(location, new, false, span);
                if *yields_old { old } else { new }
            }
            ExprKind::Delete(target) => {
                let location = self.target(target);
                self.put(location, TermId::ZERO, true, span);
                TermId::ZERO
            }
            ExprKind::Push(array, element) => {
                let element = element.as_ref().map(|element| self.value(element));
                let (array, length) = self.resize(array, Op::Add, span);
                let place = self.terms().part(array, length);
                let Some(element) = element else { return place };
                self.store(place, element, false, span);
                self.terms().arithmetic(Op::Add, length, TermId::ONE)
            }
            ExprKind::Pop(array) => self.resize(array, Op::Sub, span).1,
            _ => TermId::ZERO,
        }
    }

    /// Gives the array's place and its length before the change.
    fn resize(&mut self, array: &'m Expr, op: Op, span: Span) -> (TermId, TermId) {
        let array = self.locate(array);
        let place = self.terms().part(array, TermId::LENGTH);
        let old = self.read(place, span);
        let new = self.terms().arithmetic(op, old, TermId::ONE);
        self.store(place, new, false, span);
        (array, old)
    }

    fn assign(&mut self, target: &'m Expr, value: TermId, span: Span) {
        let ExprKind::Tuple(targets) = &target.kind else {
            let location = self.target(target);
            return self.put(location, value, target.ty.has_dynamic_length(), span);
        };
        for (index, target) in targets.iter().enumerate() {
            if let Some(target) = target {
                let component = self.terms().component(value, index);
                self.assign(target, component, span);
            }
        }
    }

    fn target(&mut self, expr: &'m Expr) -> Target {
        let sort = Sort::from(&expr.ty);
        let term = match &expr.kind {
            ExprKind::Local(local) => return Target::Local(*local, Vec::new()),
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => {
                let (base, key) = (self.target(base), self.key(expr));
                let base = match base {
                    Target::Local(local, mut keys) if !self.trace.terms.is_place(self.state.locals[local.index()]) => {
                        keys.push(key);
                        return Target::Local(local, keys);
                    }
                    Target::Local(local, _) => self.state.locals[local.index()],
                    Target::Storage(term) | Target::Untracked(term) => term,
                };
                self.terms().part(base, key)
            }
            _ => self.locate(expr),
        };
        self.terms().refine(term, sort);
        if self.trace.terms.is_place(term) { Target::Storage(term) } else { Target::Untracked(term) }
    }

    fn current(&mut self, target: &Target, span: Span) -> TermId {
        match target {
            Target::Local(local, keys) => {
                keys.iter().fold(self.state.locals[local.index()], |whole, &key| self.terms().part(whole, key))
            }
            Target::Storage(term) | Target::Untracked(term) => self.read(*term, span),
        }
    }

    fn put(&mut self, target: Target, value: TermId, clears: bool, span: Span) {
        match target {
            Target::Local(local, keys) if keys.is_empty() => self.bind(local, value, span),
            Target::Local(local, keys) => {
                let value = self.read(value, span);
                let variable = &mut self.state.locals[local.index()];
                *variable = replace(&mut self.trace.terms, *variable, &keys, value);
            }
            Target::Storage(place) => {
                let value = self.read(value, span);
                self.store(place, value, clears, span);
            }
            Target::Untracked(_) => {}
        }
    }
}

fn replace(terms: &mut Terms, whole: TermId, keys: &[TermId], value: TermId) -> TermId {
    let Some((&key, deeper)) = keys.split_first() else { return value };
    let part = if deeper.is_empty() { TermId::ZERO } else { terms.part(whole, key) };
    let part = replace(terms, part, deeper, value);
    terms.intern(Term::With(whole, key, part))
}
