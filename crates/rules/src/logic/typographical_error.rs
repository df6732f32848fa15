use miesc_sema::ir::{Arithmetic, ExprKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "typographical-error",
    weakness: "typographical-error",
    explanation: "Reports an operator that is one slip away from the intended one.\n\n\
        `x =+ y` and `x =- y` assign where `+=` and `-=` were meant, and `10 ^ 18` is an exclusive or, not a power.",
    confidence: 0.85,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let loc = code.loc(expr.span);
        let slip = match &expr.kind {
            ExprKind::Assign { target, .. } => {
                let rest = code
                    .model
                    .text(loc)
                    .get((target.span.end.saturating_sub(expr.span.start)) as usize..)
                    .unwrap_or_default();
                ["=+ ", "=- "]
                    .iter()
                    .any(|slip| rest.trim_start().starts_with(slip))
                    .then_some("assigns a signed value; it does not add or subtract")
            }
            ExprKind::Binary(BinaryOp::BitXor, Arithmetic::Default | Arithmetic::Unchecked, base, exponent) => {
                let is_decimal = |span| !code.model.text(code.loc(span)).starts_with("0x");
                let is_base = matches!(code.model.text(code.loc(base.span)), "2" | "10");
                (is_base && is_decimal(exponent.span)).then_some("is an exclusive or; a power is written `**`")
            }
            _ => None,
        };
        if let Some(slip) = slip {
            out.at(loc, format!("{} {slip}", quote(code.model, loc)));
        }
    }
}
