//! Ties a place to the syntax around it, so that analyzers that draw their spans differently can be compared.

use miesc_project::{File, Project};
use miesc_syntax::ast::{Contract, Function, FunctionKind, Item, Stmt, StmtKind, yul};
use miesc_syntax::{Loc, Span};
use rustc_hash::FxHashMap;

/// The contract, declaration and statement in which a place starts.
#[derive(Clone, Copy)]
pub(crate) struct Anchor<'p> {
    pub file: &'p File,
    pub contract: Option<&'p Contract>,
    /// A member of the contract, or a declaration of the file other than a contract.
    pub item: Option<&'p Item>,
    /// Of a statement that has a body, only the part before the body.
    pub statement: Option<Span>,
    /// The place itself, less any body that it takes in.
    pub span: Span,
}

impl<'p> Anchor<'p> {
    pub(crate) fn loc(&self) -> Loc {
        Loc::new(self.file.id, self.span)
    }

    pub(crate) fn function(&self) -> Option<&'p Function> {
        match self.item? {
            Item::Function(function) => Some(function),
            _ => None,
        }
    }

    pub(crate) fn function_name(&self) -> Option<&'p str> {
        let function = self.function()?;
        Some(match (&function.name, function.kind) {
            (Some(name), _) => name.name.as_str(),
            (None, FunctionKind::Constructor) => "constructor",
            (None, FunctionKind::Receive) => "receive",
            (None, _) => "fallback",
        })
    }

    /// The statement, the declaration and the contract, innermost first.
    pub(crate) fn sites(&self) -> impl Iterator<Item = Loc> {
        let spans = [self.statement, self.item.map(item_span), self.contract.map(|contract| contract.span)];
        spans.into_iter().flatten().map(|span| Loc::new(self.file.id, span))
    }

    /// The innermost of [`Self::sites`]; between declarations, the line.
    pub(crate) fn site(&self) -> Loc {
        let source = &self.file.source;
        self.sites().next().unwrap_or_else(|| Loc::new(self.file.id, source.line_span(source.line(self.span.start))))
    }
}

/// Finds anchors in logarithmic time, after one pass over each function that is asked about.
pub(crate) struct Anchors<'p> {
    project: &'p Project,
    statements: FxHashMap<Loc, Vec<Span>>,
}

impl<'p> Anchors<'p> {
    pub(crate) fn new(project: &'p Project) -> Self {
        Self { project, statements: FxHashMap::default() }
    }

    pub(crate) fn project(&self) -> &'p Project {
        self.project
    }

    pub(crate) fn at(&mut self, Loc { file, span }: Loc) -> Anchor<'p> {
        let file = self.project.file(file);
        let item_in = |items: &'p [Item]| holding(items, span.start, item_span);
        let (contract, item) = match item_in(&file.unit.items) {
            Some(Item::Contract(contract)) => (Some(contract), item_in(&contract.items)),
            item => (None, item),
        };
        let mut anchor = Anchor { file, contract, item, statement: None, span };
        if let Some(function) = anchor.function() {
            anchor.statement = holding(self.statements(file, function), span.start, |span| *span).copied();
        }
        let head = match (anchor.statement, item) {
            (Some(statement), _) => Some(statement),
            (None, Some(Item::Function(function))) => Some(function.header),
            (None, Some(_)) => None,
            (None, None) => contract.map(|contract| contract.span.to(contract.name.span)),
        };
        if let Some(head) = head.filter(|head| span.start < head.end && head.end < span.end) {
            let code = file.source.slice(Span::new(span.start, head.end)).trim_end();
            anchor.span.end = span.start + code.len() as u32;
        }
        anchor
    }

    /// Every statement of a function, nested ones too, as disjoint spans in order.
    pub(crate) fn statements(&mut self, file: &File, function: &Function) -> &[Span] {
        self.statements.entry(Loc::new(file.id, function.span)).or_insert_with(|| {
            let mut flat = Flat::default();
            function.body.iter().for_each(|body| flat.block(&body.stmts));
            flat.0
        })
    }
}

/// The one of the ordered, disjoint `nodes` that holds `offset`.
fn holding<T>(nodes: &[T], offset: u32, span_of: impl Fn(&T) -> Span) -> Option<&T> {
    let next = nodes.partition_point(|node| span_of(node).end <= offset);
    nodes.get(next).filter(|node| span_of(node).start <= offset)
}

pub(crate) fn item_span(item: &Item) -> Span {
    match item {
        Item::Pragma(pragma) => pragma.span,
        Item::Import(import) => import.span,
        Item::Using(using) => using.span,
        Item::Contract(contract) => contract.span,
        Item::Function(function) => function.span,
        Item::Variable(variable) => variable.span,
        Item::Struct(record) | Item::Event(record) | Item::Error(record) => record.span,
        Item::Enum(enumeration) => enumeration.span,
        Item::ValueType(value_type) => value_type.span,
    }
}

#[derive(Default)]
struct Flat(Vec<Span>);

impl Flat {
    fn head(&mut self, whole: Span, body: Span) {
        self.0.push(Span::new(whole.start, body.start));
    }

    fn block(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Block(block) | StmtKind::Unchecked(block) => self.block(&block.stmts),
            StmtKind::If { arms, otherwise } => {
                for arm in arms {
                    self.head(arm.span, arm.body.span);
                    self.stmt(&arm.body);
                }
                otherwise.iter().for_each(|otherwise| self.stmt(otherwise));
            }
            StmtKind::For { body, .. } | StmtKind::While { body, .. } => {
                self.head(stmt.span, body.span);
                self.stmt(body);
            }
            StmtKind::DoWhile { body, condition } => {
                self.head(stmt.span, body.span);
                self.stmt(body);
                self.0.push(condition.span);
            }
            StmtKind::Try { call, clauses } => {
                self.0.push(stmt.span.to(call.span));
                clauses.iter().for_each(|clause| self.block(&clause.body.stmts));
            }
            StmtKind::Assembly(block) => {
                self.head(stmt.span, block.span);
                self.yul(block);
            }
            _ => self.0.push(stmt.span),
        }
    }

    fn yul(&mut self, block: &yul::Block) {
        for stmt in &block.stmts {
            match &stmt.kind {
                yul::StmtKind::Block(block) => self.yul(block),
                yul::StmtKind::If { body, .. }
                | yul::StmtKind::For { body, .. }
                | yul::StmtKind::Function(yul::Function { body, .. }) => {
                    self.head(stmt.span, body.span);
                    self.yul(body);
                }
                yul::StmtKind::Switch { value, cases } => {
                    self.0.push(stmt.span.to(value.span));
                    cases.iter().for_each(|case| self.yul(&case.body));
                }
                _ => self.0.push(stmt.span),
            }
        }
    }
}
