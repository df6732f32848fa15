//! The values of literals.

use super::{Parse, Parser};
use crate::TokenKind as T;
use crate::ast::Name;

const UNITS: [&str; 11] =
    ["wei", "gwei", "szabo", "finney", "ether", "seconds", "minutes", "hours", "days", "weeks", "years"];

impl Parser<'_> {
    pub(super) fn boolean(&mut self) -> bool {
        let value = self.at(T::True);
        self.bump();
        value
    }

    pub(super) fn unit(&mut self) -> Option<Name> {
        (self.at(T::Ident) && UNITS.contains(&self.token_text())).then(|| self.bump_ident().name)
    }

    pub(super) fn adjacent_strings(&mut self) -> Parse<Vec<u8>> {
        let mut bytes = self.string()?;
        while self.at(T::String) {
            bytes.append(&mut self.string()?);
        }
        Ok(bytes)
    }

    pub(super) fn string(&mut self) -> Parse<Vec<u8>> {
        let Some((prefix, rest)) = self.token_text().split_once(['"', '\'']).filter(|_| self.at(T::String)) else {
            return Err(self.expected("a string"));
        };
        let body = &rest.as_bytes()[..rest.len() - 1];
        let bytes = match prefix {
            "hex" => unhex(body).ok_or_else(|| self.expected("pairs of hexadecimal digits"))?,
            _ => unescape(body).ok_or_else(|| self.expected("hexadecimal digits after each `\\x` and `\\u`"))?,
        };
        self.bump();
        Ok(bytes)
    }
}

fn hex_value(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value * 16 + char::from(digit).to_digit(16)?))
}

fn unhex(body: &[u8]) -> Option<Vec<u8>> {
    let pairs = body.split(|&byte| byte == b'_').flat_map(|group| group.chunks(2));
    pairs.map(|pair| Some(hex_value(pair.get(..2)?)? as u8)).collect()
}

fn unescape(mut body: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(body.len());
    while let Some(backslash) = memchr::memchr(b'\\', body) {
        bytes.extend_from_slice(&body[..backslash]);
        let escape = &body[backslash + 1..];
        let length = match escape {
            [b'\r', b'\n', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            [b'x', digits @ ..] => {
                bytes.push(hex_value(digits.get(..2)?)? as u8);
                3
            }
            [b'u', digits @ ..] => {
                push_utf8(&mut bytes, hex_value(digits.get(..4)?)?);
                5
            }
            _ => {
                bytes.push(escaped_byte(*escape.first()?));
                1
            }
        };
        body = &escape[length..];
    }
    bytes.extend_from_slice(body);
    Some(bytes)
}

fn escaped_byte(letter: u8) -> u8 {
    match letter {
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        itself => itself,
    }
}

fn push_utf8(bytes: &mut Vec<u8>, code_point: u32) {
    match char::from_u32(code_point) {
        Some(character) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        // solc encodes half of a surrogate pair like any other code point.
        None => bytes.extend([0xed, 0x80 | (code_point >> 6 & 0x3f) as u8, 0x80 | (code_point & 0x3f) as u8]),
    }
}
