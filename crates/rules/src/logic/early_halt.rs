use miesc_sema::ir::{Callee, Effect, ExprKind, Stmt};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "early-halt",
    weakness: "incorrect-assembly",
    explanation: "Reports code that never runs, because a function called before it ends with assembly's `return`.\n\n\
        That instruction ends the whole call, and not only the function that holds it.",
    confidence: 0.8,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    let is_halt = |stmt: &&Stmt| stmt.exprs().iter().any(|expr| matches!(expr.kind, ExprKind::Effect(Effect::Halt, _)));
    for pair in code.body.main.block.windows(2) {
        let callees = pair[0].exprs().into_iter().filter_map(|expr| match expr.kind {
            ExprKind::Internal(Callee::Static(id) | Callee::Virtual(id), _) => Some(&code.model[id]),
            _ => None,
        });
        for callee in callees {
            if let Some(halt) = code.model.body(callee.id).main.block.iter().find(is_halt) {
                out.at(
                    code.loc(pair[0].span),
                    format!(
                        "`{}` ends the whole call, so the rest of `{}` never runs",
                        callee.name(),
                        code.function.name()
                    ),
                )
                .note_at(Loc::new(callee.site.file, halt.span), "the call ends here")
                .note_at(code.loc(pair[1].span), "this is never reached");
            }
        }
    }
}
