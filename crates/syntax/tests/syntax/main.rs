mod grammar;
mod limits;
mod oracle;
mod properties;
mod recovery;

use miesc_syntax::ast::*;
use miesc_syntax::visit::{self, Visitor};
use miesc_syntax::{Parsed, Span};

/// Each compiles with the solc that its name gives.
const FIXTURES: [(&str, &str); 5] = [
    ("0.4.26", include_str!("../fixtures/0.4.26.sol")),
    ("0.5.17", include_str!("../fixtures/0.5.17.sol")),
    ("0.6.12", include_str!("../fixtures/0.6.12.sol")),
    ("0.7.6", include_str!("../fixtures/0.7.6.sol")),
    ("0.8.39", include_str!("../fixtures/0.8.39.sol")),
];

fn in_function(body: &str) -> String {
    format!("contract C {{\n  function f() public {{\n{body}\n  }}\n  function last() public {{}}\n}}")
}

fn messages(parsed: &Parsed) -> Vec<&str> {
    parsed.errors.iter().map(|error| error.message.as_str()).collect()
}

/// A node of the tree, as [`nodes`] flattens it.
struct Node {
    role: Role,
    span: Span,
    /// The span of the node above.
    parent: Option<Span>,
    depth: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Function,
    Stmt,
    Invalid,
    Expr,
    Type,
}

fn nodes(unit: &SourceUnit) -> Vec<Node> {
    let mut flattener = Flattener::default();
    visit::walk_unit(&mut flattener, unit);
    flattener.nodes
}

#[derive(Default)]
struct Flattener {
    nodes: Vec<Node>,
    path: Vec<Span>,
}

impl Flattener {
    fn enter(&mut self, role: Role, span: Span, children: impl FnOnce(&mut Self)) {
        self.nodes.push(Node { role, span, parent: self.path.last().copied(), depth: self.path.len() });
        self.path.push(span);
        children(self);
        self.path.pop();
    }
}

impl Visitor<'_> for Flattener {
    fn visit_function(&mut self, function: &Function) {
        self.enter(Role::Function, function.span, |this| visit::walk_function(this, function));
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let role = if matches!(stmt.kind, StmtKind::Invalid) { Role::Invalid } else { Role::Stmt };
        self.enter(role, stmt.span, |this| visit::walk_stmt(this, stmt));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.enter(Role::Expr, expr.span, |this| visit::walk_expr(this, expr));
    }

    fn visit_type(&mut self, ty: &TypeName) {
        self.enter(Role::Type, ty.span, |this| visit::walk_type(this, ty));
    }

    fn visit_yul_stmt(&mut self, stmt: &yul::Stmt) {
        let role = if matches!(stmt.kind, yul::StmtKind::Invalid) { Role::Invalid } else { Role::Stmt };
        self.enter(role, stmt.span, |this| visit::walk_yul_stmt(this, stmt));
    }

    fn visit_yul_expr(&mut self, expr: &yul::Expr) {
        self.enter(Role::Expr, expr.span, |this| visit::walk_yul_expr(this, expr));
    }
}

/// The text of each node that has this role.
fn texts<'a>(text: &'a str, parsed: &Parsed, role: Role) -> Vec<&'a str> {
    nodes(&parsed.unit).iter().filter(|node| node.role == role).map(|node| &text[node.span.range()]).collect()
}
