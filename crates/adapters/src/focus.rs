//! Narrowing a tool's statement, or widening its point, to the operation that it means.

use miesc_project::File;
use miesc_syntax::ast::{Expr, ExprKind, Item, Stmt};
use miesc_syntax::visit::{self, Visitor};
use miesc_syntax::{Lexer, Loc, Span};

/// The calls within `span`, outermost first, each with the name of the function or member called.
pub(crate) fn calls_within(file: &File, span: Span) -> Vec<(&str, Span)> {
    let call = |expr| Some((callee_name(expr)?, expr.span));
    let calls = expressions_touching(file, span).into_iter().filter(|expr| matches!(expr.kind, ExprKind::Call { .. }));
    calls.filter(|expr| span.contains(expr.span)).filter_map(call).collect()
}

/// The last call of one of `names` in the same function before `offset`.
pub(crate) fn last_call_before(file: &File, offset: u32, names: &[&str]) -> Option<Span> {
    let mut members = file.unit.items.iter().flat_map(|item| match item {
        Item::Contract(contract) => &contract.items[..],
        _ => std::slice::from_ref(item),
    });
    let start = members.find_map(|item| match item {
        Item::Function(function) if function.span.contains(Span::new(offset, offset)) => Some(function.span.start),
        _ => None,
    })?;
    let calls = calls_within(file, Span::new(start, offset)).into_iter();
    calls.filter(|(name, _)| names.contains(name)).map(|(_, span)| span).max()
}

/// The longest call or member access that starts at `offset`, or else the token there.
pub(crate) fn operation_at(file: &File, offset: u32) -> Span {
    let is_operation = |expr: &&Expr| matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Member { .. });
    let mut around = expressions_touching(file, Span::new(offset, offset + 1)).into_iter().filter(is_operation);
    around.find(|expr| expr.span.start == offset).map(|expr| expr.span).unwrap_or_else(|| {
        let rest = file.source.as_str().get(offset as usize..).unwrap_or_default();
        let token = Lexer::new(rest).next().map(|token| token.span).unwrap_or_default();
        Span::new(offset + token.start, offset + token.end)
    })
}

/// The code on a line, for a tool that gives no more.
pub(crate) fn line(file: &File, number: u32) -> Loc {
    let whole = file.source.line_span(number.clamp(1, file.source.line_count().max(1)));
    let text = file.source.slice(whole);
    let start = whole.start + (text.len() - text.trim_start().len()) as u32;
    Loc::new(file.id, Span::new(start, start + text.trim().len() as u32))
}

/// `call` for each of `a.call(..)`, `a.call{value: v}(..)` and the older `a.call.value(v)(..)`.
fn callee_name(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Call { callee, .. } | ExprKind::CallOptions { callee, .. } => callee_name(callee),
        ExprKind::Member { base, member } if matches!(member.name.as_str(), "value" | "gas") => callee_name(base),
        ExprKind::Member { member, .. } => Some(&member.name),
        ExprKind::Ident(name) => Some(name),
        _ => None,
    }
}

fn expressions_touching(file: &File, span: Span) -> Vec<&Expr> {
    let mut search = Search { span, found: Vec::new() };
    visit::walk_unit(&mut search, &file.unit);
    search.found
}

struct Search<'ast> {
    span: Span,
    found: Vec<&'ast Expr>,
}

impl Search<'_> {
    fn touches(&self, span: Span) -> bool {
        span.start < self.span.end && self.span.start < span.end
    }
}

impl<'ast> Visitor<'ast> for Search<'ast> {
    fn visit_item(&mut self, item: &'ast Item) {
        match item {
            Item::Contract(contract) if !self.touches(contract.span) => {}
            Item::Function(function) if !self.touches(function.span) => {}
            _ => visit::walk_item(self, item),
        }
    }

    fn visit_stmt(&mut self, stmt: &'ast Stmt) {
        if self.touches(stmt.span) {
            visit::walk_stmt(self, stmt);
        }
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        if self.touches(expr.span) {
            self.found.push(expr);
            visit::walk_expr(self, expr);
        }
    }
}
