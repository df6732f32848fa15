use miesc_sema::ir::{Block, Expr, ExprKind, LocalId, Loop, Stmt, StmtKind};
use miesc_syntax::ast::BinaryOp;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "faulty-loop",
    weakness: "faulty-loop",
    explanation: "Reports a loop that cannot end well.\n\n\
        It runs up to and including the length of an array that it indexes, counts an unsigned number down while it is \
        at least zero, or has a `continue` that skips the step at the end of its body.",
    confidence: 0.8,
    query: Query::Code(check),
};

fn check(code: &Code, out: &mut Sink) {
    for stmt in &code.stmts {
        let StmtKind::Loop(repeat) = &stmt.kind else { continue };
        let Some(condition) = &repeat.condition else { continue };
        let ExprKind::Binary(op, _, left, end) = &condition.kind else { continue };
        let ExprKind::Local(counter) = left.kind else { continue };
        let name = &code.body[counter].name;
        if *op == BinaryOp::Le && indexes_up_to(code, repeat, counter, end) {
            out.at(
                code.loc(condition.span),
                format!("the last round reads past the end, with `{name}` equal to the length"),
            );
        } else if *op == BinaryOp::Ge && is_never_negative(left, end) && !can_leave(repeat) {
            out.at(
                code.loc(condition.span),
                format!("`{name}` cannot go below zero, so the loop ends in an underflow"),
            );
        } else if let Some(skip) = skipped_step(repeat, counter) {
            out.at(
                code.loc(skip.span),
                format!("this skips the step of `{name}`, so the loop repeats until the gas runs out"),
            );
        }
    }
}

/// `i <= list.length`, with `list[i]` in the body.
fn indexes_up_to(code: &Code, repeat: &Loop, counter: LocalId, end: &Expr) -> bool {
    let ExprKind::Length(list) = &end.kind else { return false };
    let text = |expr: &Expr| code.model.text(code.loc(expr.span));
    let is_counter = |expr: &Expr| matches!(expr.kind, ExprKind::Local(it) if it == counter);
    let is_tested = |expr: &&Expr| matches!(&expr.kind, ExprKind::Binary(op, _, left, _) if is_counter(left) && matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt));
    let exprs = repeat.exprs();
    !exprs.iter().any(is_tested)
        && exprs
            .iter()
            .any(|it| matches!(&it.kind, ExprKind::Index(base, index) if is_counter(index) && text(base) == text(list)))
}

fn is_never_negative(counter: &Expr, end: &Expr) -> bool {
    matches!(counter.ty, Type::Int(int) if !int.signed) && matches!(end.kind, ExprKind::Const(value) if value.is_zero())
}

fn can_leave(repeat: &Loop) -> bool {
    repeat.stmts().iter().any(|stmt| matches!(stmt.kind, StmtKind::Break | StmtKind::Return(_)))
}

/// `for (uint256 i; i < n;) { if (isEmpty(i)) continue; … ++i; }`
fn skipped_step(repeat: &Loop, counter: LocalId) -> Option<&Stmt> {
    let (last, rest) = repeat.body.split_last().filter(|_| repeat.step.is_empty())?;
    let is_step = matches!(&last.kind, StmtKind::Eval(Expr { kind: ExprKind::Update { target, .. }, .. })
        if matches!(target.kind, ExprKind::Local(it) if it == counter));
    let changes_nothing = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Declare(..) | StmtKind::If { .. });
    rest.iter().take_while(changes_nothing).filter(|_| is_step).find_map(|stmt| match &stmt.kind {
        StmtKind::If { arms, .. } => arms.iter().find_map(|(_, block)| only_continue(block)),
        _ => None,
    })
}

fn only_continue(block: &Block) -> Option<&Stmt> {
    block.first().filter(|stmt| matches!(stmt.kind, StmtKind::Continue))
}
