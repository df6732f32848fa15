use miesc_sema::ir::{Callee, ExprKind, Payload, StmtKind};

use crate::prelude::*;
use crate::sink::quote;

pub(crate) const RULE: Rule = Rule {
    name: "unused-return",
    weakness: "unused-return",
    explanation: "Reports a call to a function that changes nothing, whose result is thrown away.\n\n\
        `total.add(x);` is the usual case: it was meant to be `total = total.add(x);`. That is Medium.",
    confidence: 0.6,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Eval(expr) = &stmt.kind else { continue };
        let severity = match &expr.kind {
            ExprKind::Internal(Callee::Static(id), args) if code.model[*id].is_read_only() => {
                let is_arithmetic = matches!(expr.ty, Type::Int(_)) && args.len() == 2 && args[0].ty == expr.ty;
                if is_arithmetic && matches!(args[0].base().kind, ExprKind::State(_)) { Medium } else { Low }
            }
            ExprKind::External(call) if matches!(call.payload, Payload::Named { read_only: true, .. }) => Low,
            _ => continue,
        };
        if !expr.ty.is_void() {
            let loc = code.loc(expr.span);
            out.at(loc, format!("the result of {} is thrown away", quote(code.model, loc))).severity(severity);
        }
    }
}
