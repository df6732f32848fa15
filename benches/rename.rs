//! Copies of a contract that share no work.

use miesc_syntax::{Lexer, TokenKind};

/// Gives each capitalised name a suffix, but for the two that `catch` knows.
pub(crate) fn renamed(text: &str, copy: usize) -> String {
    let mut renamed = String::new();
    let mut copied = 0;
    for token in Lexer::new(text).filter(|token| token.kind == TokenKind::Ident) {
        let (name, end) = (&text[token.span.range()], token.span.end as usize);
        if name.starts_with(char::is_uppercase) && !matches!(name, "Error" | "Panic") {
            renamed += &format!("{}_{copy}", &text[copied..end]);
            copied = end;
        }
    }
    renamed + &text[copied..]
}
