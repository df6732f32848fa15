//! Solidity source text, lexer, tolerant parser and syntax tree.

pub mod ast;
mod source;
mod span;
mod version;

pub use source::SourceText;
pub use span::{FileId, Loc, Span};
pub use version::{InvalidVersionRange, VersionRange};
