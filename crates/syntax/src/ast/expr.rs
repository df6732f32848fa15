//! Expressions.

use super::{Elementary, Ident, Name, TypeName};
use crate::Span;

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Ident(Name),
    Bool(bool),
    /// Decimal, scientific or hexadecimal digits as written, and a unit such as `ether` or `days`.
    Number {
        digits: Name,
        unit: Option<Name>,
    },
    /// The bytes of adjacent string, `unicode` or `hex` literals, unescaped and joined.
    String(Box<[u8]>),
    /// A type used as a value, as in `uint8(x)`. `payable(x)` has a payable address here.
    Elementary(Elementary),
    /// `type(T)`
    TypeOf(Box<TypeName>),
    New(Box<TypeName>),
    /// Parentheses, with `None` for each gap; `(x)` has one element.
    Tuple(Vec<Option<Expr>>),
    Array(Vec<Expr>),
    Member {
        base: Box<Expr>,
        member: Ident,
    },
    /// The index is missing in a type such as `uint[]`.
    Index {
        base: Box<Expr>,
        index: Option<Box<Expr>>,
    },
    Slice {
        base: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    Call {
        callee: Box<Expr>,
        args: Args,
    },
    /// `f{value: 1, gas: 2}`
    CallOptions {
        callee: Box<Expr>,
        options: Vec<(Ident, Expr)>,
    },
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `op` is set in a compound assignment such as `+=`.
    Assign {
        op: Option<BinaryOp>,
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
}

#[derive(Debug)]
pub enum Args {
    Positional(Vec<Expr>),
    Named(Vec<(Ident, Expr)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    BitNot,
    Negate,
    /// Removed in 0.5.
    Plus,
    Delete,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Mod => "%",
            Self::Pow => "**",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::And => "&&",
            Self::Or => "||",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }
}
