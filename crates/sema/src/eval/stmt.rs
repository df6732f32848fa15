//! Statements.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::ir::{self, Block, Expr, Local, LocalId, Stmt, StmtKind};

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
                let value = self.eval(value);
                self.bind_all(locals.iter().copied(), value, stmt.span);
            }
            StmtKind::Declare(locals, None) => locals.iter().flatten().for_each(|&local| self.declare_empty(local)),
            StmtKind::If { arms, otherwise } => self.branches(arms, otherwise),
            StmtKind::Loop(repeat) => self.repeat(repeat, stmt.span),
            StmtKind::Try { call, results, success, failures } => self.attempt(call, results, success, failures),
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
        self.terms().refine(value, (&local.ty).into())
    }

    pub(super) fn condition(&mut self, expr: &'m Expr) -> TermId {
        let value = self.value(expr);
        self.terms().truth(value)
    }

    fn branches(&mut self, arms: &'m [(Expr, Block)], mut otherwise: &'m Block) {
        let mut forks = Vec::new();
        for (condition, block) in arms {
            let value = self.condition(condition);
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

    fn attempt(&mut self, call: &'m Expr, results: &'m [LocalId], success: &'m Block, failures: &'m [Block]) {
        let returned = self.eval(call);
        let succeeded = self.catch_failure(returned);
        if !self.live {
            return;
        }
        let mut forks = vec![self.fork(succeeded, call.span, |this| {
            this.bind_all(results.iter().copied().map(Some), returned, call.span);
            this.block(success);
        })];
        if let Some((last, others)) = failures.split_last() {
            for failure in others {
                let reason = self.unknown(Vec::new());
                forks.push(self.fork(reason, call.span, |this| this.block(failure)));
            }
            self.block(last);
        }
        forks.into_iter().rev().for_each(|fork| self.merge(fork));
    }

    /// One round stands for all: what the loop assigns is unknown at its start.
    fn repeat(&mut self, repeat: &'m ir::Loop, span: Span) {
        let skipped = self.state.clone();
        let exits = (self.activation.returns.len(), self.run.halts);
        for local in &repeat.assigned {
            let varying = Term::Varying(self.fresh(), self.state.locals[local.index()]);
            let varying = self.terms().intern(varying);
            let sort = (&self.activation.body[*local].ty).into();
            self.state.locals[local.index()] = self.terms().refine(varying, sort);
        }
        let (id, start) = (LoopId::new(self.trace.loops.len()), self.trace.events.len());
        let (parent, loc, frame) = (self.run.repeat.replace(id), self.loc(span), self.activation.frame);
        self.trace.loops.push(Loop {
            parent,
            loc,
            frame,
            condition: TermId::ONE,
            arm: skipped.arm,
            events: start..start,
        });
        let condition = repeat.condition.as_ref().map_or(TermId::ONE, |expr| {
            let condition = self.condition(expr);
            self.emit(EventKind::Condition(condition, Test::Loop), expr.span);
            condition
        });
        let was_live = self.live;
        self.enter(condition);
        let arm = self.state.arm;
        if !self.round(repeat) {
            // A loop that never comes round again is how assembly writes an early exit.
            let own = self.trace.events[start..].iter_mut().filter(|event| event.repeat == Some(id));
            own.for_each(|event| event.repeat = parent);
        }
        self.run.repeat = parent;
        let record = &mut self.trace.loops[id.index()];
        (record.condition, record.arm, record.events.end) = (condition, arm, self.trace.events.len());

        if was_live && condition != TermId::ONE {
            let outer = skipped.arm;
            let finished = self.terms().not(condition);
            let arm = self.add_arm(Some(outer), finished);
            self.join_all(vec![State { arm, ..skipped }]);
            if exits == (self.activation.returns.len(), self.run.halts) {
                self.settle(outer);
            }
        }
    }

    /// Tells whether another round can follow.
    fn round(&mut self, repeat: &'m ir::Loop) -> bool {
        let outer = (mem::take(&mut self.activation.breaks), mem::take(&mut self.activation.continues));
        self.block(&repeat.body);
        let continues = mem::replace(&mut self.activation.continues, outer.1);
        self.join_all(continues);
        self.block(&repeat.step);
        let comes_round = self.live;
        let breaks = mem::replace(&mut self.activation.breaks, outer.0);
        self.join_all(breaks);
        comes_round
    }
}
