//! Statements.

use super::{Expr, Ident, Variable, yul};
use crate::Span;

#[derive(Debug)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    Block(Block),
    Unchecked(Block),
    /// One variable, or a tuple of them with `None` for each gap.
    Declare {
        variables: Vec<Option<Variable>>,
        value: Option<Expr>,
    },
    Expr(Expr),
    /// The `if` and each `else if`, flat so that a long chain is not a deep tree.
    If {
        arms: Vec<IfArm>,
        otherwise: Option<Box<Stmt>>,
    },
    For {
        init: Option<Box<Stmt>>,
        condition: Option<Box<Expr>>,
        step: Option<Box<Expr>>,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    /// The first clause is the one for success.
    Try {
        call: Expr,
        clauses: Vec<TryClause>,
    },
    Return(Option<Expr>),
    Emit(Expr),
    /// `revert SomeError(...)`. Plain `revert(...)` is a call.
    Revert(Expr),
    Throw,
    Break,
    Continue,
    /// `_;` in a modifier.
    Placeholder,
    Assembly(yul::Block),
    /// A statement with a syntax error.
    Invalid,
}

#[derive(Debug)]
pub struct IfArm {
    pub condition: Expr,
    pub body: Stmt,
    /// From this arm's `if` to the end of its body.
    pub span: Span,
}

#[derive(Debug)]
pub struct TryClause {
    /// `Error` or `Panic`.
    pub name: Option<Ident>,
    pub params: Vec<Variable>,
    pub body: Block,
    pub span: Span,
}
