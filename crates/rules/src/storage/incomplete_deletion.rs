use miesc_sema::ir::ExprKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incomplete-deletion",
    weakness: "incomplete-deletion",
    explanation: "Reports `delete` on a struct or an array that contains a mapping.\n\n\
        The mapping keeps its entries, and they show again when the place is reused.",
    confidence: 0.55,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for expr in &code.exprs {
        if matches!(&expr.kind, ExprKind::Delete(target) if code.model.contains_mapping(&target.ty)) {
            let loc = code.loc(expr.span);
            out.at(loc, format!("{} leaves the entries of the mapping inside as they are", quote(code.model, loc)));
        }
    }
}
