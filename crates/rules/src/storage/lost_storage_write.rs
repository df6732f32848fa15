use miesc_sema::ir::{Callee, Effect, Expr, ExprKind, LocalId, StmtKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "lost-storage-write",
    weakness: "lost-storage-write",
    explanation: "Reports a change to a memory copy of storage that is neither stored back nor used, but for an event.\n\n\
        The variable, or the parameter, was meant to be `storage`.",
    confidence: 0.85,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    if !code.function.is_read_only() {
        check_variables(code, out);
        check_arguments(code, out);
    }
}

fn check_variables(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Declare(locals, Some(source)) = &stmt.kind else { continue };
        let &[Some(copy)] = locals.as_slice() else { continue };
        let local = &code.body[copy];
        if !local.ty.is_reference() || local.points_to_storage || !is_in_storage(code, source) {
            continue;
        }
        if let Some(change) = lost_change(code, copy) {
            out.at(
                code.loc(change.span),
                format!("this changes only `{}`, a copy in memory, and the change is lost", local.name),
            )
            .note_at(code.loc(stmt.span), "the copy is made here");
        }
    }
}

/// Storage that is passed to a `memory` parameter is copied too.
fn check_arguments(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id), args) = &expr.kind else { continue };
        for (arg, &copy) in args.iter().zip(&code.model.body(*id).main.params) {
            let param = &code.model.body(*id)[copy];
            if !param.ty.is_reference() || param.points_to_storage || !is_in_storage(code, arg) {
                continue;
            }
            let callee = Code::new(code.model, &code.model[*id]);
            if let Some(change) = lost_change(&callee, copy) {
                out.at(
                    code.loc(arg.span),
                    format!(
                        "`{}` changes only a copy of this in memory, and the change is lost",
                        callee.function.name()
                    ),
                )
                .note_at(callee.loc(change.span), "the copy is changed here");
            }
        }
    }
}

fn lost_change<'c>(code: &Code<'c>, copy: LocalId) -> Option<&'c Expr> {
    code.exprs
        .iter()
        .copied()
        .rfind(|expr| changed_part(expr, copy).is_some_and(|part| !is_used_after(code, expr, part, copy)))
}

fn is_in_storage(code: &Code, expr: &Expr) -> bool {
    match expr.base().kind {
        ExprKind::Local(local) => code.body[local].points_to_storage,
        ref kind => matches!(kind, ExprKind::State(_)),
    }
}

fn changed_part(expr: &Expr, copy: LocalId) -> Option<&Expr> {
    let (ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } | ExprKind::Delete(target)) = &expr.kind
    else {
        return None;
    };
    (matches!(target.base().kind, ExprKind::Local(local) if local == copy)
        && !matches!(target.kind, ExprKind::Local(_)))
    .then_some(target)
}

/// Whether the changed field, or the copy as a whole, is read later or in another round of a loop.
fn is_used_after(code: &Code, change: &Expr, part: &Expr, copy: LocalId) -> bool {
    let declared = code.body[copy].span.start;
    let repeats = code.stmts.iter().find(|stmt| {
        matches!(stmt.kind, StmtKind::Loop(_)) && stmt.span.contains(change.span) && stmt.span.start > declared
    });
    let from = repeats.map_or(change.span.end, |repeat| repeat.span.start);
    let changed = first_field(part);
    let is_copy = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if local == copy);
    let is_stored = changed.is_none_or(|field| code.exprs.iter().any(|expr| stores_field(code, expr, field)));
    let logs: Vec<_> =
        code.exprs.iter().filter(|expr| !is_stored && matches!(expr.kind, ExprKind::Effect(Effect::Emit, _))).collect();
    let is_use =
        |expr: &&&Expr| !change.span.contains(expr.span) && !logs.iter().any(|log| log.span.contains(expr.span));
    let later = || code.exprs.iter().filter(|expr| expr.span.start >= from).filter(is_use);
    let other_fields = later().filter(|expr| match &expr.kind {
        ExprKind::Field(base, name) => is_copy(base) && changed.is_some_and(|changed| name != changed),
        _ => false,
    });
    later().filter(|expr| is_copy(expr)).count() > other_fields.count()
}

/// Whether an expression may write a field of this name to storage, by itself or in a function that it calls.
fn stores_field(code: &Code, expr: &Expr, field: &str) -> bool {
    match &expr.kind {
        ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } | ExprKind::Delete(target) => {
            is_in_storage(code, target)
                && (target.ty.is_reference() || matches!(&target.kind, ExprKind::Field(_, name) if name == field))
        }
        ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id), _) => {
            let callee = &code.model[*id];
            !callee.is_read_only() && !code.model.in_library(*id)
        }
        _ => false,
    }
}

fn first_field(part: &Expr) -> Option<&str> {
    match &part.kind {
        ExprKind::Field(base, name) if matches!(base.kind, ExprKind::Local(_)) => Some(name),
        ExprKind::Field(base, _) | ExprKind::Index(base, _) => first_field(base),
        _ => None,
    }
}
