use miesc_syntax::Span;
use miesc_syntax::ast::{Expr, ExprKind, Stmt, StmtKind};
use miesc_syntax::visit::{Visitor, walk_expr, walk_stmt, walk_unit};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "deprecated-feature",
    weakness: "deprecated-feature",
    explanation: "Reports the first use in a file of each built-in that Solidity 0.5 removed.\n\n\
        They are `throw`, `suicide`, `sha3`, `callcode`, `msg.gas` and `block.blockhash`.",
    confidence: 0.95,
    query: Query::Source(check),
};

fn check(model: &Model, file: &File, out: &mut Sink) {
    let mut uses = Uses::default();
    if model.predates(file.id, 5, 0) {
        walk_unit(&mut uses, &file.unit);
    }
    for (span, old, new) in uses.0 {
        out.at(Loc::new(file.id, span), format!("`{old}` was removed in Solidity 0.5 in favour of `{new}`"));
    }
}

#[derive(Default)]
struct Uses(Vec<(Span, &'static str, &'static str)>);

impl Uses {
    fn add(&mut self, span: Span, old: &'static str, new: &'static str) {
        if self.0.iter().all(|&(_, seen, _)| seen != old) {
            self.0.push((span, old, new));
        }
    }
}

impl Visitor<'_> for Uses {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        if matches!(stmt.kind, StmtKind::Throw) {
            self.add(stmt.span, "throw", "revert()");
        }
        walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let name = |expr: &Expr| if let ExprKind::Ident(name) = &expr.kind { name.clone() } else { Default::default() };
        let (base, member) = match &expr.kind {
            ExprKind::Member { base, member } => (name(base), member.name.as_str()),
            _ => (name(expr), ""),
        };
        match (base.as_str(), member) {
            ("suicide", "") => self.add(expr.span, "suicide", "selfdestruct"),
            ("sha3", "") => self.add(expr.span, "sha3", "keccak256"),
            ("msg", "gas") => self.add(expr.span, "msg.gas", "gasleft()"),
            ("block", "blockhash") => self.add(expr.span, "block.blockhash", "blockhash"),
            (_, "callcode") => self.add(expr.span, "callcode", "delegatecall"),
            _ => {}
        }
        walk_expr(self, expr);
    }
}
