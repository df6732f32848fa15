//! Between byte offsets and the protocol's positions.

use lsp_types::{Position, Range};
use miesc_syntax::Span;

/// Unlike solc, the protocol also ends a line at a lone carriage return, and counts columns in UTF-16 units.
pub(crate) struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        let bytes = text.as_bytes();
        let ends_line = |&at: &usize| bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        Self { text, starts: [0].into_iter().chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect() }
    }

    fn position(&self, offset: u32) -> Position {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
    }

    pub(crate) fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    /// Without its ending. Empty past the last line.
    pub(crate) fn line(&self, line: u32) -> &'t str {
        let start = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        self.text[start(line as usize)..start(line as usize + 1)].trim_end_matches(['\r', '\n'])
    }

    /// A column past the end of its line is the end of that line.
    pub(crate) fn offset(&self, Position { line, character }: Position) -> u32 {
        let start = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let before = self.line(line).chars().take_while(|it| {
            units += it.len_utf16();
            units <= character as usize
        });
        (start + before.map(char::len_utf8).sum::<usize>()) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_units_and_lines_end_in_three_ways() {
        let text = "a\r\nb\ré😀x\n";
        let (lines, x) = (Lines::new(text), text.find('x').unwrap() as u32);
        assert_eq!(lines.position(x), Position::new(2, 3));
        assert_eq!(lines.offset(Position::new(2, 3)), x);
        assert_eq!(lines.offset(Position::new(0, 99)), 1);
        assert_eq!(lines.offset(Position::new(u32::MAX, 0)), text.len() as u32);
    }
}
