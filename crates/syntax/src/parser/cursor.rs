//! Looking at tokens, taking them, and the shapes that the whole grammar shares.

use super::recovery::{Failure, Problem};
use super::{MAX_CHAIN, MAX_NESTING, Parse, Parser};
use crate::ast::{Ident, Name, Path};
use crate::{Span, Token, TokenKind as T};

impl<'a> Parser<'a> {
    pub(super) fn token(&self) -> Token {
        self.tokens[self.cursor]
    }

    pub(super) fn kind(&self) -> T {
        self.token().kind
    }

    pub(super) fn peek(&self, ahead: usize) -> T {
        self.tokens.get(self.cursor + ahead).map_or(T::End, |token| token.kind)
    }

    pub(super) fn peek_text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.cursor + ahead).map_or("", |token| &self.text[token.span.range()])
    }

    pub(super) fn token_text(&self) -> &'a str {
        self.peek_text(0)
    }

    pub(super) fn at(&self, kind: T) -> bool {
        self.kind() == kind
    }

    pub(super) fn bump(&mut self) -> Span {
        let token = self.token();
        if token.kind != T::End {
            self.cursor += 1;
        }
        token.span
    }

    // rustc 1.95 miscompiles `cursor += usize::from(found); found`: https://github.com/rust-lang/rust/issues/158206
    pub(super) fn eat(&mut self, kind: T) -> bool {
        if !self.at(kind) {
            return false;
        }
        self.cursor += 1;
        true
    }

    /// Takes a word that is a keyword only in this place.
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.token_text() == word && self.eat(T::Ident)
    }

    pub(super) fn expect(&mut self, kind: T) -> Parse<Span> {
        if self.at(kind) { Ok(self.bump()) } else { Err(self.expected(kind.description())) }
    }

    pub(super) fn expected(&self, what: &'static str) -> Failure {
        self.failure(Problem::Expected(what))
    }

    /// Where the next token starts.
    pub(super) fn start(&self) -> u32 {
        self.token().span.start
    }

    /// Where the last token taken ends.
    pub(super) fn end(&self) -> u32 {
        self.cursor.checked_sub(1).map_or(0, |last| self.tokens[last].span.end)
    }

    pub(super) fn since(&self, start: u32) -> Span {
        Span::new(start, self.end())
    }

    /// Takes the next token as a name, whatever it is.
    pub(super) fn bump_ident(&mut self) -> Ident {
        Ident { name: Name::new(self.token_text()), span: self.bump() }
    }

    pub(super) fn optional_ident(&mut self) -> Option<Ident> {
        self.at(T::Ident).then(|| self.bump_ident())
    }

    pub(super) fn ident(&mut self) -> Parse<Ident> {
        self.optional_ident().ok_or_else(|| self.expected("a name"))
    }

    /// A name where keywords are free to use: after a dot, and in assembly.
    pub(super) fn word(&mut self) -> Parse<Ident> {
        if self.kind().is_word() { Ok(self.bump_ident()) } else { Err(self.expected("a name")) }
    }

    pub(super) fn path(&mut self) -> Parse<Path> {
        self.path_of(Self::ident)
    }

    pub(super) fn path_of(&mut self, segment: impl Fn(&mut Self) -> Parse<Ident>) -> Parse<Path> {
        let start = self.start();
        let segments = self.separated(T::Dot, segment)?;
        Ok(Path { segments, span: self.since(start) })
    }

    /// Parses something if `introducer` comes first.
    pub(super) fn after<N>(&mut self, introducer: T, node: impl FnOnce(&mut Self) -> Parse<N>) -> Parse<Option<N>> {
        self.eat(introducer).then(|| node(self)).transpose()
    }

    /// Parses something unless `follower` comes at once.
    pub(super) fn unless_at<N>(&mut self, follower: T, node: impl FnOnce(&mut Self) -> Parse<N>) -> Parse<Option<N>> {
        (!self.at(follower)).then(|| node(self)).transpose()
    }

    /// One element or more.
    pub(super) fn separated<N>(&mut self, separator: T, element: impl Fn(&mut Self) -> Parse<N>) -> Parse<Vec<N>> {
        let mut elements = vec![element(self)?];
        while self.eat(separator) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// Any number of elements between brackets, with commas.
    pub(super) fn list<N>(&mut self, open: T, close: T, element: impl Fn(&mut Self) -> Parse<N>) -> Parse<Vec<N>> {
        self.expect(open)?;
        let braces = u32::from(open == T::OpenBrace);
        self.open_list_braces += braces;
        let elements = self.unless_at(close, |p| p.separated(T::Comma, element))?;
        self.expect(close)?;
        self.open_list_braces -= braces;
        Ok(elements.unwrap_or_default())
    }

    pub(super) fn in_parens<N>(&mut self, element: impl Fn(&mut Self) -> Parse<N>) -> Parse<Vec<N>> {
        self.list(T::OpenParen, T::CloseParen, element)
    }

    pub(super) fn in_braces<N>(&mut self, element: impl Fn(&mut Self) -> Parse<N>) -> Parse<Vec<N>> {
        self.list(T::OpenBrace, T::CloseBrace, element)
    }

    /// Elements in parentheses, any of which may be left out.
    pub(super) fn tuple<N>(&mut self, element: impl Fn(&mut Self) -> Parse<N>) -> Parse<Vec<Option<N>>> {
        self.in_parens(|p| if matches!(p.kind(), T::Comma | T::CloseParen) { Ok(None) } else { element(p).map(Some) })
    }

    /// Every cycle in the grammar passes through here, which bounds the parser's own recursion.
    pub(super) fn nested<N>(&mut self, node: impl FnOnce(&mut Self) -> Parse<N>) -> Parse<N> {
        if self.nesting == MAX_NESTING {
            return Err(self.failure(Problem::TooDeep));
        }
        self.nesting += 1;
        let result = node(self);
        self.nesting -= 1;
        result
    }

    /// Runs a loop that wraps a node in ever more parents, calling [`Self::link`] for each.
    ///
    /// Chains inside chains add up, so a new one starts from nothing and leaves the taller of itself and its siblings.
    pub(super) fn chain<N>(&mut self, build: impl FnOnce(&mut Self) -> Parse<N>) -> Parse<N> {
        let siblings = std::mem::take(&mut self.chain_height);
        let result = build(self);
        self.chain_height = self.chain_height.max(siblings);
        result
    }

    pub(super) fn link(&mut self) -> Parse<()> {
        self.chain_height += 1;
        if self.chain_height > MAX_CHAIN { Err(self.failure(Problem::TooLong)) } else { Ok(()) }
    }
}
