//! Types as they are written.

use super::{Expr, Mutability, Path, Variable, Visibility};
use crate::Span;

#[derive(Debug)]
pub struct TypeName {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Elementary(Elementary),
    Named(Path),
    Array {
        element: Box<TypeName>,
        length: Option<Box<Expr>>,
    },
    Mapping {
        key: Box<TypeName>,
        value: Box<TypeName>,
    },
    Function(Box<FunctionType>),
    /// 0.4's `var`, also given to each name of `var (a, b) = ...`.
    Inferred,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elementary {
    Bool,
    Address {
        payable: bool,
    },
    Int {
        signed: bool,
        bits: u16,
    },
    /// `bytes1` to `bytes32`, and `byte`.
    FixedBytes(u8),
    Bytes,
    String,
    FixedPoint {
        signed: bool,
        bits: u16,
        decimals: u8,
    },
}

#[derive(Debug)]
pub struct FunctionType {
    pub params: Vec<Variable>,
    pub returns: Vec<Variable>,
    pub visibility: Option<Visibility>,
    pub mutability: Mutability,
}
