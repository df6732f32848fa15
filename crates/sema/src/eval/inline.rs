//! Internal calls and modifiers.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::ir::{Block, Callee, Expr, LocalId, RoutineId};

/// Keeps the native stack small, however calls and blocks nest.
const MAX_DEPTH: u32 = 1_600;
/// Real code nests its calls less deep than this.
const USUAL_CALL_DEPTH: u32 = 32;
/// So many deeper calls are followed in one contract. That is enough for a long line of `super` calls, but not for
/// each of hundreds of entry points to run through it again.
const MAX_DEEP_CALLS: u32 = 1_000;

/// A value, and the memory that it may have in common with the caller's variables.
pub(super) type Argument = (TermId, Vec<references::Shared>);

/// A function whose modifiers are running.
pub(super) struct Continuation<'m> {
    activation: Activation<'m>,
    locals: Vec<TermId>,
    next_modifier: usize,
    /// Those of the running modifier, as the function last saw them.
    args: Vec<Argument>,
}

struct Outcome {
    result: TermId,
    /// What each parameter held at the end.
    params: Vec<TermId>,
}

impl<'m> Evaluator<'m, '_> {
    /// The contract in which the running code is written.
    pub(super) fn caller(&self) -> Option<ContractId> {
        self.trace[self.activation.frame].function.and_then(|id| self.model[id].site.contract)
    }

    pub(super) fn resolve(&mut self, callee: Callee) -> Option<FunctionId> {
        let (model, contract, caller) = (self.model, self.contract, self.caller());
        *self.resolved.entry((contract, caller, callee)).or_insert_with(|| model.resolve(contract, caller, callee))
    }

    pub(super) fn arguments(&mut self, args: &'m [Expr]) -> Vec<Argument> {
        args.iter().map(|arg| self.eval_with_shared(arg)).collect()
    }

    pub(super) fn internal_call(&mut self, function: FunctionId, args: &[Argument], span: Span) -> TermId {
        let mut values: Vec<_> = args.iter().map(|&(value, _)| value).collect();
        let stack = self.trace.call_stack(self.activation.frame, self.loc(span));
        let open_calls = stack.filter(|&(caller, _)| caller == Some(function)).count();
        let body = self.model.body(function);
        if self.model[function].ast.body.is_none() {
            self.run.missing_code.push(self.loc(span));
        }
        if open_calls > 0 {
            self.forget_effects_of(body.footprint());
        }
        if open_calls > 1 || self.model[function].ast.body.is_none() || !self.has_room() {
            if self.run.truncated && !self.model[function].is_read_only() {
                self.forget_everything();
            }
            let operands = values.into_iter().map(|value| self.load(value)).collect();
            return self.unknown(operands);
        }
        // Like a round of a loop, one recursive call stands for all.
        if open_calls == 1 {
            for (value, &param) in values.iter_mut().zip(&body.main.params) {
                if !body[param].points_to_storage {
                    let initial = self.read(*value, span);
                    *value = self.varying(initial, (&body[param].ty).into());
                }
            }
        }
        let (mut activation, locals) = self.activate(function, values.clone(), Some(span));
        activation.aliases = references::aliases_among(&body.main.params, args);
        let outcome = self.run_body(activation, locals);
        for (index, (&param, after)) in body.main.params.iter().zip(outcome.params).enumerate().take(args.len()) {
            let param = &body[param];
            let is_edited = after != values[index] && (!param.is_reassigned || self.has_known_parts(after));
            if param.points_to_memory() && is_edited {
                self.write_back(&args[index].1, after, !param.is_reassigned);
            }
        }
        outcome.result
    }

    pub(super) fn is_exhausted(&mut self) -> bool {
        let is_exhausted = self.run.steps >= 2 * MAX_STEPS || self.run.calls >= MAX_CALLS;
        self.run.truncated |= is_exhausted;
        is_exhausted
    }

    pub(super) fn has_room(&mut self) -> bool {
        let allowance = if self.earlier_steps < MAX_STEPS_IN_CONTRACT { MAX_STEPS } else { FEW_STEPS };
        self.deep_calls += u32::from(self.activation.depth >= USUAL_CALL_DEPTH);
        let is_too_deep = self.activation.depth >= USUAL_CALL_DEPTH && self.deep_calls > MAX_DEEP_CALLS;
        let has_room = self.run.steps < allowance && self.run.depth < MAX_DEPTH && !is_too_deep;
        self.run.truncated |= !has_room;
        has_room
    }

    /// Runs an entry point or a constructor, and gives its result.
    pub(super) fn run_outermost(&mut self, function: FunctionId, args: Vec<TermId>) -> TermId {
        let (activation, locals) = self.activate(function, args, None);
        self.run_body(activation, locals).result
    }

    fn run_body(&mut self, activation: Activation<'m>, mut locals: Vec<TermId>) -> Outcome {
        let body = activation.body;
        self.within(activation, &mut locals, |this| this.run_from(0));
        for &id in &body.main.returns {
            if let Some(list) = self.assembled_list(locals[id.index()], &body[id].ty) {
                locals[id.index()] = list;
            }
        }
        let values = |ids: &[LocalId]| ids.iter().map(|id| locals[id.index()]).collect::<Vec<_>>();
        Outcome { result: self.results(values(&body.main.returns)), params: values(&body.main.params) }
    }

    /// `call` is the place of the call in the current body, if there is one.
    pub(super) fn activate(
        &mut self,
        function: FunctionId,
        args: Vec<TermId>,
        call: Option<Span>,
    ) -> (Activation<'m>, Vec<TermId>) {
        let body = self.model.body(function);
        let mut locals = vec![TermId::ZERO; body.locals.len()];
        for (&param, value) in body.main.params.iter().zip(args) {
            locals[param.index()] = call.map_or(value, |span| self.coerce(&body[param], value, span));
        }
        let frame = self.add_frame(Some(function), call.map(|span| (self.activation.frame, self.loc(span))));
        body.main.params.iter().for_each(|&param| self.note_binding(frame, param, locals[param.index()]));
        let depth = call.map_or(0, |_| self.activation.depth + 1);
        (Activation::new(body, self.model[function].site.file, frame, depth), locals)
    }

    pub(super) fn add_frame(&mut self, function: Option<FunctionId>, caller: Option<(FrameId, Loc)>) -> FrameId {
        self.trace.frames.push(Frame { function, caller });
        FrameId::new(self.trace.frames.len() - 1)
    }

    /// Runs something in another body, with that body's variables.
    pub(super) fn within(
        &mut self,
        mut activation: Activation<'m>,
        locals: &mut Vec<TermId>,
        run: impl FnOnce(&mut Self),
    ) -> Activation<'m> {
        mem::swap(&mut self.activation, &mut activation);
        mem::swap(&mut self.state.locals, locals);
        self.run.depth += 1;
        run(self);
        self.run.depth -= 1;
        mem::swap(&mut self.state.locals, locals);
        mem::swap(&mut self.activation, &mut activation);
        activation
    }

    /// Runs the current function from one of its modifiers on, or its own block after the last.
    fn run_from(&mut self, index: usize) {
        let body = self.activation.body;
        let Some(modifier) = body.modifiers.get(index) else { return self.routine(&body.main.block) };
        let args = self.arguments(&modifier.args);
        let resolved = modifier.function.and_then(|id| self.resolve(Callee::Virtual(id)));
        let Some(function) = resolved.filter(|&id| self.model[id].ast.body.is_some() && self.has_room()) else {
            self.run.missing_code.push(self.loc(modifier.span));
            return self.run_from(index + 1);
        };
        let (inner, locals) =
            self.activate(function, args.iter().map(|&(value, _)| value).collect(), Some(modifier.span));
        let activation = mem::replace(&mut self.activation, inner);
        let locals = mem::replace(&mut self.state.locals, locals);
        self.continuations.push(Continuation { activation, locals, next_modifier: index + 1, args });
        self.routine(&self.activation.body.main.block);
        if let Some(Continuation { activation, locals, args, .. }) = self.continuations.pop() {
            let edited = self.edited_arguments(&args);
            (self.activation, self.state.locals) = (activation, locals);
            edited.into_iter().for_each(|(shared, value, is_same)| self.write_back(shared, value, is_same));
        }
    }

    /// What the running modifier has changed in the structs and arrays that it was given.
    fn edited_arguments<'a>(&self, args: &'a [Argument]) -> Vec<(&'a [references::Shared], TermId, bool)> {
        let (body, mut edited) = (self.activation.body, Vec::new());
        for (&param, (given, shared)) in body.main.params.iter().zip(args) {
            let value = self.state.locals[param.index()];
            if body[param].points_to_memory() && value != *given {
                edited.push((shared.as_slice(), value, !body[param].is_reassigned));
            }
        }
        edited
    }

    pub(super) fn placeholder(&mut self) {
        let Some(Continuation { activation, mut locals, next_modifier, mut args }) = self.continuations.pop() else {
            return;
        };
        self.run.steps += 1;
        let (has_room, body) = (!self.is_exhausted(), self.activation.body);
        let (edited, mut afterwards) = (self.edited_arguments(&args), Vec::new());
        let activation = self.within(activation, &mut locals, |this| {
            edited.into_iter().for_each(|(shared, value, is_same)| this.write_back(shared, value, is_same));
            if has_room {
                this.run_from(next_modifier);
            }
            afterwards.extend(args.iter().map(|(given, shared)| this.read_back(shared, *given)));
        });
        for ((&param, (given, shared)), value) in body.main.params.iter().zip(&mut args).zip(afterwards) {
            if !shared.is_empty() && body[param].points_to_memory() && !body[param].is_reassigned {
                *given = value;
                self.edit(param, &[], value);
            }
        }
        self.continuations.push(Continuation { activation, locals, next_modifier, args });
    }

    /// With `_` in a loop, the function finds its variables as the round before left them.
    pub(super) fn vary_continuation(&mut self) {
        let Some(mut continuation) = self.continuations.pop() else { return };
        let body = continuation.activation.body;
        for &id in body.main.params.iter().chain(&body.main.returns) {
            if body[id].points_to_memory() || body[id].is_reassigned {
                continuation.locals[id.index()] = self.varying(continuation.locals[id.index()], (&body[id].ty).into());
            }
        }
        self.continuations.push(continuation);
    }

    /// Runs a block that `return` leaves, and joins the ways out of it.
    pub(super) fn routine(&mut self, block: &'m Block) {
        let (arm, halts) = (self.state.arm, self.run.halts);
        let outer = mem::take(&mut self.activation.returns);
        self.block(block);
        let returns = mem::replace(&mut self.activation.returns, outer);
        self.join_all(returns);
        if self.run.halts == halts {
            self.settle(arm);
        }
    }

    pub(super) fn assembly_call(&mut self, id: RoutineId, args: &'m [Expr]) -> TermId {
        let routine = &self.activation.body[id];
        // Assembly evaluates from right to left.
        let mut values: Vec<_> = args.iter().rev().map(|arg| self.eval(arg)).collect();
        values.reverse();
        let open_calls = self.activation.routines.iter().filter(|&&open| open == id).count();
        if open_calls > 0 {
            self.forget_effects_of(self.activation.body.footprint());
            self.vary_memory();
        }
        if open_calls > 1 || !self.has_room() {
            return self.unknown(values);
        }
        // An assembly function sees no variables but its own, and a recursive call has its own set of those.
        let outer = (open_calls == 1).then(|| self.state.locals.clone());
        for (param, value) in routine.params.iter().zip(values) {
            let value = if outer.is_some() { self.varying(value, (&Type::WORD).into()) } else { value };
            self.state.locals[param.index()] = value;
        }
        routine.returns.iter().for_each(|result| self.state.locals[result.index()] = TermId::ZERO);
        self.activation.routines.push(id);
        self.routine(&routine.block);
        self.activation.routines.pop();
        let results = routine.returns.iter().map(|result| self.state.locals[result.index()]).collect();
        if let Some(outer) = outer {
            self.state.locals = outer;
        }
        self.results(results)
    }

    fn results(&mut self, values: Vec<TermId>) -> TermId {
        match values.as_slice() {
            [] => TermId::ZERO,
            [only] => *only,
            _ => self.terms().intern(Term::Tuple(values.into())),
        }
    }
}
