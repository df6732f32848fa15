use miesc_sema::ir::{Callee, ExprKind, StmtKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "nested-lock",
    weakness: "impossible-call",
    explanation: "Reports a function with a reentrancy guard that calls another function with the same guard.\n\n\
        The guard is taken already, so the inner call always reverts.",
    confidence: 0.8,
    query: Query::Code(check),
};

/// How many helpers deep a guard's check and a guarded callee are looked for.
const MAX_DEPTH: usize = 3;

fn check(code: &Code, out: &mut Sink) {
    let modifiers = code.body.modifiers.iter().filter(|it| it.args.is_empty()).filter_map(|it| it.function);
    for lock in modifiers.filter(|&modifier| is_lock(code.model, modifier)) {
        for expr in &code.exprs {
            let Some(inner) = callee(expr).and_then(|it| guarded_within(code.model, it, lock, MAX_DEPTH)) else {
                continue;
            };
            let (inner, lock) = (&code.model[inner], code.model[lock].name());
            let message = format!(
                "`{}` holds `{lock}` while `{}` asks for it again, so this call reverts",
                code.function.name(),
                inner.name()
            );
            out.at(code.loc(expr.span), message).note_at(inner.header(), "this has the same guard");
        }
    }
}

fn callee(expr: &ir::Expr) -> Option<FunctionId> {
    match expr.kind {
        ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id) | Callee::Super(id), _) => Some(id),
        _ => None,
    }
}

fn guarded_within(model: &Model, function: FunctionId, lock: FunctionId, depth: usize) -> Option<FunctionId> {
    let body = model.body(function);
    if body.modifiers.iter().any(|it| it.function == Some(lock)) {
        return Some(function);
    }
    // Only a function of the same family of contracts can have the modifier.
    let callees = body
        .exprs()
        .into_iter()
        .filter_map(callee)
        .filter(|&it| depth > 1 && !model.in_library(it) && !model[it].is_read_only());
    callees.into_iter().find_map(|it| guarded_within(model, it, lock, depth - 1))
}

/// `require(!locked); locked = true; _; locked = false;`, whose two halves may be helpers. A guard that branches in
/// any other way, as `initializer` does, may allow nesting.
fn is_lock(model: &Model, modifier: FunctionId) -> bool {
    let block = &model.body(modifier).main.block;
    let Some(middle) = block.iter().position(|it| matches!(it.kind, StmtKind::Placeholder)) else { return false };
    if middle + 1 == block.len() {
        return false;
    }
    let (before, after) = (steps(model, &block[..middle], MAX_DEPTH), steps(model, &block[middle + 1..], MAX_DEPTH));
    let is_set = |stmt: &&ir::Stmt| {
        matches!(&stmt.kind, StmtKind::Eval(ir::Expr { kind: ExprKind::Assign { target, .. }, .. })
            if !matches!(target.kind, ExprKind::Local(_) | ExprKind::Index(..)))
    };
    let is_check = |stmt: &&ir::Stmt| match &stmt.kind {
        StmtKind::Eval(expr) => matches!(expr.kind, ExprKind::Effect(ir::Effect::Require, _)),
        StmtKind::If { .. } => true,
        _ => false,
    };
    before.iter().filter(|it| is_check(it)).count() == 1
        && before.iter().any(is_set)
        && after.iter().any(is_set)
        && !after.iter().any(is_check)
}

/// The statements, with those of a helper in place of its call.
fn steps<'m>(model: &'m Model, block: &'m [ir::Stmt], depth: usize) -> Vec<&'m ir::Stmt> {
    let expand = |stmt: &'m ir::Stmt| match &stmt.kind {
        StmtKind::Eval(expr) if let Some(helper) = callee(expr).filter(|_| depth > 0) => {
            steps(model, &model.body(helper).main.block, depth - 1)
        }
        _ => vec![stmt],
    };
    block.iter().flat_map(expand).collect()
}
