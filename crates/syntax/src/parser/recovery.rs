//! Reporting a syntax error, and finding where the next statement or declaration starts.
//!
//! A failure unwinds to the nearest sequence, which reports it and skips forward. It never goes back, so broken
//! text too takes time in proportion to its length.

use super::{MAX_CHAIN, MAX_ERRORS, MAX_NESTING, Parse, Parser, SyntaxError};
use crate::{Span, TokenKind as T};

/// An error that is not yet put into words.
#[derive(Clone, Copy)]
pub(super) struct Failure {
    token: usize,
    problem: Problem,
}

#[derive(Clone, Copy)]
pub(super) enum Problem {
    Expected(&'static str),
    TooDeep,
    TooLong,
}

/// What a sequence holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequence {
    Members,
    /// Statements, or the fields of a struct.
    Statements,
    Assembly,
}

impl Parser<'_> {
    pub(super) fn failure(&self, problem: Problem) -> Failure {
        Failure { token: self.cursor, problem }
    }

    pub(super) fn report(&mut self, failure: Failure) {
        let found = self.tokens[failure.token];
        let is_echo =
            self.errors.last().is_some_and(|last| last.span.end > found.span.start || last.span == found.span);
        if is_echo || self.errors.len() == MAX_ERRORS {
            return;
        }
        let text = &self.text[found.span.range()];
        let message = match (failure.problem, found.kind) {
            (Problem::TooDeep, _) => format!("nested more than {MAX_NESTING} levels deep"),
            (Problem::TooLong, _) => format!("a chain of more than {MAX_CHAIN} operations"),
            (Problem::Expected(what), T::Ident | T::Number) if text.len() <= 64 => {
                format!("expected {what}, found `{text}`")
            }
            (Problem::Expected(what), T::Unknown) => {
                let character = text.chars().next().map_or(0, u32::from);
                format!("expected {what}, found the character U+{character:04X}")
            }
            (Problem::Expected(what), kind) => format!("expected {what}, found {}", kind.description()),
        };
        self.errors.push(SyntaxError { span: found.span, message });
    }

    /// A semicolon that is missing at the end of a line or block is an error, but costs nothing.
    pub(super) fn semicolon(&mut self) -> Parse<()> {
        match self.expect(T::Semicolon) {
            Ok(_) => {}
            Err(failure) if matches!(self.kind(), T::CloseBrace | T::End) => self.report(failure),
            Err(failure) if self.kind().is_word() && self.indent(self.cursor).is_some() => self.report(failure),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// `{`, elements and `}`. Only a missing `{` fails. `stand_in` may fill the place of a broken element.
    pub(super) fn braced<N>(
        &mut self,
        sequence: Sequence,
        element: impl Fn(&mut Self) -> Parse<N>,
        stand_in: impl Fn(Span) -> Option<N>,
    ) -> Parse<Vec<N>> {
        self.expect(T::OpenBrace)?;
        let mut elements = Vec::new();
        while !self.eat(T::CloseBrace) {
            if self.belongs_outside(sequence) {
                self.report(self.expected("`}`"));
                break;
            }
            let (first, start) = (self.cursor, self.start());
            match element(self) {
                Ok(parsed) => elements.push(parsed),
                Err(failure) => {
                    self.recover(failure, first, sequence);
                    elements.extend(stand_in(self.since(start)));
                }
            }
        }
        elements.shrink_to_fit();
        Ok(elements)
    }

    /// Whether the next token shows that the sequence lacks its closing brace.
    fn belongs_outside(&self, sequence: Sequence) -> bool {
        self.at(T::End)
            || match sequence {
                Sequence::Members => self.at_file_level_declaration(),
                Sequence::Statements => self.at_declaration(),
                Sequence::Assembly => false,
            }
    }

    fn at_file_level_declaration(&self) -> bool {
        matches!(
            (self.kind(), self.peek(1)),
            (T::Contract | T::Interface | T::Library | T::Pragma, T::Ident)
                | (T::Abstract, T::Contract)
                | (T::Import, T::String | T::OpenBrace | T::Star)
        )
    }

    /// Whether a declaration starts here that cannot be read as a statement.
    pub(super) fn at_declaration(&self) -> bool {
        match (self.kind(), self.peek(1)) {
            (T::Function | T::Modifier | T::Event | T::Struct | T::Enum | T::Using, T::Ident) => true,
            (T::Ident, T::OpenParen) => match self.token_text() {
                "receive" | "fallback" => self.peek(3) == T::External,
                "constructor" => !self.predates(5),
                _ => false,
            },
            _ => self.at_file_level_declaration(),
        }
    }

    /// Reports the failure, and skips the rest of the element that began at the token `first`.
    pub(super) fn recover(&mut self, failure: Failure, first: usize, sequence: Sequence) {
        self.report(failure);
        let mut lists = std::mem::take(&mut self.open_list_braces);
        let mut blocks = 0_u32;
        let margin = self.indent(first);
        while !self.at(T::End) {
            if self.cursor > first && self.at_next_element(sequence, margin, blocks > 0) {
                return;
            }
            let ends_element = match self.kind() {
                T::OpenBrace if self.at_named_values() => {
                    lists += 1;
                    false
                }
                T::OpenBrace => {
                    blocks += 1;
                    false
                }
                T::CloseBrace if lists > 0 => {
                    lists -= 1;
                    false
                }
                T::CloseBrace if blocks == 0 && self.cursor > first => return,
                T::CloseBrace => {
                    blocks = blocks.saturating_sub(1);
                    true
                }
                T::Semicolon => {
                    lists = 0;
                    true
                }
                _ => false,
            };
            self.bump();
            if ends_element && blocks == 0 && !self.at_continuation(sequence) {
                return;
            }
        }
    }

    /// Judges by keywords and by layout: a line that is indented no further than a broken one is no part of it.
    fn at_next_element(&self, sequence: Sequence, margin: Option<usize>, in_block: bool) -> bool {
        let outdented = self.indent(self.cursor).is_some_and(|indent| match margin {
            Some(margin) => indent <= margin,
            None => sequence == Sequence::Assembly,
        });
        if sequence != Sequence::Assembly && self.at_declaration() {
            return outdented || !in_block;
        }
        outdented && !in_block && self.kind().is_word() && !self.at_continuation(sequence)
    }

    /// Whether the next token can only carry on what came before it.
    fn at_continuation(&self, sequence: Sequence) -> bool {
        match self.kind() {
            T::Else | T::Catch | T::Returns | T::Semicolon | T::CloseParen | T::Comma => true,
            T::Ident => sequence == Sequence::Assembly && matches!(self.token_text(), "case" | "default"),
            _ => false,
        }
    }

    /// Skips the rest of a broken header, up to its body if it has one.
    pub(super) fn skip_header(&mut self) {
        while !matches!(self.kind(), T::OpenBrace | T::CloseBrace | T::End) && !self.at_declaration() {
            self.bump();
        }
    }

    /// Skips the semicolons of a broken `for` header, which end no statement.
    pub(super) fn skip_semicolons(&mut self, mut count: u32) {
        while count > 0 && !matches!(self.kind(), T::OpenBrace | T::CloseBrace | T::End) {
            if self.at(T::Semicolon) {
                count -= 1;
            }
            self.bump();
        }
    }

    /// How far a token is indented, if no other comes before it on its line.
    pub(super) fn indent(&self, token: usize) -> Option<usize> {
        let start = self.tokens[token].span.start as usize;
        let Some(previous) = token.checked_sub(1) else { return Some(0) };
        let gap = &self.text[self.tokens[previous].span.end as usize..start];
        gap.bytes().rev().position(|byte| byte == b'\n')
    }
}
