//! Statements.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::ir::{self, Block, Expr, Local, LocalId, Stmt, StmtKind};

/// What follows the call of a `try`.
#[derive(Clone, Copy)]
pub(super) struct Clauses<'m> {
    results: &'m [LocalId],
    success: &'m Block,
    errors: &'m [LocalId],
    failures: &'m [Block],
}

impl<'m> Evaluator<'m, '_> {
    pub(super) fn block(&mut self, block: &'m Block) {
        self.run.depth += 1;
        for stmt in block {
            if self.live && !self.is_exhausted() {
                self.stmt(stmt);
            }
        }
        self.run.depth -= 1;
    }

    fn stmt(&mut self, stmt: &'m Stmt) {
        match &stmt.kind {
            // `success;` alone says that a value is ignored on purpose.
            StmtKind::Eval(expr @ Expr { kind: ir::ExprKind::Local(_), .. }) => {
                let value = self.eval(expr);
                let acknowledged = self.unknown(vec![value]);
                self.emit(EventKind::Compute(acknowledged), stmt.span);
            }
            StmtKind::Eval(expr) => {
                self.eval(expr);
            }
            StmtKind::Declare(locals, Some(value)) => {
                let (value, shared) = self.eval_with_shared(value);
                self.bind_all(locals.iter().copied(), value, stmt.span);
                for (index, local) in locals.iter().enumerate() {
                    let own = if locals.len() == 1 { shared.clone() } else { self.shared_by_component(&shared, index) };
                    if let &Some(local) = local {
                        self.alias(&references::Reference::whole(local), own);
                    }
                }
            }
            StmtKind::Declare(locals, None) => locals.iter().flatten().for_each(|&local| self.declare_empty(local)),
            StmtKind::If { arms, otherwise } => self.branches(arms, otherwise),
            StmtKind::Loop(repeat) => self.repeat(repeat, stmt.span),
            StmtKind::Try { call, results, success, errors, failures } => {
                self.attempt(call, Clauses { results, success, errors, failures });
            }
            StmtKind::Return(value) => {
                if let Some(value) = value {
                    let value = self.eval(value);
                    self.bind_all(self.activation.body.main.returns.iter().copied().map(Some), value, stmt.span);
                }
                self.leave(|activation| &mut activation.returns);
            }
            StmtKind::Break => self.leave(|activation| &mut activation.breaks),
            StmtKind::Continue => self.leave(|activation| &mut activation.continues),
            StmtKind::Placeholder => self.placeholder(),
        }
    }

    fn leave(&mut self, exits: for<'a> fn(&'a mut Activation<'m>) -> &'a mut Vec<State>) {
        if mem::take(&mut self.live) {
            exits(&mut self.activation).push(self.state.clone());
        }
    }

    fn declare_empty(&mut self, id: LocalId) {
        let local = &self.activation.body[id];
        let dangling = Term::Dangling(self.loc(local.span));
        self.state.locals[id.index()] =
            if local.points_to_storage { self.terms().intern(dangling) } else { TermId::ZERO };
    }

    fn bind_all(&mut self, locals: impl ExactSizeIterator<Item = Option<LocalId>>, value: TermId, span: Span) {
        let several = locals.len() > 1;
        for (index, local) in locals.enumerate() {
            if let Some(local) = local {
                let value = if several { self.terms().component(value, index) } else { value };
                self.bind(local, value, span);
            }
        }
    }

    pub(super) fn bind(&mut self, local: LocalId, value: TermId, span: Span) {
        let value = self.coerce(&self.activation.body[local], value, span);
        self.state.locals[local.index()] = value;
        self.note_binding(self.activation.frame, local, value);
    }

    pub(super) fn note_binding(&mut self, frame: FrameId, local: LocalId, value: TermId) {
        if self.notes_bindings {
            let entry = EntryId::new(self.trace.entries.len());
            self.trace.bindings.push(crate::trace::Binding { entry, frame, local, value });
        }
    }

    /// A storage pointer takes a place as it is; any other variable takes a copy of what the place holds.
    pub(super) fn coerce(&mut self, local: &Local, value: TermId, span: Span) -> TermId {
        let value = if local.points_to_storage { value } else { self.read(value, span) };
        let value = self.cleaned(value, &local.ty);
        self.terms().refine(value, (&local.ty).into())
    }

    pub(super) fn condition(&mut self, expr: &'m Expr) -> TermId {
        let value = self.value(expr);
        self.terms().truth(value)
    }

    fn branches(&mut self, arms: &'m [(Expr, Block)], mut otherwise: &'m Block) {
        let mut forks = Vec::new();
        for (condition, block) in arms {
            let value = self.branch_condition(condition);
            let decided = self.decided(value);
            if self.trace.terms.constant(decided).is_some() {
                self.emit(EventKind::Condition(value, Test::Branch), condition.span);
            }
            match decided {
                _ if !self.live => break,
                TermId::ZERO => {}
                TermId::ONE => {
                    otherwise = block;
                    break;
                }
                value => forks.push(self.fork(value, condition.span, |this| this.block(block))),
            }
        }
        self.block(otherwise);
        forks.into_iter().rev().for_each(|fork| self.merge(fork));
    }

    pub(super) fn branch_condition(&mut self, expr: &'m Expr) -> TermId {
        self.run.open_conditions += 1;
        let condition = self.condition(expr);
        self.run.open_conditions -= 1;
        condition
    }

    fn attempt(&mut self, call: &'m Expr, clauses: Clauses<'m>) {
        if let ir::ExprKind::External(external) = &call.kind {
            self.external_call(call, external, Some(clauses));
            return;
        }
        let (returned, succeeded) = (self.eval(call), self.unknown(Vec::new()));
        self.run_clauses(clauses, succeeded, returned, call.span, |_| returned);
    }

    /// `callee` runs what is known of the callee, which leaves no mark if the call fails, and gives its result.
    pub(super) fn run_clauses(
        &mut self,
        clauses: Clauses<'m>,
        succeeded: TermId,
        answer: TermId,
        span: Span,
        callee: impl FnOnce(&mut Self) -> TermId,
    ) {
        if !self.live {
            return;
        }
        let mut forks = vec![self.fork(succeeded, span, |this| {
            let returned = callee(this);
            this.bind_all(clauses.results.iter().copied().map(Some), returned, span);
            this.block(clauses.success);
        })];
        for &error in clauses.errors {
            let reason = self.unknown(vec![answer]);
            self.bind(error, reason, span);
        }
        if let Some((last, others)) = clauses.failures.split_last() {
            for failure in others {
                let kind_of_error = self.unknown(Vec::new());
                forks.push(self.fork(kind_of_error, span, |this| this.block(failure)));
            }
            self.block(last);
        }
        forks.into_iter().rev().for_each(|fork| self.merge(fork));
    }
}
