use miesc_sema::ir::{Arithmetic, ExprKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "swapped-shift",
    weakness: "incorrect-assembly",
    explanation: "Reports an assembly `shr` whose operands look swapped.\n\n\
        The distance comes first, so `shr(x, 8)` shifts the number 8. It lets pass masks and tables, which are written \
        in hexadecimal, and `shl`, which often scales a constant.",
    confidence: 0.65,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        let ExprKind::Binary(BinaryOp::Shr, Arithmetic::Assembly, shifted, distance) = &expr.kind else {
            continue;
        };
        let is_distance =
            code.model.text(code.loc(shifted.span)).parse::<u8>().is_ok_and(|bits| bits > 0 && bits % 8 == 0);
        if is_distance && matches!(distance.kind, ExprKind::Local(_)) {
            let loc = code.loc(expr.span);
            out.at(loc, format!("{} shifts the constant by the variable", quote(code.model, loc)));
        }
    }
}
