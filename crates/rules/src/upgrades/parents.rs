//! The initialisers of base contracts, which the compiler does not call or order as it does constructors.

use super::initializers::Initializer;
use crate::prelude::*;

/// The initializers of bases that an initializer runs, in order.
pub(super) fn parents_run(facts: &Facts, initializer: &Initializer) -> Vec<FunctionId> {
    let (model, Initializer { entry, function, contract, .. }) = (facts.model, initializer);
    let mut run = facts.functions_run(entry.id);
    run.retain(|&id| id != function.id && model[id].site.contract != Some(contract.id) && does_work(model, id));
    run
}

/// One that is run twice, and on every path.
pub(super) fn run_twice(facts: &Facts, entry: &Entry, run: &[FunctionId]) -> Option<FunctionId> {
    let is_conditional = |id| {
        let mut writes = facts.writes_in(entry.id);
        writes.any(|(event, _)| event.arm != entry.root && facts.callers(event).any(|caller| caller == id))
    };
    let mut repeated = run.iter().enumerate().filter(|&(index, id)| run[..index].contains(id));
    repeated.find(|&(_, &id)| !is_conditional(id)).map(|(_, &id)| id)
}

/// Whether a function is an initialiser that does more than call others.
pub(super) fn does_work(model: &Model, function: FunctionId) -> bool {
    let delegates = |stmt: &ir::Stmt| match &stmt.kind {
        ir::StmtKind::Eval(ir::Expr {
            kind: ir::ExprKind::Internal(ir::Callee::Virtual(id) | ir::Callee::Static(id) | ir::Callee::Super(id), _),
            ..
        }) => model[*id].is_initializer(),
        _ => false,
    };
    model[function].initializer_modifier().is_some_and(|name| name != "reinitializer")
        && !model.body(function).main.block.iter().all(delegates)
}
