use miesc_sema::ir::{Arithmetic, ExprKind, StmtKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "no-effect",
    weakness: "no-effect",
    explanation: "Reports a statement that computes something and does nothing with it.\n\n\
        `x == y;` was meant to assign or to check, and `to.call.value(x);` lacks the parentheses that make the call. \
        Those two are Medium.",
    confidence: 0.9,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Eval(expr) = &stmt.kind else { continue };
        let loc = code.loc(expr.span);
        let severity = match &expr.kind {
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) | ExprKind::Binary(_, Arithmetic::Assembly, ..) => {
                continue;
            }
            ExprKind::Binary(BinaryOp::Eq, ..) => Medium,
            ExprKind::Selector(name) if name == "call" => Medium,
            ExprKind::Binary(..) => Low,
            ExprKind::Assign { target, value }
                if code.model.text(code.loc(target.span)) == code.model.text(code.loc(value.span)) =>
            {
                Low
            }
            _ => continue,
        };
        out.at(loc, format!("{} has no effect", quote(code.model, loc))).severity(severity);
    }
}
