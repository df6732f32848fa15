//! Calls through function values, from conditionals, tuples, tables and storage.

use miesc_syntax::Span;

use super::*;
use crate::U256;
use crate::ir::{Callee, Expr};
use crate::model::Type;
use crate::term::Origin;

/// The functions that a contract's code uses as values.
#[derive(Default)]
pub(super) struct FunctionValues {
    all: Vec<FunctionId>,
    /// Each assignment that may put a function in storage: the variable and the function, where they are named.
    stored: Vec<(Option<VariableId>, Option<FunctionId>)>,
}

impl<'m> Evaluator<'m, '_> {
    pub(super) fn indirect_call(&mut self, function: &'m Expr, args: &'m [Expr], expr: &Expr) -> TermId {
        let value = self.value(function);
        let arguments = self.arguments(args);
        self.for_each_value(value, expr.span, &mut |this, value| {
            let mut candidates = this.candidates(value);
            candidates.retain(|&candidate| fits(this.model, candidate, args, &expr.ty));
            if candidates.is_empty() {
                // A library's caller passes a function of its own, which is followed from there.
                if !this.trace.terms.origin(value).contains(Origin::GIVEN) {
                    this.unfollowed(Unfollowed::FunctionValue, expr.span);
                }
                this.forget_everything();
                let operands = arguments.iter().map(|&(value, _)| this.load(value)).collect();
                return this.unknown_result(operands, expr.span);
            }
            let cases = candidates.into_iter().map(|candidate| (this.unknown(Vec::new()), candidate)).collect();
            this.select(cases, expr.span, &mut |this, function| this.internal_call(function, &arguments, expr.span))
        })
    }

    /// Runs something on each value that a conditional or a table may give, in a branch of its own.
    pub(super) fn for_each_value(
        &mut self,
        value: TermId,
        span: Span,
        run: &mut dyn FnMut(&mut Self, TermId) -> TermId,
    ) -> TermId {
        let terms = &mut self.trace.terms;
        let cases = match terms[value] {
            Term::Choice(condition, then, otherwise) => vec![(condition, then), (TermId::ONE, otherwise)],
            Term::Part(table, key) if let Term::Tuple(entries) = terms[table].clone() => {
                let positions: Vec<_> = (0..entries.len()).map(|index| terms.number(U256::from(index))).collect();
                positions.into_iter().map(|position| terms.equal(key, position)).zip(entries).collect()
            }
            // Calling a value that was never set reverts.
            Term::Const(value) if value.is_zero() => {
                self.revert();
                return TermId::ZERO;
            }
            _ => return run(self, value),
        };
        self.select(cases, span, &mut |this, value| this.for_each_value(value, span, run))
    }

    fn candidates(&mut self, value: TermId) -> Vec<FunctionId> {
        if let Term::Function(function) = self.trace.terms[value] {
            return vec![function];
        }
        if self.function_values.is_none() {
            self.function_values = Some(self.find_function_values());
        }
        let (terms, Some(FunctionValues { all, stored })) = (&self.trace.terms, &self.function_values) else {
            return Vec::new();
        };
        // `handlers[kind]` holds only what is assigned to `handlers`.
        let variable = terms.loaded(value).and_then(|place| terms.variable(place));
        let assigned = stored.iter().filter(|(target, _)| target.is_none() || *target == variable);
        let assigned: Option<Vec<_>> = variable.and_then(|_| assigned.map(|&(_, function)| function).collect());
        let mut candidates = assigned.or_else(|| self.functions_in_table(value)).unwrap_or_else(|| all.clone());
        // A library that is traced by itself has no entry points to find them from.
        let named = terms.ingredients(value).into_iter().filter_map(|id| match terms[id] {
            Term::Function(function) => Some(function),
            _ => None,
        });
        candidates.extend(named);
        candidates.sort();
        candidates.dedup();
        candidates
    }

    /// The entries of a table in memory, if it was filled with nothing but named functions.
    fn functions_in_table(&self, value: TermId) -> Option<Vec<FunctionId>> {
        let terms = &self.trace.terms;
        let (mut found, mut pending) = (Vec::new(), vec![value]);
        while let Some(id) = pending.pop() {
            match terms[id] {
                Term::Function(function) => found.push(function),
                Term::Part(table, _) => pending.push(table),
                Term::With(first, _, second) | Term::Choice(_, first, second) => pending.extend([first, second]),
                Term::Tuple(ref entries) => pending.extend(entries),
                Term::Const(_) | Term::Apply(crate::ir::Builtin::Allocate, _) => {}
                _ => return None,
            }
        }
        Some(found)
    }

    fn find_function_values(&self) -> FunctionValues {
        let (model, mut found) = (self.model, FunctionValues::default());
        let Some(contract) = self.contract else { return found };
        let mut roots = [model.entry_functions(contract), model.constructors(contract)].concat();
        for variable in model.state_variables(contract) {
            let Some(footprint) = model.initializer(variable).map(Body::footprint) else { continue };
            let resolve = |&callee: &Callee| model.resolve(self.contract, model[variable].site.contract, callee);
            found.all.extend(footprint.function_values.iter().filter_map(resolve));
            found.stored.extend(footprint.function_values.iter().map(|callee| (Some(variable), resolve(callee))));
            if footprint.function_values.is_empty() || !footprint.callees.is_empty() {
                found.stored.push((Some(variable), None));
            }
            roots.extend(model.named_by(self.contract, model[variable].site.contract, footprint));
        }
        for function in model.reachable(self.contract, roots) {
            let footprint = model.body(function).footprint();
            let resolve = |callee| model.resolve(self.contract, model[function].site.contract, callee);
            found.all.extend(footprint.function_values.iter().copied().filter_map(resolve));
            found.stored.extend(footprint.stored_functions.iter().map(|&(target, it)| (target, it.and_then(resolve))));
        }
        found
    }
}

fn fits(model: &Model, candidate: FunctionId, args: &[Expr], returns: &Type) -> bool {
    let function = &model[candidate];
    function.params.len() == args.len()
        && args.iter().zip(&function.params).all(|(arg, param)| arg.ty.converts_to(param, model))
        && Type::tuple(&function.returns).converts_to(returns, model)
}
