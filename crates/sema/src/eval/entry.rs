//! The ways into a contract.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::term::Origin;

impl Evaluator<'_, '_> {
    /// State variables get their initial values, and then the constructors run, the most basic first.
    pub(crate) fn deployment(&mut self, contract: ContractId) {
        let model = self.model;
        self.entry(EntryKind::Deployment, model.constructor(contract), |this| {
            this.run.is_deployment = true;
            for variable in model.state_variables(contract).filter(|&id| !model[id].is_constant()) {
                this.initialize(variable);
            }
            for (constructor, args) in this.constructor_calls(contract).into_iter().rev() {
                this.live = true;
                this.run_outermost(constructor, args);
            }
            TermId::ZERO
        });
    }

    /// From the most derived on, since `constructor(address admin) Ownable(admin)` hands its arguments down.
    fn constructor_calls(&mut self, contract: ContractId) -> Vec<(FunctionId, Vec<TermId>)> {
        let model = self.model;
        let (mut calls, mut handed_down) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for constructor in model.constructors(contract) {
            let given = model[constructor].site.contract.and_then(|base| handed_down.remove(&base));
            let args = given.filter(|args| args.len() == model[constructor].params.len());
            let args = args.unwrap_or_else(|| self.parameters(constructor, Origin::GIVEN));
            let base_arguments = &model.body(constructor).base_arguments;
            if base_arguments.iter().any(|(_, args)| !args.is_empty()) {
                let (activation, mut locals) = self.activate(constructor, args.clone(), None);
                self.within(activation, &mut locals, |this| {
                    handed_down.extend(base_arguments.iter().map(|(base, args)| (*base, this.values(args))));
                });
            }
            calls.push((constructor, args));
        }
        calls
    }

    pub(crate) fn function(&mut self, function: FunctionId, kind: EntryKind) {
        self.entry(kind, Some(function), |this| {
            let args =
                this.parameters(function, if kind == EntryKind::External { Origin::ARGUMENT } else { Origin::GIVEN });
            this.run_outermost(function, args)
        });
    }

    fn entry(&mut self, kind: EntryKind, function: Option<FunctionId>, run: impl FnOnce(&mut Self) -> TermId) {
        let root = self.add_arm(None, TermId::ONE);
        self.state = State::new(root);
        self.live = true;
        let start = self.trace.events.len();
        let returned = run(self);
        let always_reverts = !self.live && self.run.halts == 0;
        if always_reverts {
            self.undo_from(start);
        }
        let Run { missing_code, unfollowed, truncated, steps, .. } = mem::take(&mut self.run);
        self.earlier_steps = self.earlier_steps.saturating_add(steps);
        let (id, events) = (EntryId::new(self.trace.entries.len()), start..self.trace.events.len());
        self.trace.entries.push(Entry {
            id,
            kind,
            function,
            events,
            root,
            returned,
            missing_code,
            truncated,
            always_reverts,
            unfollowed,
        });
    }

    fn parameters(&mut self, function: FunctionId, origin: Origin) -> Vec<TermId> {
        let body = self.model.body(function);
        let parameter = |(index, &local): (usize, _)| {
            let local: &crate::ir::Local = &body[local];
            let sort = (&self.model.underlying(&local.ty)).into();
            let terms = &mut self.trace.terms;
            let param = terms.intern_from(Term::Param(function, index), origin);
            let value = if local.points_to_storage {
                terms.intern(Term::Slot { slot: param, transient: false })
            } else {
                param
            };
            terms.refine(value, sort)
        };
        body.main.params.iter().enumerate().map(parameter).collect()
    }

    fn initialize(&mut self, variable: VariableId) {
        let Some(value) = self.initial_value(variable) else { return };
        let declaration = &self.model[variable];
        let place = self.terms().intern(Term::State(variable));
        self.terms().refine(place, (&declaration.ty).into());
        self.activation.file = declaration.site.file;
        self.activation.frame = self.add_frame(None, None);
        self.store(place, value, false, declaration.ast.span);
    }

    fn initial_value(&mut self, variable: VariableId) -> Option<TermId> {
        let body = self.model.initializer(variable)?;
        let frame = self.add_frame(None, None);
        let mut locals = vec![TermId::ZERO; body.locals.len()];
        let activation = Activation::new(body, self.model[variable].site.file, frame, self.activation.depth + 1);
        self.within(activation, &mut locals, |this| {
            this.routine(&body.main.block);
        });
        Some(locals[body.main.returns[0].index()])
    }

    pub(super) fn constant(&mut self, variable: VariableId, span: Span) -> TermId {
        if let Some(&value) = self.constants.get(&variable) {
            return value;
        }
        // Stands in while the value is worked out, which ends a cycle of constants.
        let unknown = self.unknown(Vec::new());
        self.constants.insert(variable, unknown);
        let start = self.trace.events.len();
        let value = if self.has_room() { self.initial_value(variable).unwrap_or(unknown) } else { unknown };
        // Before 0.5 a "constant" could read the block, and did so anew at each use.
        if self.trace.terms.origin(value).intersects(Origin::BLOCK) {
            self.emit(EventKind::Compute(value), span);
        } else {
            self.undo_from(start);
        }
        self.constants.insert(variable, value);
        value
    }
}
