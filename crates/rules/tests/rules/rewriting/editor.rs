//! Edits source text at the places that its syntax tree gives.

use std::ops::Range;

use miesc_syntax::ast::{
    BinaryOp, Block, Contract, ContractKind, Elementary, Expr, ExprKind, Function, FunctionKind, Item, Mutability,
    SourceUnit, Stmt, TypeKind, Variable, Visibility,
};
use miesc_syntax::visit::{Visitor, walk_expr, walk_stmt};
use miesc_syntax::{Lexer, Span, VersionRange, parse};

pub(super) struct Editor<'a> {
    text: &'a str,
    unit: &'a SourceUnit,
    edits: Vec<(Range<usize>, String)>,
}

/// A function that can be called from outside.
#[derive(Clone, Copy)]
pub(super) struct EntryPoint<'a> {
    pub(super) contract: &'a Contract,
    pub(super) function: &'a Function,
    pub(super) body: &'a Block,
}

pub(super) fn rewrite(text: &str, apply: fn(&mut Editor)) -> String {
    let unit = parse(text).unit;
    let mut editor = Editor { text, unit: &unit, edits: Vec::new() };
    apply(&mut editor);
    editor.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (range, replacement) in editor.edits {
        rewritten += &text[copied..range.start];
        rewritten += &replacement;
        rewritten.extend(text[range.clone()].matches('\n'));
        copied = range.end;
    }
    rewritten + &text[copied..]
}

/// The lines of the functions that touch a line, or else that line alone.
pub(super) fn function_at(text: &str, line: u32) -> String {
    let line_of = |offset: u32| 1 + text[..offset as usize].matches('\n').count();
    let (mut first, mut last) = (line as usize, line as usize);
    for function in contracts(&parse(text).unit).flat_map(functions) {
        let (start, end) = (line_of(function.span.start), line_of(function.span.end));
        if (start..=end).contains(&(line as usize)) {
            (first, last) = (first.min(start), last.max(end));
        }
    }
    text.lines().take(last).skip(first - 1).collect::<Vec<_>>().join("\n")
}

fn contracts(unit: &SourceUnit) -> impl Iterator<Item = &Contract> {
    unit.items.iter().filter_map(|item| if let Item::Contract(contract) = item { Some(contract) } else { None })
}

pub(super) fn functions(contract: &Contract) -> impl Iterator<Item = &Function> {
    contract.items.iter().filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None })
}

impl<'a> Editor<'a> {
    pub(super) fn source(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// The source on one line and without comments, to be copied elsewhere.
    pub(super) fn flat_source(&self, span: Span) -> String {
        let source = self.source(span);
        if !source.contains('\n') {
            return source.to_owned();
        }
        Lexer::new(source).map(|token| &source[token.span.range()]).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn contracts(&self) -> impl Iterator<Item = &'a Contract> + use<'a> {
        contracts(self.unit)
    }

    pub(super) fn entry_points(&self) -> Vec<EntryPoint<'a>> {
        let mut entry_points = Vec::new();
        for contract in self.contracts().filter(|contract| contract.kind != ContractKind::Library) {
            for function in functions(contract).filter(|function| is_entry_point(contract, function)) {
                entry_points.extend(function.body.as_ref().map(|body| EntryPoint { contract, function, body }));
            }
        }
        entry_points
    }

    /// Whether the pragmas rule out Solidity 0.8, with its checked arithmetic.
    pub(super) fn is_before_0_8(&self) -> bool {
        self.unit.items.iter().any(|item| match item {
            Item::Pragma(pragma) if pragma.name.name == "solidity" => {
                let range = VersionRange::parse(&pragma.value).unwrap();
                range.intersect(&VersionRange::parse(">=0.8.0").unwrap()).is_empty()
            }
            _ => false,
        })
    }

    pub(super) fn replace(&mut self, span: Span, replacement: String) {
        self.edits.push((span.range(), replacement));
    }

    pub(super) fn prepend_statement(&mut self, body: &Block, statement: &str) {
        self.insert(body.span.start + 1, statement);
    }

    pub(super) fn append_member(&mut self, contract: &Contract, member: &str) {
        self.insert(contract.span.end - 1, member);
    }

    /// Adds a declaration to the file, after its last contract.
    pub(super) fn append_item(&mut self, item: &str) {
        self.insert(self.contracts().last().unwrap().span.end, item);
    }

    fn insert(&mut self, offset: u32, text: &str) {
        self.edits.push((offset as usize..offset as usize, format!(" {text}")));
    }
}

fn is_entry_point(contract: &Contract, function: &Function) -> bool {
    let is_constructor = function.kind == FunctionKind::Constructor
        || function.name.as_ref().is_some_and(|name| name.name == contract.name.name);
    !is_constructor
        && function.kind != FunctionKind::Modifier
        && !matches!(function.visibility, Some(Visibility::Private | Visibility::Internal))
}

impl<'a> EntryPoint<'a> {
    pub(super) fn changes_state(self) -> bool {
        matches!(self.function.mutability, Mutability::NonPayable | Mutability::Payable)
    }

    /// A name that nothing else in the file has.
    pub(super) fn fresh_name(self, stem: &str) -> String {
        format!("{stem}{}", self.function.span.start)
    }

    pub(super) fn named_params(self) -> impl Iterator<Item = (&'a str, &'a Variable)> {
        self.function.params.iter().filter_map(|param| Some((param.name.as_ref()?.name.as_str(), param)))
    }

    /// The `uint256` parameters, except those that pick an entry or must equal something, as an id or a guess does.
    pub(super) fn amounts(self) -> Vec<(&'a str, &'a Variable)> {
        let exprs = Nodes::of(self.function).exprs;
        let is_amount = |&(name, param): &(&str, &Variable)| {
            matches!(param.ty.kind, TypeKind::Elementary(Elementary::Int { signed: false, bits: 256 }))
                && !exprs.iter().any(|expr| needs_exact_value(expr, name))
        };
        self.named_params().filter(is_amount).collect()
    }
}

fn needs_exact_value(expr: &Expr, name: &str) -> bool {
    let is_the_name = |expr: &Expr| identifier(expr) == Some(name);
    match &expr.kind {
        ExprKind::Index { index: Some(index), .. } => is_the_name(index),
        ExprKind::Binary { op: BinaryOp::Eq, left, right } => is_the_name(left) || is_the_name(right),
        _ => false,
    }
}

pub(super) fn identifier(expr: &Expr) -> Option<&str> {
    if let ExprKind::Ident(name) = &expr.kind { Some(name) } else { None }
}

/// Everything in a function, at any depth.
#[derive(Default)]
pub(super) struct Nodes<'a> {
    pub(super) stmts: Vec<&'a Stmt>,
    pub(super) exprs: Vec<&'a Expr>,
    pub(super) variables: Vec<&'a Variable>,
}

impl<'a> Nodes<'a> {
    pub(super) fn of(function: &'a Function) -> Self {
        let mut nodes = Self::default();
        nodes.visit_function(function);
        nodes
    }
}

impl<'a> Visitor<'a> for Nodes<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        self.stmts.push(stmt);
        walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.exprs.push(expr);
        walk_expr(self, expr);
    }

    fn visit_variable(&mut self, variable: &'a Variable) {
        self.variables.push(variable);
    }
}
