//! Solidity source text, lexer, tolerant parser and syntax tree.

pub mod ast;
mod span;

pub use span::{FileId, Loc, Span};
