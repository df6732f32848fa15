//! Calls to `this`, which run one of the contract's own entry points with the contract as the caller.

use std::mem;

use miesc_syntax::Span;

use super::*;
use crate::ir::{CallKind, Env};
use crate::model::{Symbol, Type};

/// What `msg` says within a call to `this`.
#[derive(Clone, Copy)]
pub(super) struct Message {
    sender: TermId,
    value: TermId,
    data: TermId,
}

/// The code that answers a call to `this`.
#[derive(Clone, Copy)]
pub(super) enum OwnCode {
    Function(FunctionId),
    Getter(VariableId),
}

impl Evaluator<'_, '_> {
    pub(super) fn own_code(&self, call: &Call) -> Option<OwnCode> {
        let (model, name) = (self.model, call.name.as_ref()?);
        if call.target != TermId::THIS || self.run.is_deployment {
            return None;
        }
        let answers = |symbol: Symbol| match symbol {
            Symbol::Function(id) => {
                let function = &model[id];
                let fits = call.declaration.map_or(function.params.len() == call.args.len(), |declaration| {
                    model[declaration].params == function.params
                });
                (fits && function.is_entry() && function.ast.body.is_some()).then_some(OwnCode::Function(id))
            }
            Symbol::Variable(id) if model[id].is_public() && call.read_only => Some(OwnCode::Getter(id)),
            _ => None,
        };
        let contracts = self.contract.iter().chain(&self.trace.contract).chain(&self.trace.facets);
        let answering = |&contract| model.members(contract, name).into_iter().filter_map(answers).collect::<Vec<_>>();
        let found = contracts.map(answering).find(|found| !found.is_empty())?;
        // `abi.encodeWithSignature` names no declaration, which leaves the choice among overloads open.
        let is_overload = |other: &OwnCode| match (*other, found[0]) {
            (OwnCode::Function(other), OwnCode::Function(first)) => model[other].params != model[first].params,
            _ => false,
        };
        (!found.iter().any(is_overload)).then_some(found[0])
    }

    /// Runs the callee of the call at this step, and gives its result.
    pub(super) fn run_own_code(&mut self, code: OwnCode, event: EventId, span: Span) -> TermId {
        let Some(call) = self.trace[event].call() else { return TermId::ZERO };
        let (kind, args, value, returned) = (call.kind, call.args.clone(), call.value, call.returned);
        let function = match code {
            OwnCode::Function(function) => function,
            OwnCode::Getter(variable) => return self.run_getter(variable, &args, span).unwrap_or(returned),
        };
        let data = self.unknown(args.clone());
        let message = match kind {
            CallKind::Delegate => Message { sender: self.env(Env::Sender), value: self.env(Env::Value), data },
            _ => Message { sender: TermId::THIS, value: value.unwrap_or(TermId::ZERO), data },
        };
        let (arm, halts, memory) = (self.state.arm, self.run.halts, mem::take(&mut self.state.memory));
        let (outer, locals) = (self.run.message.replace(message), self.state.locals.clone());
        let (halted, contract) = (mem::take(&mut self.run.halted), self.contract);
        let owns =
            |&facet: &ContractId| self.model[function].site.contract.is_some_and(|it| self.model.inherits(facet, it));
        self.contract = contract.into_iter().chain(self.trace.contract).chain(self.trace.facets.clone()).find(owns);

        let arguments: Vec<_> = args.into_iter().map(|value| (value, Vec::new())).collect();
        let result = self.internal_call(function, &arguments, span);

        // Assembly's `return` ends only the inner call.
        let halted = mem::replace(&mut self.run.halted, halted);
        let result = if halted.is_empty() { result } else { returned };
        self.join_all(halted.into_iter().map(|state| State { locals: locals.clone(), ..state }).collect());
        if mem::replace(&mut self.run.halts, halts) != halts {
            self.settle(arm);
        }
        (self.run.message, self.state.memory, self.contract) = (outer, memory, contract);
        result
    }

    /// `None` for a struct, whose getter returns only some of its fields.
    fn run_getter(&mut self, variable: VariableId, keys: &[TermId], span: Span) -> Option<TermId> {
        let ty = keys.iter().fold(self.model[variable].ty.clone(), |ty, _| ty.element());
        if matches!(ty, Type::Struct(_)) {
            return None;
        }
        let root = self.variable(variable, span);
        let place = keys.iter().fold(root, |place, &key| self.terms().part(place, key));
        self.terms().refine(place, (&ty).into());
        Some(self.read(place, span))
    }

    pub(super) fn env(&mut self, env: Env) -> TermId {
        match (self.run.message, env) {
            (Some(message), Env::Sender) => message.sender,
            (Some(message), Env::Value) => message.value,
            (Some(message), Env::Data) => message.data,
            (Some(message), Env::DataSize) => self.terms().part(message.data, TermId::LENGTH),
            (Some(message), Env::Signature) => self.terms().part(message.data, TermId::ZERO),
            _ => self.terms().intern(Term::Env(env)),
        }
    }
}
