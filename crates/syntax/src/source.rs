//! A file's decoded text, and the one place where byte offsets become lines and columns.

use crate::Span;

/// Decoded source with a line index.
///
/// Lines are numbered as solc numbers them: only a line feed starts a new one, so CRLF counts once and a stray
/// carriage return not at all. Where most lines end in a lone carriage return, those become line feeds.
/// Offsets are 32 bits wide, and callers refuse files long before that matters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceText {
    text: String,
    line_starts: Vec<u32>,
    /// The file's bytes, if they are not the text's.
    saved: Option<Box<[u8]>>,
}

impl SourceText {
    pub fn new(text: impl Into<String>) -> Self {
        let mut text = text.into();
        let count = |ending| memchr::memchr_iter(ending, text.as_bytes()).count();
        if count(b'\r') > 2 * count(b'\n') {
            // The text keeps its offsets, and every tool that is given it counts the same lines.
            text = text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
        }
        let after_line_feeds = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(after_line_feeds).collect();
        Self { text, line_starts, saved: None }
    }

    /// Reads UTF-8, or whatever a byte order mark announces. Stray bytes become U+FFFD.
    pub fn decode(bytes: &[u8]) -> Self {
        let source = Self::new(encoding_rs::UTF_8.decode(bytes).0);
        Self { saved: (source.text.as_bytes() != bytes).then(|| bytes.into()), ..source }
    }

    /// The bytes that were decoded.
    pub fn as_saved(&self) -> &[u8] {
        self.saved.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Empty if the span is not a range of whole characters of this text.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// Counts the empty line after a final line feed.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// The line of an offset, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line and the column in characters, both from 1. An offset past the end is the end.
    pub fn line_col(&self, offset: u32) -> (u32, u32) {
        let offset = self.text.floor_char_boundary(offset as usize) as u32;
        let line = self.line(offset);
        let before = self.slice(Span::new(self.line_start(line), offset));
        (line, before.chars().count() as u32 + 1)
    }

    /// Where a line, counted from 1, starts. A line past the last starts at the end of the text.
    pub fn line_start(&self, line: u32) -> u32 {
        self.line_starts.get(line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len() as u32)
    }

    /// A line, counted from 1, without its line ending.
    pub fn line_span(&self, line: u32) -> Span {
        let start = self.line_start(line);
        let with_ending = self.slice(Span::new(start, self.line_start(line.saturating_add(1))));
        Span::new(start, start + with_ending.trim_end_matches(['\r', '\n']).len() as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "// café\ncontract A {}\n";

    #[test]
    fn byte_order_marks_choose_the_encoding_and_vanish() {
        let utf16 = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
        let saved: [Vec<u8>; 3] = [
            format!("\u{feff}{CLEAN}").into_bytes(),
            utf16().flat_map(u16::to_le_bytes).collect(),
            utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in saved {
            let source = SourceText::decode(&bytes);
            assert_eq!((source.as_str(), source.as_saved()), (CLEAN, &bytes[..]));
        }
    }

    #[test]
    fn a_latin_1_byte_does_not_swallow_the_line_feed_after_it() {
        let source = SourceText::decode(b"// caf\xe9\ncontract A {}\n");
        assert_eq!(source.slice(source.line_span(2)), "contract A {}");
    }

    #[test]
    fn only_line_feeds_start_lines() {
        let source = SourceText::new("a\r\nb\rc\nd");
        let lines: Vec<_> = (1..=4).map(|line| source.slice(source.line_span(line))).collect();
        assert_eq!(lines, ["a", "b\rc", "d", ""]);
        assert_eq!(source.line_count(), 3);
    }

    #[test]
    fn carriage_returns_end_lines_where_they_are_the_rule() {
        assert_eq!(SourceText::new("a\rb\rc\r").as_str(), "a\nb\nc\n");
        assert_eq!(SourceText::new("a\rb\rc\r\n").as_str(), "a\nb\nc\r\n");
    }

    #[test]
    fn columns_count_characters() {
        let source = SourceText::new("x\né = 1");
        assert_eq!(source.line_col(0), (1, 1));
        assert_eq!(source.line_col(3), (2, 1));
        assert_eq!(source.line_col(5), (2, 3));
        assert_eq!(source.line_col(99), (2, 6));
    }
}
