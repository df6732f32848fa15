use miesc_sema::ir::{ExprKind, StmtKind};
use rustc_hash::FxHashSet;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unused-variable",
    weakness: "unused-variable",
    explanation: "Reports a local variable that is declared and never mentioned again.",
    confidence: 0.9,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    let used: FxHashSet<_> = code
        .exprs
        .iter()
        .filter_map(|expr| if let ExprKind::Local(id) = expr.kind { Some(id) } else { None })
        .collect();
    for stmt in code.stmts.iter().filter(|_| code.body.gaps.is_empty()) {
        let StmtKind::Declare(locals, _) = &stmt.kind else { continue };
        for local in locals.iter().flatten().filter(|id| !used.contains(id)).map(|&id| &code.body[id]) {
            // The IR drops the arguments of errors, so the text has the last word.
            if code.model.text(code.function.loc()).matches(local.name.as_str()).nth(1).is_none()
                && local.name != "switch"
            {
                out.at(code.loc(local.span), format!("`{}` is never used", local.name));
            }
        }
    }
}
