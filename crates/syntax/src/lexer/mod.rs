//! Splits text into tokens. Solidity and inline assembly share them.

mod token;

pub use token::{Token, TokenKind};

use crate::Span;

/// Yields every token of a text, comments too. Only white space lies between them.
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), offset: 0 }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline]
    fn next(&mut self) -> Option<Token> {
        let start = skip(self.bytes, self.offset, |byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        let (kind, length) = first_token(&self.bytes[start..])?;
        self.offset = start + length;
        Some(Token { kind, span: Span::new(start as u32, self.offset as u32) })
    }
}

/// The kind and length of the token at the start of `rest`.
#[inline]
fn first_token(rest: &[u8]) -> Option<(TokenKind, usize)> {
    use TokenKind as T;
    Some(match rest {
        [] => return None,
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..] => word(rest),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (T::Number, number(rest)),
        [b'"' | b'\'', ..] => string(rest, 0),
        // A lone carriage return ends a comment for solc, so what follows it is code.
        [b'/', b'/', ..] => (T::Comment, memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', body @ ..] => match memchr::memchr_iter(b'/', body).find(|&at| body[..at].ends_with(b"*")) {
            Some(slash) => (T::Comment, slash + 3),
            None => (T::UnclosedComment, rest.len()),
        },
        [b'(', ..] => (T::OpenParen, 1),
        [b')', ..] => (T::CloseParen, 1),
        [b'[', ..] => (T::OpenBracket, 1),
        [b']', ..] => (T::CloseBracket, 1),
        [b'{', ..] => (T::OpenBrace, 1),
        [b'}', ..] => (T::CloseBrace, 1),
        [b',', ..] => (T::Comma, 1),
        [b';', ..] => (T::Semicolon, 1),
        [b'.', ..] => (T::Dot, 1),
        [b'?', ..] => (T::Question, 1),
        [b'~', ..] => (T::Tilde, 1),
        [b':', b'=', ..] => (T::ColonEq, 2),
        [b':', ..] => (T::Colon, 1),
        [b'=', b'=', ..] => (T::EqEq, 2),
        [b'=', b'>', ..] => (T::FatArrow, 2),
        [b'=', ..] => (T::Eq, 1),
        [b'!', b'=', ..] => (T::BangEq, 2),
        [b'!', ..] => (T::Bang, 1),
        [b'<', b'<', b'=', ..] => (T::ShlEq, 3),
        [b'<', b'<', ..] => (T::Shl, 2),
        [b'<', b'=', ..] => (T::LtEq, 2),
        [b'<', ..] => (T::Lt, 1),
        [b'>', b'>', b'=', ..] => (T::ShrEq, 3),
        [b'>', b'>', ..] => (T::Shr, 2),
        [b'>', b'=', ..] => (T::GtEq, 2),
        [b'>', ..] => (T::Gt, 1),
        [b'+', b'+', ..] => (T::PlusPlus, 2),
        [b'+', b'=', ..] => (T::PlusEq, 2),
        [b'+', ..] => (T::Plus, 1),
        [b'-', b'-', ..] => (T::MinusMinus, 2),
        [b'-', b'=', ..] => (T::MinusEq, 2),
        [b'-', b'>', ..] => (T::Arrow, 2),
        [b'-', ..] => (T::Minus, 1),
        [b'*', b'*', ..] => (T::StarStar, 2),
        [b'*', b'=', ..] => (T::StarEq, 2),
        [b'*', ..] => (T::Star, 1),
        [b'/', b'=', ..] => (T::SlashEq, 2),
        [b'/', ..] => (T::Slash, 1),
        [b'%', b'=', ..] => (T::PercentEq, 2),
        [b'%', ..] => (T::Percent, 1),
        [b'^', b'=', ..] => (T::CaretEq, 2),
        [b'^', ..] => (T::Caret, 1),
        [b'&', b'&', ..] => (T::AmpAmp, 2),
        [b'&', b'=', ..] => (T::AmpEq, 2),
        [b'&', ..] => (T::Amp, 1),
        [b'|', b'|', ..] => (T::PipePipe, 2),
        [b'|', b'=', ..] => (T::PipeEq, 2),
        [b'|', ..] => (T::Pipe, 1),
        _ => (T::Unknown, skip(rest, 1, |continuation| continuation & 0xc0 == 0x80)),
    })
}

/// The first offset from `from` on whose byte is not `wanted`.
#[inline]
fn skip(bytes: &[u8], from: usize, wanted: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| wanted(byte)).count()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn word(rest: &[u8]) -> (TokenKind, usize) {
    let length = skip(rest, 1, is_word_byte);
    match rest.split_at(length) {
        (b"hex" | b"unicode", [b'"' | b'\'', ..]) => string(rest, length),
        (word, _) => (TokenKind::of_word(word), length),
    }
}

fn number(rest: &[u8]) -> usize {
    let digits = |from| skip(rest, from, |byte| byte.is_ascii_digit() || byte == b'_');
    if let [b'0', b'x' | b'X', ..] = rest {
        return skip(rest, 2, |byte| byte.is_ascii_hexdigit() || byte == b'_');
    }
    let whole = digits(0);
    let mantissa = match rest[whole..] {
        // `1.double()` is a member access, while 0.4 takes `1.` and `1.e3` as numbers.
        [b'.', b'e' | b'E', b'0'..=b'9' | b'-', ..] => whole + 1,
        [b'.', next, ..] if is_word_byte(next) && !next.is_ascii_digit() => whole,
        [b'.', ..] => digits(whole + 1),
        _ => whole,
    };
    match rest[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'-', b'0'..=b'9', ..] => digits(mantissa + 2),
        _ => mantissa,
    }
}

fn string(rest: &[u8], opening_quote: usize) -> (TokenKind, usize) {
    let mut length = opening_quote + 1;
    loop {
        length += match rest[length..] {
            [] | [b'\n' | b'\r', ..] => return (TokenKind::UnclosedString, length),
            [byte, ..] if byte == rest[opening_quote] => return (TokenKind::String, length + 1),
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', _, ..] => 2,
            _ => 1,
        };
    }
}
