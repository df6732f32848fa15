//! Reads the literals in a JavaScript or TypeScript file without running it.
//!
//! Strings, numbers, booleans, arrays, objects and the constants that name them are understood. `unknown || literal`
//! is its literal, which is what a script gives in an empty environment. All else is `null`.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;
/// Bytes of tokens read for all values together. Constants that name each other can double a value's size each time.
const FUEL: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    Mark(u8),
}

use Token::{Mark, Text, Word};

pub(super) struct Script<'a> {
    tokens: Vec<Token<'a>>,
    /// Where each variable's initial value starts.
    constants: FxHashMap<&'a str, usize>,
    fuel: Cell<usize>,
}

impl<'a> Script<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let tokens = tokenize(text);
        let mut constants = FxHashMap::default();
        for (at, pair) in tokens.windows(2).enumerate() {
            // A short type annotation may stand before the `=`.
            let mut declaration = tokens[at..].iter().take(16).take_while(|&&token| token != Mark(b';'));
            if let [Word("const" | "let" | "var"), Word(name)] = *pair
                && let Some(equals) = declaration.position(|&token| token == Mark(b'='))
            {
                constants.entry(name).or_insert(at + equals + 1);
            }
        }
        Self { tokens, constants, fuel: Cell::new(FUEL) }
    }

    /// The value of each property or variable with this name.
    pub(super) fn values_of(&self, name: &str) -> impl Iterator<Item = Value> {
        let is_property = move |pair: &[Token<'_>]| matches!(*pair, [Word(key) | Text(key), Mark(b':')] if key == name);
        let properties = self.tokens.windows(2).enumerate().filter(move |(_, pair)| is_property(pair));
        let starts = properties.map(|(at, _)| at + 2).chain(self.constants.get(name).copied());
        starts.map(|at| Reader { script: self, at, depth: 0 }.value())
    }
}

struct Reader<'s, 'a> {
    script: &'s Script<'a>,
    at: usize,
    depth: usize,
}

impl<'a> Reader<'_, 'a> {
    fn peek(&self) -> Option<Token<'a>> {
        self.script.tokens.get(self.at).copied().filter(|_| self.script.fuel.get() > 0)
    }

    fn advance(&mut self) -> Option<Token<'a>> {
        let token = self.peek()?;
        let cost = if let Word(text) | Text(text) = token { text.len() + 1 } else { 1 };
        self.script.fuel.update(|fuel| fuel.saturating_sub(cost));
        self.at += 1;
        Some(token)
    }

    fn eat(&mut self, marks: &str) -> bool {
        let found = marks.bytes().enumerate().all(|(n, mark)| self.script.tokens.get(self.at + n) == Some(&Mark(mark)));
        if found {
            self.at += marks.len();
        }
        found
    }

    fn value(&mut self) -> Value {
        if self.depth == MAX_DEPTH {
            return Value::Null;
        }
        self.depth += 1;
        let mut value = self.operand();
        while self.eat("||") || self.eat("??") {
            let fallback = self.operand();
            if value.is_null() {
                value = fallback;
            }
        }
        self.depth -= 1;
        // A word is `as const`, or the next statement. Any other operator computes something.
        if matches!(self.peek(), None | Some(Word(_) | Mark(b',' | b';' | b'}' | b']' | b')'))) {
            value
        } else {
            Value::Null
        }
    }

    fn operand(&mut self) -> Value {
        let mut value = match self.advance() {
            Some(Text(text)) if !text.contains("${") => text.into(),
            Some(Word("true")) => true.into(),
            Some(Word("false")) => false.into(),
            Some(Word(word)) => number(word).map_or_else(|| self.constant(word), Value::from),
            Some(Mark(b'{')) => self.object(),
            Some(Mark(b'[')) => self.array(),
            Some(Mark(b'(')) => self.skip_group(),
            _ => Value::Null,
        };
        loop {
            if self.eat(".") {
                let member = if let Some(Word(name)) = self.advance() { value.get_mut(name) } else { None };
                value = member.map(Value::take).unwrap_or_default();
            } else if self.eat("(") || self.eat("[") {
                value = self.skip_group();
            } else {
                return value;
            }
        }
    }

    fn constant(&self, name: &str) -> Value {
        self.script.constants.get(name).map(|&at| Reader { at, ..*self }.value()).unwrap_or_default()
    }

    fn object(&mut self) -> Value {
        let mut object = Map::new();
        self.entries(|reader| {
            if reader.eat("...") {
                if let Value::Object(spread) = reader.value() {
                    object.extend(spread);
                }
            } else if let Some(Word(key) | Text(key)) = reader.peek() {
                reader.advance();
                object.insert(key.into(), if reader.eat(":") { reader.value() } else { reader.constant(key) });
            }
        });
        object.into()
    }

    fn array(&mut self) -> Value {
        let mut array = Vec::new();
        self.entries(|reader| match (reader.eat("..."), reader.value()) {
            (true, Value::Array(spread)) => array.extend(spread),
            (_, element) => array.push(element),
        });
        array.into()
    }

    /// Calls `entry` after each comma up to the closing bracket, and skips what it leaves unread.
    fn entries(&mut self, mut entry: impl FnMut(&mut Self)) {
        let mut at_entry = true;
        loop {
            if at_entry && !matches!(self.peek(), Some(Mark(b'}' | b']'))) {
                entry(self);
            }
            let token = self.advance();
            match token {
                None | Some(Mark(b'}' | b']' | b')')) => return,
                Some(Mark(b'{' | b'[' | b'(')) => _ = self.skip_group(),
                _ => {}
            }
            at_entry = token == Some(Mark(b','));
        }
    }

    /// Skips past the bracket that closes the one just read. What lies between has no known value.
    fn skip_group(&mut self) -> Value {
        let mut open = 1_usize;
        while open > 0
            && let Some(token) = self.advance()
        {
            match token {
                Mark(b'{' | b'[' | b'(') => open += 1,
                Mark(b'}' | b']' | b')') => open -= 1,
                _ => {}
            }
        }
        Value::Null
    }
}

