use miesc_sema::ir::{Callee, Effect, Expr, ExprKind, LocalId, StmtKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "lost-storage-write",
    weakness: "lost-storage-write",
    explanation: "Reports a change to a memory copy of storage that is neither stored back nor used, but for an event.\n\n\
        The variable, the parameter, or the result of the function that it came from was meant to be `storage`.",
    confidence: 0.85,
    query: Query::Code(check),
};

/// How many getters in a row a copy is followed through.
const MAX_CALLS: u32 = 4;

fn check(code: &Code, out: &mut Sink) {
    if !code.function.is_read_only() {
        check_variables(code, out);
        check_arguments(code, out);
        check_results(code, out);
    }
}

fn check_variables(code: &Code, out: &mut Sink) {
    let mut copies = assignments(code);
    copies.retain(|it| {
        code.body[it.local].points_to_memory() && comes_from_storage(code, it.value, it.component, MAX_CALLS)
    });
    for Assignment { local, value, .. } in copies {
        let is_handed_on = code.body.main.returns.contains(&local) || is_assigned_from_variable(code, local);
        if let Some(change) =
            lost_change(code, local).filter(|change| !is_handed_on && change.span.start > value.span.start)
        {
            let name = &code.body[local].name;
            out.at(
                code.loc(change.span),
                format!("this changes only `{name}`, a copy in memory, and the change is lost"),
            )
            .note_at(code.loc(value.span), "the copy is made here");
        }
    }
}

/// `accountOf(user).debt = 0`, where `accountOf` returns `Account memory`.
fn check_results(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let Some(source) = changed(expr).map(Expr::base) else { continue };
        let Some(callee) = callee(code, source) else { continue };
        let is_copy = code
            .model
            .body(callee.id)
            .main
            .returns
            .first()
            .is_some_and(|&it| code.model.body(callee.id)[it].points_to_memory());
        if is_copy && comes_from_storage(code, source, 0, MAX_CALLS) {
            let message = format!("this changes only a copy that `{}` returns, and the change is lost", callee.name());
            out.at(code.loc(expr.span), message).note_at(callee.header(), "this returns a copy in memory");
        }
    }
}

/// A variable is set to a value or, as in `(order, fee) = load(id)`, to one component of it.
struct Assignment<'c> {
    local: LocalId,
    value: &'c Expr,
    component: usize,
}

fn assignments<'c>(code: &Code<'c>) -> Vec<Assignment<'c>> {
    let mut found = Vec::new();
    let mut add = |locals: &[Option<LocalId>], value| {
        let numbered = locals.iter().enumerate();
        found.extend(numbered.filter_map(|(component, local)| Some(Assignment { local: (*local)?, value, component })));
    };
    for stmt in &code.stmts {
        match &stmt.kind {
            StmtKind::Declare(locals, Some(value)) => add(locals, value),
            StmtKind::Return(Some(value)) => {
                add(&code.body.main.returns.iter().copied().map(Some).collect::<Vec<_>>(), value);
            }
            _ => {}
        }
    }
    for expr in &code.exprs {
        let ExprKind::Assign { target, value } = &expr.kind else { continue };
        match &target.kind {
            ExprKind::Tuple(targets) => {
                add(&targets.iter().map(|it| as_local(it.as_ref()?)).collect::<Vec<_>>(), value);
            }
            _ => add(&[as_local(target)], value),
        }
    }
    found
}

fn as_local(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(local) = expr.kind { Some(local) } else { None }
}

/// After `item = items[i]`, with `items` in memory, a change to `item` shows in `items`.
fn is_assigned_from_variable(code: &Code, local: LocalId) -> bool {
    let is_shared = |value: &Expr| as_local(value.base()).is_some_and(|other| code.body[other].points_to_memory());
    assignments(code).iter().any(|it| {
        it.local == local && is_shared(it.value)
            || as_local(it.value.base()) == Some(local) && code.body[it.local].points_to_memory()
    })
}

fn callee<'c>(code: &Code<'c>, expr: &Expr) -> Option<&'c Function<'c>> {
    match expr.kind {
        ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id) | Callee::Super(id), _) => Some(&code.model[id]),
        _ => None,
    }
}

/// Whether a struct or an array is in storage, or is a getter's unchanged copy of one that is.
fn comes_from_storage(code: &Code, expr: &Expr, component: usize, calls_left: u32) -> bool {
    let base = expr.base();
    match &base.kind {
        ExprKind::Choice(parts) => parts[1..].iter().any(|side| comes_from_storage(code, side, component, calls_left)),
        ExprKind::Tuple(parts) => parts
            .get(component)
            .and_then(Option::as_ref)
            .is_some_and(|part| comes_from_storage(code, part, 0, calls_left)),
        _ => match callee(code, base) {
            Some(getter) if calls_left > 0 => {
                returns_storage(&Code::new(code.model, getter), component, calls_left - 1)
            }
            _ => is_in_storage(code, expr),
        },
    }
}

fn returns_storage(getter: &Code, component: usize, calls_left: u32) -> bool {
    let Some(&result) = getter.body.main.returns.get(component) else { return false };
    if getter.body[result].points_to_storage {
        return true;
    }
    let assignments = assignments(getter);
    // `Order memory order = orders[id]; return order;`
    let variables = assignments.iter().filter(|it| it.local == result).filter_map(|it| as_local(it.value));
    let returned: Vec<_> = variables.chain([result]).collect();
    let is_edited = getter.exprs.iter().any(|expr| returned.iter().any(|&local| changed_part(expr, local).is_some()));
    let mut sources = assignments.iter().filter(|it| returned.contains(&it.local));
    !is_edited && sources.any(|it| comes_from_storage(getter, it.value, it.component, calls_left))
}

/// Storage that is passed to a `memory` parameter is copied too.
fn check_arguments(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id), args) = &expr.kind else { continue };
        for (arg, &copy) in args.iter().zip(&code.model.body(*id).main.params) {
            let param = &code.model.body(*id)[copy];
            if !param.ty.is_reference() || param.points_to_storage || !comes_from_storage(code, arg, 0, MAX_CALLS) {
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
        // `layout().accounts[user]`
        _ if let Some(getter) = callee(code, expr.base()) => {
            let body = code.model.body(getter.id);
            body.main.returns.first().is_some_and(|&result| body[result].points_to_storage)
        }
        ref kind => matches!(kind, ExprKind::State(_)),
    }
}

/// The field or element that an expression assigns to.
fn changed(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } | ExprKind::Delete(target) => {
            matches!(target.kind, ExprKind::Field(..) | ExprKind::Index(..)).then_some(target)
        }
        _ => None,
    }
}

fn changed_part(expr: &Expr, copy: LocalId) -> Option<&Expr> {
    changed(expr).filter(|target| as_local(target.base()) == Some(copy))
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
