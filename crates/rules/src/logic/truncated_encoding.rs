use miesc_sema::ir::{Builtin, Expr, ExprKind};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "truncated-encoding",
    weakness: "logic-error",
    explanation: "Reports several values that are encoded and then converted to `bytes32`, where they should be hashed.\n\n\
        The conversion keeps the first 32 bytes, so the later values have no effect on the result.\n\n\
        It lets pass small values that are packed into one word.",
    confidence: 0.7,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in code.body.exprs() {
        let (ExprKind::Convert(inner), Type::FixedBytes(_)) = (&expr.kind, &expr.ty) else { continue };
        let ExprKind::Builtin(encoding @ (Builtin::Encode | Builtin::EncodePacked), values) = &inner.kind else {
            continue;
        };
        let [earlier @ .., last] = &values[..] else { continue };
        if earlier.iter().any(|value| *encoding == Builtin::Encode || fills_a_word(value)) {
            let last = quote(code.model, code.loc(last.span));
            out.at(code.loc(expr.span), format!("this keeps only the start of the encoding, so {last} has no effect"));
        }
    }
}

/// Even when packed. Each element of an array takes a whole word.
fn fills_a_word(value: &Expr) -> bool {
    match &value.ty {
        Type::Int(int) => int.bits == 256,
        Type::FixedBytes(size) => *size == 32,
        ty => matches!(ty, Type::Array { .. }),
    }
}
