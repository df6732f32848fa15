//! Assignments, to variables, to memory and to storage.

use miesc_syntax::Span;

use super::references::{Reference, Shared};
use super::slots::Occupant;
use super::*;
use crate::ir::{Expr, ExprKind};
use crate::term::Op;

/// Something that can be assigned to, with its indices evaluated once.
pub(super) enum Target {
    Local(Reference),
    Storage(TermId),
    /// The target of `sstore`.
    Slot(Vec<Occupant>),
    /// Memory that no variable holds.
    Untracked(TermId),
}

impl<'m> Evaluator<'m, '_> {
    pub(super) fn mutate(&mut self, expr: &'m Expr) -> TermId {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Assign { target, value } => {
                let (value, shared) = self.eval_with_shared(value);
                self.assign(target, value, shared, span);
                if let ExprKind::Local(local) = target.kind { self.state.locals[local.index()] } else { value }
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

    fn assign(&mut self, target: &'m Expr, value: TermId, shared: Vec<Shared>, span: Span) {
        if let ExprKind::Tuple(targets) = &target.kind {
            for (index, target) in targets.iter().enumerate() {
                if let Some(target) = target {
                    let (component, shared) =
                        (self.terms().component(value, index), self.shared_by_component(&shared, index));
                    self.assign(target, component, shared, span);
                }
            }
            return;
        }
        let location = self.target(target);
        let name = match &location {
            Target::Local(reference) if !shared.is_empty() => Some(reference.clone()),
            _ => None,
        };
        self.put(location, value, target.ty.has_dynamic_length(), span);
        if let Some(name) = name {
            self.alias(&name, shared);
        }
    }

    pub(super) fn target(&mut self, expr: &'m Expr) -> Target {
        let term = match &expr.kind {
            ExprKind::Local(local) => return Target::Local(Reference::whole(*local)),
            ExprKind::Slot { slot, transient } => {
                let slot = self.eval(slot);
                return Target::Slot(self.occupants(slot, *transient, expr));
            }
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Length(base) => {
                let (whole, key) = (self.target(base), self.key(expr));
                let whole = match whole {
                    Target::Local(mut it) if !self.trace.terms.is_place(self.state.locals[it.local.index()]) => {
                        it.keys.push(key);
                        return Target::Local(it);
                    }
                    Target::Local(reference) => self.state.locals[reference.local.index()],
                    Target::Storage(term) | Target::Untracked(term) => term,
                    Target::Slot(_) => TermId::ZERO,
                };
                let part = self.part(whole, &base.ty, key);
                self.spell(part, expr);
                part
            }
            _ => self.locate(expr),
        };
        self.terms().refine(term, (&expr.ty).into());
        if self.trace.terms.is_place(term) { Target::Storage(term) } else { Target::Untracked(term) }
    }

    pub(super) fn current(&mut self, target: &Target, span: Span) -> TermId {
        match target {
            Target::Local(reference) => self.value_of(reference),
            Target::Storage(term) | Target::Untracked(term) => self.read(*term, span),
            Target::Slot(occupants) => self.read_slot(occupants, span),
        }
    }

    fn put(&mut self, target: Target, value: TermId, clears: bool, span: Span) {
        match target {
            Target::Local(Reference { local, keys }) if keys.is_empty() => self.bind(local, value, span),
            Target::Local(part) => {
                let value = self.read(value, span);
                self.assign_part(&part, value);
            }
            Target::Storage(place) => {
                let value = self.read(value, span);
                self.forget_for_overlay(place);
                self.store(place, value, clears, span);
            }
            Target::Slot(occupants) => self.write_slot(&occupants, value, span),
            Target::Untracked(_) => {}
        }
    }
}
