//! Small faults to put into the code, the ones that matter to security first.

use miesc_sema::Model;
use miesc_sema::ir::{self, CallKind};
use miesc_sema::model::Function;
use miesc_syntax::ast::{self, BinaryOp, ExprKind, StmtKind};
use miesc_syntax::visit::{self, Visitor};
use miesc_syntax::{Loc, Span};

/// In the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    DropModifier,
    DropGuard,
    LateWrite,
    FlipComparison,
}

pub(super) struct Mutant {
    pub kind: Kind,
    pub loc: Loc,
    /// What takes the place of the text at `loc`.
    pub replacement: String,
    /// As in "no test fails when ...".
    pub change: String,
}

pub(super) fn of(model: &Model) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    for function in model.functions.iter().filter(|it| model.file(it.site.file).in_scope) {
        let Some(body) = &function.ast.body else { continue };
        let mut mutator = Mutator { model, function, exprs: model.body(function.id).exprs(), mutants: Vec::new() };
        for modifier in &model.body(function.id).modifiers {
            mutator.add(Kind::DropModifier, modifier.span, String::new(), "is removed");
        }
        mutator.visit_block(body);
        mutants.append(&mut mutator.mutants);
    }
    mutants.sort_by_key(|mutant| (mutant.kind, mutant.loc));
    mutants
}

struct Mutator<'m> {
    model: &'m Model<'m>,
    function: &'m Function<'m>,
    exprs: Vec<&'m ir::Expr>,
    mutants: Vec<Mutant>,
}

impl Mutator<'_> {
    fn text(&self, span: Span) -> &str {
        self.model.text(Loc::new(self.function.site.file, span))
    }

    fn add(&mut self, kind: Kind, span: Span, replacement: String, how: &str) -> &mut Mutant {
        let code = self.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
        let change = format!("`{code:.60}` in `{}` {how}", self.function.name());
        self.mutants.push_mut(Mutant { kind, loc: Loc::new(self.function.site.file, span), replacement, change })
    }

    fn has(&self, stmt: &ast::Stmt, test: impl Fn(&ir::ExprKind) -> bool) -> bool {
        self.exprs.iter().any(|expr| stmt.span.contains(expr.span) && test(&expr.kind))
    }

    fn is_write(&self, stmt: &ast::Stmt) -> bool {
        let body = self.model.body(self.function.id);
        let writes = |kind: &ir::ExprKind| match kind {
            ir::ExprKind::Assign { target, .. }
            | ir::ExprKind::Update { target, .. }
            | ir::ExprKind::Delete(target) => match target.base().kind {
                ir::ExprKind::Local(id) => body[id].points_to_storage,
                ref base => matches!(base, ir::ExprKind::State(_)),
            },
            _ => false,
        };
        matches!(stmt.kind, StmtKind::Expr(_)) && self.has(stmt, writes)
    }

    /// `send` and `transfer` give too little gas for a call back, so no test could tell.
    fn is_call(&self, stmt: &ast::Stmt) -> bool {
        let yields = |call: &ir::External| {
            matches!(call.kind, CallKind::Typed | CallKind::Call)
                && !matches!(call.payload, ir::Payload::Named { read_only: true, .. })
        };
        matches!(stmt.kind, StmtKind::Expr(_) | StmtKind::Declare { .. })
            && self.has(stmt, |kind| matches!(kind, ir::ExprKind::External(call) if yields(call)))
    }
}

fn calls(expr: &ast::Expr, name: &str) -> bool {
    matches!(&expr.kind, ExprKind::Call { callee, .. } if matches!(&callee.kind, ExprKind::Ident(called) if called == name))
}

fn reverts(stmt: &ast::Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Block(block) => matches!(block.stmts.as_slice(), [only] if reverts(only)),
        StmtKind::Expr(expr) => calls(expr, "revert"),
        kind => matches!(kind, StmtKind::Revert(_) | StmtKind::Throw),
    }
}

impl<'a> Visitor<'a> for Mutator<'_> {
    fn visit_block(&mut self, block: &'a ast::Block) {
        // The first write since the last call is the one that a call back most needs to see.
        let mut pending = None;
        for stmt in &block.stmts {
            if self.is_call(stmt) {
                let Some(write): Option<&ast::Stmt> = pending.take() else { continue };
                let moved =
                    format!("{} {}", self.text(Span::new(write.span.end, stmt.span.end)), self.text(write.span));
                self.add(Kind::LateWrite, write.span, moved, "is moved after the call that follows").loc.span.end =
                    stmt.span.end;
            } else if self.is_write(stmt) {
                pending = pending.or(Some(stmt));
            }
        }
        visit::walk_block(self, block);
    }

    fn visit_stmt(&mut self, stmt: &'a ast::Stmt) {
        match &stmt.kind {
            // The condition is still evaluated, since it may make a call.
            StmtKind::Expr(call @ ast::Expr { kind: ExprKind::Call { args: ast::Args::Positional(args), .. }, .. })
                if calls(call, "require") && !args.is_empty() =>
            {
                self.add(
                    Kind::DropGuard,
                    call.span,
                    format!("require(({}) || true)", self.text(args[0].span)),
                    "is removed",
                );
            }
            StmtKind::If { arms, .. } => {
                for arm in arms.iter().filter(|arm| reverts(&arm.body)) {
                    self.add(
                        Kind::DropGuard,
                        arm.span,
                        format!("if (({}) && false) {}", self.text(arm.condition.span), self.text(arm.body.span)),
                        "is removed",
                    );
                }
            }
            _ => {}
        }
        visit::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a ast::Expr) {
        if let ExprKind::Binary { op, left, right } = &expr.kind {
            let flipped = match op {
                BinaryOp::Eq => Some(BinaryOp::Ne),
                BinaryOp::Ne => Some(BinaryOp::Eq),
                BinaryOp::Lt => Some(BinaryOp::Ge),
                BinaryOp::Le => Some(BinaryOp::Gt),
                BinaryOp::Gt => Some(BinaryOp::Le),
                BinaryOp::Ge => Some(BinaryOp::Lt),
                _ => None,
            };
            if let Some(symbol) = flipped.map(BinaryOp::symbol) {
                let replacement = format!("{} {symbol} {}", self.text(left.span), self.text(right.span));
                self.add(Kind::FlipComparison, expr.span, replacement, &format!("has `{symbol}`"));
            }
        }
        visit::walk_expr(self, expr);
    }
}

#[cfg(test)]
mod tests {
    use miesc_project::Project;

    use super::*;

    #[test]
    fn faults_that_matter_to_security_come_first() {
        let code = "function f(uint n) external m { if (n < x) revert(); x = 0; msg.sender.call(''); }";
        let source = format!("contract A {{ uint x; modifier m() {{ _; }} {code} }}");
        let project = Project::from_sources([("A.sol", source)]);
        let model = Model::build(&project);
        let changes: Vec<_> = of(&model).into_iter().map(|it| (model.text(it.loc), it.replacement)).collect();
        let expected = [
            ("m", ""),
            ("if (n < x) revert();", "if ((n < x) && false) revert();"),
            ("x = 0; msg.sender.call('');", " msg.sender.call(''); x = 0;"),
            ("n < x", "n >= x"),
        ];
        assert_eq!(changes, expected.map(|(from, to)| (from, to.to_owned())));
    }
}
