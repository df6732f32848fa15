use miesc_sema::ir::{Arithmetic, Expr, ExprKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "constant-condition",
    weakness: "constant-condition",
    explanation: "Reports a comparison that always gives the same answer.\n\n\
        An unsigned number is tested for being negative, or a variable is compared with itself.",
    confidence: 0.9,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    let is_zero = |expr: &Expr| matches!(expr.kind, ExprKind::Const(value) if value.is_zero());
    let is_unsigned = |expr: &Expr| matches!(expr.ty, Type::Int(int) if !int.signed);
    let is_variable = |expr: &Expr| matches!(expr.base().kind, ExprKind::Local(_) | ExprKind::State(_));
    let text = |expr: &Expr| code.model.text(code.loc(expr.span));
    for expr in &code.exprs {
        let ExprKind::Binary(op, Arithmetic::Default | Arithmetic::Unchecked, left, right) = &expr.kind else {
            continue;
        };
        let answer = match op {
            BinaryOp::Ge | BinaryOp::Lt if is_unsigned(left) && is_zero(right) => *op == BinaryOp::Ge,
            BinaryOp::Le | BinaryOp::Gt if is_zero(left) && is_unsigned(right) => *op == BinaryOp::Le,
            BinaryOp::Eq | BinaryOp::Le | BinaryOp::Ge | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Gt
                if is_variable(left) && text(left) == text(right) =>
            {
                matches!(op, BinaryOp::Eq | BinaryOp::Le | BinaryOp::Ge)
            }
            _ => continue,
        };
        let loc = code.loc(expr.span);
        out.at(loc, format!("{} is always {answer}", quote(code.model, loc)));
    }
}
