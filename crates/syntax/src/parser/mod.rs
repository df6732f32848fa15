//! A recursive-descent parser for every Solidity version from 0.4 on.
//!
//! It accepts the union of their grammars and leaves it to the compiler to say what one version forbids. Where the
//! same text means different things in two versions, the newest that the file's pragmas admit decides.

mod cursor;
mod expr;
mod function;
mod item;
mod literal;
mod recovery;
mod stmt;
mod ty;
mod yul;

use crate::ast::SourceUnit;
use crate::{Lexer, Span, Token, TokenKind, VersionRange};
use recovery::Failure;

/// How deeply blocks, brackets, types and prefix operators may nest.
pub const MAX_NESTING: u32 = 256;

/// How tall chains such as `a + b + c` and `a.b().c()` may make a tree. They grow it without nesting.
pub const MAX_CHAIN: u32 = 2048;

/// How many errors are kept for one file. Parsing goes on after them.
pub const MAX_ERRORS: usize = 100;

/// A thread with this much stack can parse any text and recurse over the tree, using up to 16 KB a level.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Parsed {
    pub unit: SourceUnit,
    /// In source order.
    pub errors: Vec<SyntaxError>,
    /// In source order, with their delimiters.
    pub comments: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

/// Parses a file. A broken statement becomes an `Invalid` one, and a broken declaration is left out.
pub fn parse(text: &str) -> Parsed {
    let mut comments = Vec::new();
    let mut tokens = Vec::with_capacity(text.len() / 6);
    for token in Lexer::new(text) {
        match token.kind {
            TokenKind::Comment => comments.push(token.span),
            _ => tokens.push(token),
        }
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: TokenKind::End, span: Span::new(end, end) });

    let mut parser = Parser { text, tokens, ..Parser::default() };
    let unit = parser.source_unit();
    Parsed { unit, errors: parser.errors, comments }
}

type Parse<T> = Result<T, Failure>;

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    /// Without comments. The last is `End`, which the cursor never passes.
    tokens: Vec<Token>,
    cursor: usize,
    errors: Vec<SyntaxError>,
    nesting: u32,
    /// The links of the tallest chain in the expression or type being built.
    chain_height: u32,
    /// Braces that are open around a list, as in `f({to: a})`, and so end no block.
    open_list_braces: u32,
    in_modifier: bool,
    /// The first version that the pragmas so far rule out together with all later ones.
    ceiling: Option<semver::Version>,
}

impl Parser<'_> {
    fn note_versions(&mut self, range: &VersionRange) {
        self.ceiling = self.ceiling.take().into_iter().chain(range.ceiling()).min();
    }

    /// Whether the file can only be compiled by versions older than 0.`minor`.
    fn predates(&self, minor: u64) -> bool {
        self.ceiling.as_ref().is_some_and(|ceiling| *ceiling <= semver::Version::new(0, minor, 0))
    }
}
