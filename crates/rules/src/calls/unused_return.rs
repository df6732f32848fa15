use miesc_sema::ir::{Callee, Effect, Expr, ExprKind, Payload, StmtKind};
use miesc_sema::model::FunctionId;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unused-return",
    weakness: "unused-return",
    explanation: "Reports a call to a function that changes nothing, whose result is thrown away.\n\n\
        `total.add(x);` is the usual case: it was meant to be `total = total.add(x);`. That is Medium, and so is an \
        answer about the caller that was meant for a `require`.",
    confidence: 0.6,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Eval(expr) = &stmt.kind else { continue };
        let is_caller = |arg: &Expr| matches!(arg.kind, ExprKind::Env(Env::Sender));
        let asks_about_caller = |args: &[Expr]| expr.ty == Type::Bool && args.iter().any(is_caller);
        let severity = match &expr.kind {
            ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id), args) if code.model[*id].is_read_only() => {
                let is_arithmetic = matches!(expr.ty, Type::Int(_)) && args.len() == 2 && args[0].ty == expr.ty;
                let is_lost_update = is_arithmetic && matches!(args[0].base().kind, ExprKind::State(_));
                if is_lost_update || asks_about_caller(args) && only_answers(code.model, *id) { Medium } else { Low }
            }
            ExprKind::External(call) if let Payload::Named { read_only: true, name, args, .. } = &call.payload => {
                // A registry that is asked about two parties may well refuse by reverting.
                if asks_about_caller(args) && (args.len() == 1 || name == "hasRole") { Medium } else { Low }
            }
            _ => continue,
        };
        if !expr.ty.is_void() {
            let loc = code.loc(expr.span);
            out.at(loc, format!("the result of {} is thrown away", quote(code.model, loc))).severity(severity);
        }
    }
}

/// Whether a function has no way to refuse but by its result.
fn only_answers(model: &Model, function: FunctionId) -> bool {
    let may_refuse = |expr: &&Expr| {
        matches!(
            expr.kind,
            ExprKind::Effect(Effect::Require | Effect::Assert | Effect::Revert, _)
                | ExprKind::Internal(..)
                | ExprKind::External(_)
        )
    };
    let (declared, body) = (model[function].ast, model.body(function));
    declared.body.is_some() && !declared.is_virtual && body.modifiers.is_empty() && !body.exprs().iter().any(may_refuse)
}
