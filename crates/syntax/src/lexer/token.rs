//! The kinds of token.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

macro_rules! token_kinds {
    (keywords { $($keyword:ident = $word:literal,)* } symbols { $($symbol:ident = $text:literal,)* }) => {
        /// Only words that every version from 0.4 on reserves are keywords. The rest, such as `emit`, `override` and
        /// the names of types, are identifiers that the parser recognises by their place.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            Ident,
            Number,
            /// With its quotes, and its `hex` or `unicode` prefix.
            String,
            Comment,
            UnclosedString,
            UnclosedComment,
            /// A character that is no part of Solidity.
            Unknown,
            /// What the parser sees after the last token. The lexer never yields it.
            End,
            $($keyword,)*
            $($symbol,)*
        }

        impl TokenKind {
            pub(super) fn of_word(word: &[u8]) -> Self {
                $(if word == $word.as_bytes() { return Self::$keyword; })*
                Self::Ident
            }

            /// Whether this is an identifier or a keyword.
            pub fn is_word(self) -> bool {
                matches!(self, Self::Ident $(| Self::$keyword)*)
            }

            /// How an error message names it.
            pub fn description(self) -> &'static str {
                match self {
                    Self::Ident => "a name",
                    Self::Number => "a number",
                    Self::String => "a string",
                    Self::Comment => "a comment",
                    Self::UnclosedString => "a string with no closing quote",
                    Self::UnclosedComment => "a comment with no closing `*/`",
                    Self::Unknown => "a character that Solidity does not use",
                    Self::End => "the end of the file",
                    $(Self::$keyword => concat!("`", $word, "`"),)*
                    $(Self::$symbol => concat!("`", $text, "`"),)*
                }
            }
        }
    };
}

token_kinds! {
    keywords {
        Abstract = "abstract",
        Anonymous = "anonymous",
        As = "as",
        Assembly = "assembly",
        Break = "break",
        Catch = "catch",
        Constant = "constant",
        Continue = "continue",
        Contract = "contract",
        Delete = "delete",
        Do = "do",
        Else = "else",
        Enum = "enum",
        Event = "event",
        External = "external",
        False = "false",
        For = "for",
        Function = "function",
        If = "if",
        Import = "import",
        Indexed = "indexed",
        Interface = "interface",
        Internal = "internal",
        Is = "is",
        Library = "library",
        Mapping = "mapping",
        Memory = "memory",
        Modifier = "modifier",
        New = "new",
        Payable = "payable",
        Pragma = "pragma",
        Private = "private",
        Public = "public",
        Pure = "pure",
        Return = "return",
        Returns = "returns",
        Storage = "storage",
        Struct = "struct",
        Throw = "throw",
        True = "true",
        Try = "try",
        Type = "type",
        Using = "using",
        Var = "var",
        View = "view",
        While = "while",
    }
    symbols {
        OpenParen = "(",
        CloseParen = ")",
        OpenBracket = "[",
        CloseBracket = "]",
        OpenBrace = "{",
        CloseBrace = "}",
        Comma = ",",
        Semicolon = ";",
        Dot = ".",
        Question = "?",
        Colon = ":",
        ColonEq = ":=",
        Arrow = "->",
        FatArrow = "=>",
        Eq = "=",
        EqEq = "==",
        Bang = "!",
        BangEq = "!=",
        Tilde = "~",
        Lt = "<",
        LtEq = "<=",
        Gt = ">",
        GtEq = ">=",
        Shl = "<<",
        ShlEq = "<<=",
        Shr = ">>",
        ShrEq = ">>=",
        Plus = "+",
        PlusPlus = "++",
        PlusEq = "+=",
        Minus = "-",
        MinusMinus = "--",
        MinusEq = "-=",
        Star = "*",
        StarStar = "**",
        StarEq = "*=",
        Slash = "/",
        SlashEq = "/=",
        Percent = "%",
        PercentEq = "%=",
        Caret = "^",
        CaretEq = "^=",
        Amp = "&",
        AmpAmp = "&&",
        AmpEq = "&=",
        Pipe = "|",
        PipePipe = "||",
        PipeEq = "|=",
    }
}
