//! The numbers that an expression for a storage slot can have, found without tracing the contract.

use std::cell::Cell;

use miesc_syntax::{FileId, Loc};
use rustc_hash::FxHashMap;

use crate::ir::{Body, Builtin, Expr, ExprKind, LocalId, StmtKind};
use crate::model::{ContractId, FunctionId, Type, VariableId};
use crate::term::Op;
use crate::{Model, U256, constant};

/// For one question. It ends recursion, and helpers that each call the next one twice.
const MAX_STEPS: u32 = 500;

/// A function's body, or the value given at a variable's declaration.
#[derive(Clone, Copy)]
pub(super) struct Code<'m> {
    pub body: &'m Body,
    pub file: FileId,
    function: Option<FunctionId>,
}

impl<'m> Code<'m> {
    pub(super) fn of(model: &'m Model<'m>, function: FunctionId) -> Self {
        Self { body: model.body(function), file: model[function].site.file, function: Some(function) }
    }
}

/// An expression and the code that it stands in.
type Source<'m> = (Code<'m>, &'m Expr);

pub(super) struct SlotValues<'m> {
    model: &'m Model<'m>,
    contract: ContractId,
    /// The arguments of each call, by the function that is called.
    calls: FxHashMap<FunctionId, Vec<(Code<'m>, &'m [Expr])>>,
    steps: Cell<u32>,
}

impl<'m> SlotValues<'m> {
    /// `functions` are all that can run in `contract`.
    pub(super) fn new(model: &'m Model<'m>, contract: ContractId, functions: &[FunctionId]) -> Self {
        let mut values = Self { model, contract, calls: FxHashMap::default(), steps: Cell::new(0) };
        for code in functions.iter().map(|&function| Code::of(model, function)) {
            for expr in code.body.exprs() {
                if let Some((callee, args)) = values.as_call(code, expr) {
                    values.calls.entry(callee).or_default().push((code, args));
                }
            }
        }
        values
    }

    /// Each value that it can have, with `None` for any that is not a constant.
    pub(super) fn of(&self, code: Code<'m>, expr: &'m Expr) -> Vec<Option<U256>> {
        self.steps.set(0);
        self.values(code, expr)
    }

    fn values(&self, code: Code<'m>, expr: &'m Expr) -> Vec<Option<U256>> {
        if !self.take_step() {
            return vec![None];
        }
        let Some(sources) = self.sources(code, expr) else { return vec![self.computed(code, expr)] };
        let mut values: Vec<_> = sources.into_iter().flat_map(|(code, expr)| self.values(code, expr)).collect();
        values.sort_unstable();
        values.dedup();
        values
    }

    fn take_step(&self) -> bool {
        self.steps.update(|steps| steps + 1);
        self.steps.get() <= MAX_STEPS
    }

