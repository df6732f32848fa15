use miesc_sema::ir::{Callee, Expr, ExprKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "void-comparison",
    weakness: "faulty-check",
    explanation: "Reports a check of an account or a state that is put together so that it tells nothing apart.\n\n\
        `a != x || a != y` holds for every `a`, and `a == x && a == y` for none. A helper that asks whether two \
        accounts are the same always says yes if it is given the caller twice.",
    confidence: 0.7,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let fault = match &expr.kind {
            ExprKind::Binary(BinaryOp::Or, _, left, right) if has_two_values(code, BinaryOp::Ne, left, right) => {
                "is true unless both values are the same, so `&&` was probably meant"
            }
            ExprKind::Binary(BinaryOp::And, _, left, right) if has_two_values(code, BinaryOp::Eq, left, right) => {
                "is false unless both values are the same, so `||` was probably meant"
            }
            ExprKind::Internal(callee, args) if compares_caller_with_itself(code, *callee, args) => {
                "compares the caller with the caller"
            }
            _ => continue,
        };
        let loc = code.loc(expr.span);
        out.at(loc, format!("{} {fault}", quote(code.model, loc)));
    }
}

/// Whether one account is compared with two others, or one value with two constants. Three lengths may well be equal.
fn has_two_values(code: &Code, op: BinaryOp, left: &Expr, right: &Expr) -> bool {
    let text = |expr: &Expr| code.model.text(code.loc(expr.span));
    let (Some((subject, x)), Some((again, y))) = (sides(op, left), sides(op, right)) else { return false };
    let is_constant = |expr: &Expr| matches!(expr.kind, ExprKind::Const(_));
    let is_account = subject.ty.is_address() && !is_literal(subject) && !varies(x) && !varies(y);
    text(subject) == text(again) && text(x) != text(y) && (is_account || is_constant(x) && is_constant(y))
}

/// Only the left side of a comparison counts as its subject: `from == owner && to == owner` is about two accounts.
fn sides(op: BinaryOp, comparison: &Expr) -> Option<(&Expr, &Expr)> {
    match &comparison.kind {
        ExprKind::Binary(found, _, subject, value) if *found == op => Some((subject, value)),
        _ => None,
    }
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Convert(inner) => is_literal(inner),
        kind => matches!(kind, ExprKind::Const(_) | ExprKind::Env(Env::This)),
    }
}

/// `msg.sender == owner && msg.sender == recipient` holds for an owner who names themselves, and likewise `tx.origin`.
fn varies(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Env(_) | ExprKind::Local(_))
}

/// `isAuthorized(msg.sender, msg.sender, id)`, where the helper tests `owner == spender`.
fn compares_caller_with_itself(code: &Code, callee: Callee, args: &[Expr]) -> bool {
    let is_caller = |arg: &Expr| matches!(arg.kind, ExprKind::Env(Env::Sender));
    let (Callee::Static(helper) | Callee::Virtual(helper) | Callee::Super(helper)) = callee else { return false };
    if args.iter().filter(|arg| is_caller(arg)).count() < 2 || code.model[helper].returns != [Type::Bool] {
        return false;
    }
    let body = code.model.body(helper);
    let holds_caller = |expr: &Expr| {
        let mut params = body.main.params.iter().zip(args);
        params.any(|(&param, arg)| is_caller(arg) && matches!(expr.kind, ExprKind::Local(local) if local == param))
    };
    code.model[helper].is_read_only()
        && body.exprs().iter().any(|expr| {
            matches!(&expr.kind, ExprKind::Binary(BinaryOp::Eq, _, left, right) if holds_caller(left) && holds_caller(right))
        })
}