/// `200`, `1_000_000` or `1e6`.
fn number(word: &str) -> Option<u64> {
    let digits = word.starts_with(|c: char| c.is_ascii_digit()).then(|| word.replace('_', ""))?;
    digits.parse::<f64>().ok().map(|number| number as u64)
}

fn tokenize(text: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if rest.starts_with("/*") {
            rest.find("*/").map_or(rest.len(), |end| end + 2)
        } else if matches!(first, '"' | '\'' | '`') {
            let body = quoted(&rest[1..], first);
            tokens.push(Text(body));
            rest.len().min(body.len() + 2)
        } else if is_word(first) {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            tokens.push(Word(&rest[..length]));
            length
        } else if first == '\\' {
            // In a regular expression, where `\/` starts no comment.
            rest.ceil_char_boundary(2)
        } else {
            tokens.extend(u8::try_from(first).map(Mark));
            first.len_utf8()
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Up to the closing quote. A line's end closes one too, so that a quote in a regular expression costs only its line.
fn quoted(text: &str, quote: char) -> &str {
    let mut escaped = false;
    let end = text.find(|c| {
        let closes = !escaped && (c == quote || (c == '\n' && quote != '`'));
        escaped = !escaped && c == '\\';
        closes
    });
    &text[..end.unwrap_or(text.len())]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value_of_x(text: &str) -> Value {
        Script::new(text).values_of("x").next().unwrap()
    }

    #[test]
    fn literals_and_the_constants_that_name_them_are_read() {
        let text = r#"
            const url = /https?:\/\/'/; // x: "a comment"
            const RUNS: number = 1_000
            const shared = { on: true, 'deep': { runs: RUNS } } as const;
            export default { x: { ...shared, RUNS, list: [`a`, ...["b"], 1e3,], runs: shared.deep.runs, }, };
        "#;
        let expected =
            json!({"on": true, "deep": {"runs": 1000}, "RUNS": 1000, "list": ["a", "b", 1000], "runs": 1000});
        assert_eq!(value_of_x(text), expected);
    }

    #[test]
    fn computed_values_are_unknown_and_cost_only_themselves() {
        let text = r#"({ x: { a: f({ b: 1 }, 2), c: 1 + 1, d: on ? "p" : "q", e: `${v}`, [k]: 1, m() { g(1, 2); },
            fallback: process.env.V || "0.8.1", last: 3 } })"#;
        let expected = json!({"a": null, "c": null, "d": null, "e": null, "m": null, "fallback": "0.8.1", "last": 3});
        assert_eq!(value_of_x(text), expected);
    }

    #[test]
    fn cycles_depth_and_doubling_are_bounded() {
        assert_eq!(value_of_x("const a = b; const b = a; const x = a;"), Value::Null);
        assert!(value_of_x(&format!("x: {}", "[".repeat(100_000))).is_array());
        let doubling: String = (0..30).map(|n| format!("const c{n} = [c{0}, c{0}, c{0}];", n + 1)).collect();
        assert!(value_of_x(&format!("{doubling} x: c0")).to_string().len() < 8 * FUEL);
    }
}
