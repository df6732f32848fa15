//! Loops. One round stands for all, so whatever a round may change is unknown at its start.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::ir::{self, ExprKind, LocalId, MemoryWrites, StmtKind};
use crate::model::Type;
use crate::term::Sort;

/// A variable, or one field of it, and the term that stands for it at the start of a round.
struct Carried {
    local: LocalId,
    field: Option<TermId>,
    varying: TermId,
}

impl<'m> Evaluator<'m, '_> {
    pub(super) fn repeat(&mut self, repeat: &'m ir::Loop, span: Span) {
        let mut skipped = self.state.clone();
        let exits = (self.activation.returns.len(), self.run.halts);
        let carried = self.vary(repeat, span);
        let (id, start) = (LoopId::new(self.trace.loops.len()), self.trace.events.len());
        let (parent, loc, frame) = (self.run.repeat.replace(id), self.loc(span), self.activation.frame);
        let outer = skipped.arm;
        self.trace.loops.push(Loop { parent, loc, frame, condition: TermId::ONE, arm: outer, events: start..start });
        let condition = repeat.condition.as_ref().map_or(TermId::ONE, |expr| {
            let untested = (!is_plain(expr)).then(|| self.state.clone());
            let condition = self.branch_condition(expr);
            self.emit(EventKind::Condition(condition, Test::Loop), expr.span);
            // `while (left-- > 0)` also changes `left` on the way out.
            if untested.is_some_and(|untested| !untested.has_same_values(&self.state)) {
                skipped = self.state.clone();
            }
            condition
        });
        let was_live = self.live;
        self.enter(condition);
        let arm = self.state.arm;
        if !self.round(repeat, &carried, span) {
            // A loop that never comes round again is how assembly writes an early exit.
            let own = self.trace.events[start..].iter_mut().filter(|event| event.repeat == Some(id));
            own.for_each(|event| event.repeat = parent);
        }
        self.run.repeat = parent;
        let record = &mut self.trace.loops[id.index()];
        (record.condition, record.arm, record.events.end) = (condition, arm, self.trace.events.len());

        if was_live && condition != TermId::ONE {
            let finished = self.terms().not(condition);
            let arm = self.add_arm(Some(outer), finished);
            self.join_all(vec![State { arm, ..skipped }]);
            if exits == (self.activation.returns.len(), self.run.halts) {
                self.settle(outer);
            }
        }
    }

    /// Tells whether another round can follow.
    fn round(&mut self, repeat: &'m ir::Loop, carried: &[Carried], span: Span) -> bool {
        let outer = (mem::take(&mut self.activation.breaks), mem::take(&mut self.activation.continues));
        self.block(&repeat.body);
        let continues = mem::replace(&mut self.activation.continues, outer.1);
        self.join_all(continues);
        self.block(&repeat.step);
        let comes_round = self.live;
        if comes_round {
            self.carry(carried, span);
        }
        let breaks = mem::replace(&mut self.activation.breaks, outer.0);
        // `while (true)` is left only by `break`.
        self.live &= !is_endless(repeat) || breaks.is_empty();
        self.join_all(breaks);
        comes_round
    }

    fn carry(&mut self, carried: &[Carried], span: Span) {
        let mut rounds = Vec::new();
        for &Carried { local, field, varying } in carried {
            let whole = self.state.locals[local.index()];
            let next = field.map_or(whole, |field| self.terms().part(whole, field));
            let terms = &self.trace.terms;
            match (&terms[varying], &terms[next]) {
                (&Term::Part(list, key), &Term::Part(next_list, next_key)) if list == next_list => {
                    rounds.push((key, next_key));
                }
                _ if terms.is_place(varying) && next != varying => self.unfollowed(Unfollowed::MovingPointer, span),
                _ => rounds.push((varying, next)),
            }
        }
        self.terms().carry(&rounds);
    }

    /// Makes unknown all that a round may change, in variables, memory and storage.
    fn vary(&mut self, repeat: &'m ir::Loop, span: Span) -> Vec<Carried> {
        if never_comes_round(repeat) {
            return Vec::new();
        }
        let (body, exprs) = (self.activation.body, repeat.exprs());
        let footprint = Footprint::of(body, &exprs);
        let mut callees: Vec<_> =
            self.forget_effects_of(&footprint).into_iter().map(|id| self.model.body(id)).collect();
        if footprint.callees.iter().any(|callee| matches!(callee, ir::Callee::Routine(_))) {
            self.forget_effects_of(body.footprint());
            callees.push(body);
        }
        // A modifier's `_` runs code that is not in its text.
        if repeat.stmts().iter().any(|stmt| matches!(stmt.kind, StmtKind::Placeholder)) {
            self.forget_after_call(ir::CallKind::Delegate);
            self.vary_continuation();
        }
        let mut edits = MemoryWrites::default();
        callees.iter().map(|body| body.footprint()).chain([&footprint]).for_each(|it| edits.include(&it.memory));
        if edits.words {
            self.vary_memory();
        }

        let mut carried = Vec::new();
        for &local in &repeat.assigned {
            let varying = self.varying(self.state.locals[local.index()], (&body[local].ty).into());
            self.state.locals[local.index()] = varying;
            carried.push(Carried { local, field: None, varying });
        }
        if edits.leaves_variables_alone() {
            return carried;
        }
        let named =
            exprs.iter().filter_map(|expr| if let ExprKind::Local(local) = expr.kind { Some(local) } else { None });
        let mut shared: Vec<_> = named.filter(|&local| body[local].points_to_memory()).collect();
        shared.retain(|local| !span.contains(body[*local].span) && !repeat.assigned.contains(local));
        shared.sort();
        shared.dedup();
        for local in shared {
            // What a helper assigns in an argument matters only if something is known of its contents.
            let value = self.state.locals[local.index()];
            let is_known = self.has_known_parts(value) || edits.lengths && self.has_known_length(value);
            if is_known || footprint.memory.locals.contains(&local) {
                self.vary_parts(local, &edits, &mut carried);
            }
        }
        carried
    }

    /// `totals.count++` leaves the other fields as they are.
    fn vary_parts(&mut self, local: LocalId, edits: &MemoryWrites, carried: &mut Vec<Carried>) {
        let (model, mut whole) = (self.model, self.state.locals[local.index()]);
        let ty = &self.activation.body[local].ty;
        if let Type::Struct(id) = *ty {
            for (name, field_type) in &model[id].fields {
                let is_assigned = edits.may_assign_field(ty, name);
                if is_assigned || edits.may_reach_into(model, field_type) {
                    let field = self.terms().intern(Term::Field(name.clone()));
                    let initial = self.terms().part(whole, field);
                    let varying = self.varying(initial, field_type.into());
                    let is_same_list = !is_assigned && !edits.lengths && field_type.has_dynamic_length();
                    let value = if is_same_list { self.with_length_of(initial, varying) } else { varying };
                    whole = self.terms().intern(Term::With(whole, field, value));
                    carried.push(Carried { local, field: Some(field), varying });
                }
            }
        } else {
            let varying = self.varying(whole, ty.into());
            whole = if edits.lengths { varying } else { self.with_length_of(whole, varying) };
            carried.push(Carried { local, field: None, varying });
        }
        self.edit(local, &[], whole);
    }

    /// `shares[i] = 1` leaves the length as it is.
    fn with_length_of(&mut self, list: TermId, elements: TermId) -> TermId {
        let length = self.terms().part(list, TermId::LENGTH);
        self.terms().intern(Term::With(elements, TermId::LENGTH, length))
    }

    pub(super) fn varying(&mut self, initial: TermId, sort: Sort) -> TermId {
        let terms = &self.trace.terms;
        // `node = nodes[node.next]` stays within `nodes`.
        if let (&Term::Part(list, key), true) = (&terms[initial], terms.is_place(initial))
            && !matches!(terms[key], Term::Field(_))
        {
            let key = self.varying(key, Sort::Unknown);
            return self.terms().part(list, key);
        }
        let varying = Term::Varying(self.fresh(), initial);
        let varying = self.terms().intern(varying);
        self.terms().refine(varying, sort)
    }
}

fn is_endless(repeat: &ir::Loop) -> bool {
    repeat.condition.as_ref().is_none_or(|it| matches!(it.kind, ExprKind::Const(value) if !value.is_zero()))
}

/// `for {} 1 {} { …; break }` is how assembly writes a block that can be left early.
fn never_comes_round(repeat: &ir::Loop) -> bool {
    repeat.body.last().is_some_and(|last| matches!(last.kind, StmtKind::Break))
        && !repeat.stmts().iter().any(|stmt| matches!(stmt.kind, StmtKind::Continue))
}
