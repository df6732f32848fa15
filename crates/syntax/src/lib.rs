//! Solidity source text, lexer, tolerant parser and syntax tree.
//!
//! One grammar covers Solidity 0.4 to 0.8 and the inline assembly of each. [`parse`] never fails: it returns what it
//! could read together with the errors.

pub mod ast;
pub mod lexer;
mod parser;
mod source;
mod span;
mod version;
pub mod visit;

pub use lexer::{Lexer, Token, TokenKind};
pub use parser::{MAX_CHAIN, MAX_ERRORS, MAX_NESTING, Parsed, STACK_BYTES, SyntaxError, parse};
pub use source::SourceText;
pub use span::{FileId, Loc, Span};
pub use version::{InvalidVersionRange, VersionRange};
