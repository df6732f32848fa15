//! One syntax tree for every Solidity version from 0.4 on.

mod expr;
mod item;
mod stmt;
mod ty;
pub mod yul;

pub use expr::*;
pub use item::*;
pub use stmt::*;
pub use ty::*;

use crate::Span;

pub type Name = smol_str::SmolStr;

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// `A.B.C`; never empty.
#[derive(Clone, Debug)]
pub struct Path {
    pub segments: Vec<Ident>,
    pub span: Span,
}