    /// The expressions whose value this one only passes on.
    fn sources(&self, code: Code<'m>, expr: &'m Expr) -> Option<Vec<Source<'m>>> {
        match &expr.kind {
            ExprKind::Convert(operand) if keeps_every_bit(&expr.ty) => Some(vec![(code, operand)]),
            ExprKind::Choice(parts) => Some(vec![(code, &parts[1]), (code, &parts[2])]),
            &ExprKind::Local(local) => self.assigned_to(code, local),
            &ExprKind::State(variable) => self.declared_value(variable),
            ExprKind::Internal(..) => self.returned_by(Code::of(self.model, self.as_call(code, expr)?.0)),
            _ => None,
        }
    }

    /// `bytes32 position = LOCATION;`, or the `slot` of `getAddressSlot(slot)` at each of its calls.
    fn assigned_to(&self, code: Code<'m>, local: LocalId) -> Option<Vec<Source<'m>>> {
        let is_local = |expr: &Expr| matches!(expr.kind, ExprKind::Local(id) if id == local);
        let mut sources = Vec::new();
        for stmt in code.body.stmts() {
            if let StmtKind::Declare(locals, Some(value)) = &stmt.kind
                && locals[..] == [Some(local)]
            {
                sources.push((code, value));
            }
        }
        for expr in code.body.exprs() {
            match &expr.kind {
                ExprKind::Assign { target, value } if is_local(target) => sources.push((code, &**value)),
                ExprKind::Update { target, .. } if is_local(target) => return None,
                _ => {}
            }
        }
        if let Some(position) = code.body.main.params.iter().position(|&param| param == local) {
            let function = code.function.filter(|&id| !self.model[id].is_entry() || self.model.in_library(id))?;
            let Some(calls) = self.calls.get(&function) else { return Some(sources) };
            sources.extend(calls.iter().filter_map(|&(caller, args)| Some((caller, args.get(position)?))));
        }
        (!sources.is_empty()).then_some(sources)
    }

    fn declared_value(&self, id: VariableId) -> Option<Vec<Source<'m>>> {
        use miesc_syntax::ast::Storage::{Constant, Immutable};
        let variable = &self.model[id];
        if !matches!(variable.ast.storage, Constant | Immutable) {
            return None;
        }
        self.returned_by(Code { body: self.model.initializer(id)?, file: variable.site.file, function: None })
    }

    fn returned_by(&self, code: Code<'m>) -> Option<Vec<Source<'m>>> {
        let mut sources = Vec::new();
        for stmt in code.body.stmts() {
            if let StmtKind::Return(Some(value)) = &stmt.kind {
                sources.push((code, value));
            }
        }
        if let [named] = code.body.main.returns[..] {
            sources.extend(self.assigned_to(code, named).unwrap_or_default());
        }
        (!sources.is_empty()).then_some(sources)
    }

    fn as_call(&self, code: Code<'m>, expr: &'m Expr) -> Option<(FunctionId, &'m [Expr])> {
        let ExprKind::Internal(callee, args) = &expr.kind else { return None };
        let caller = code.function.and_then(|function| self.model[function].site.contract);
        Some((self.model.resolve(Some(self.contract), caller, *callee)?, args))
    }

    fn computed(&self, code: Code<'m>, expr: &'m Expr) -> Option<U256> {
        match &expr.kind {
            &ExprKind::Const(value) => Some(value),
            ExprKind::Text(text) => constant::left_aligned(text),
            &ExprKind::State(variable) => constant::of_variable(self.model, variable),
            ExprKind::Binary(op, _, left, right) => Op::of(*op)?.apply(self.sole(code, left)?, self.sole(code, right)?),
            ExprKind::Builtin(Builtin::Hash, args) => {
                let bytes = self.bytes(code, args.first()?)?;
                // The IR has one operation for all hashes.
                match self.model.text(Loc::new(code.file, expr.span)).split('(').next()?.trim() {
                    "keccak256" => Some(constant::keccak(&bytes)),
                    "erc7201" => Some(constant::erc7201(&bytes)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn sole(&self, code: Code<'m>, expr: &'m Expr) -> Option<U256> {
        match self.values(code, expr)[..] {
            [only] => only,
            _ => None,
        }
    }

    /// What is hashed in `keccak256("id")`, `keccak256(bytes(ID))` or `keccak256(abi.encode(word))`.
    fn bytes(&self, code: Code<'m>, expr: &'m Expr) -> Option<Vec<u8>> {
        if !self.take_step() {
            return None;
        }
        let word = |part: &'m Expr| Some(self.sole(code, part)?.to_be_bytes::<32>().to_vec());
        let is_text =
            |part: &Expr| matches!(part.ty, Type::Bytes | Type::String) || matches!(part.kind, ExprKind::Text(_));
        let parts: Option<Vec<_>> = match &expr.kind {
            ExprKind::Text(text) => return Some(text.to_vec()),
            ExprKind::Builtin(Builtin::Encode, parts) if !parts.iter().any(is_text) => parts.iter().map(word).collect(),
            ExprKind::Builtin(Builtin::EncodePacked, parts)
                if parts.iter().all(|it| is_text(it) || keeps_every_bit(&it.ty)) =>
            {
                parts.iter().map(|part| if is_text(part) { self.bytes(code, part) } else { word(part) }).collect()
            }
            _ => match self.sources(code, expr)?[..] {
                [(code, only)] => return self.bytes(code, only),
                _ => None,
            },
        };
        Some(parts?.concat())
    }
}

fn keeps_every_bit(ty: &Type) -> bool {
    match ty {
        Type::Int(int) => int.bits == 256,
        other => matches!(other, Type::FixedBytes(32) | Type::Bytes | Type::String),
    }
}
