//! Inline assembly: today's Yul, and the labels and stack operations of 0.4.

use super::{Ident, Name, Path};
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
    Let {
        names: Vec<Ident>,
        value: Option<Expr>,
    },
    Assign {
        targets: Vec<Path>,
        value: Expr,
    },
    /// A call, or in 0.4 any instruction or value that is pushed on the stack.
    Expr(Expr),
    If {
        condition: Expr,
        body: Block,
    },
    Switch {
        value: Expr,
        cases: Vec<Case>,
    },
    For {
        init: Block,
        condition: Expr,
        step: Block,
        body: Block,
    },
    Function(Function),
    Break,
    Continue,
    Leave,
    /// 0.4's `name:`
    Label(Ident),
    /// 0.4's `=: name`
    StackAssign(Ident),
    /// A statement with a syntax error.
    Invalid,
}

#[derive(Debug)]
pub struct Case {
    /// `None` for `default`.
    pub value: Option<Expr>,
    pub body: Block,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub name: Ident,
    pub params: Vec<Ident>,
    pub returns: Vec<Ident>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    /// `x` or `x.slot`; in 0.4 also an instruction without parentheses, such as `caller`.
    Path(Path),
    Number(Name),
    Bool(bool),
    String(Box<[u8]>),
    Call {
        function: Ident,
        args: Vec<Expr>,
    },
}
