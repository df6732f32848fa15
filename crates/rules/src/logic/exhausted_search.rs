use miesc_sema::ir::{Expr, ExprKind, LocalId, Loop, StmtKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "exhausted-search",
    weakness: "index-out-of-bounds",
    explanation: "Reports a loop that searches a list, whose counter is used as an index afterwards.\n\n\
        If nothing matches, the counter equals the list's length, so the function reverts or uses the wrong entry.\n\n\
        It lets pass a counter that is compared or changed after the loop, and a loop that records its match.",
    confidence: 0.45,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Loop(repeat) = &stmt.kind else { continue };
        let Some((counter, list)) = search(repeat) else { continue };
        let is_counter = |expr: &Expr| matches!(expr.kind, ExprKind::Local(it) if it == counter);
        let later = code.body.exprs().into_iter().filter(|expr| expr.span.start >= stmt.span.end);
        let uses = later.filter_map(|expr| match &expr.kind {
            ExprKind::Index(base, index) if is_counter(index) && !matches!(base.ty, Type::Mapping { .. }) => {
                Some((expr, true))
            }
            ExprKind::Binary(_, _, left, right) if is_counter(left) || is_counter(right) => Some((expr, false)),
            ExprKind::Assign { target, .. } | ExprKind::Update { target, .. } if is_counter(target) => {
                Some((expr, false))
            }
            _ => None,
        });
        if let Some((element, true)) = uses.min_by_key(|(expr, _)| expr.span.start) {
            let (name, list) = (&code.body[counter].name, quote(code.model, code.loc(list.span)));
            out.at(
                code.loc(element.span),
                format!("if the loop finds no match, `{name}` is the length of {list} here"),
            );
        }
    }
}

/// `for (i = 0; i < list.length; i++) if (list[i] == wanted) break;`, with its counter and its list.
fn search(repeat: &Loop) -> Option<(LocalId, &Expr)> {
    let ExprKind::Binary(BinaryOp::Lt, _, left, end) = &repeat.condition.as_ref()?.kind else { return None };
    let (&ExprKind::Local(counter), ExprKind::Length(list)) = (&left.kind, &end.kind) else { return None };
    let breaks = repeat.stmts().iter().any(|stmt| matches!(stmt.kind, StmtKind::Break));
    (breaks && repeat.assigned == [counter]).then_some((counter, list))
}
