//! A place as a report states it, with enough source to show it without the tree.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::anchor::Anchor;

const SNIPPET_LINES: u32 = 6;
const SNIPPET_BYTES: usize = 800;
/// How much of a long line is kept before the place itself.
const LEAD_BYTES: usize = 200;

/// Lines and columns start at 1, and columns count Unicode code points.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    /// Exclusive.
    pub end_column: u32,
    pub contract: Option<String>,
    pub function: Option<String>,
    /// The source lines from `line` to `end_line`, cut short if there are many or they are very long.
    pub code_snippet: String,
    /// The column at which `code_snippet` starts: 1, unless the line is very long.
    pub snippet_column: u32,
}

impl Location {
    /// How many of its lines `code_snippet` lacks.
    pub fn lines_cut(&self) -> u32 {
        (self.end_line - self.line).saturating_sub(self.code_snippet.matches('\n').count() as u32)
    }

    /// Whether a file within our limits can have such a place. One that was read back may have been edited.
    pub(crate) fn is_sound(&self) -> bool {
        let numbers = [self.line, self.column, self.end_line, self.end_column, self.snippet_column];
        numbers.iter().all(|number| (1..1 << 30).contains(number))
            && (self.line, self.column) <= (self.end_line, self.end_column)
    }
}

impl From<&Anchor<'_>> for Location {
    fn from(anchor: &Anchor<'_>) -> Self {
        let source = &anchor.file.source;
        let text = source.as_str();
        let (line, column) = source.line_col(anchor.span.start);
        let (end_line, end_column) = source.line_col(anchor.span.end).max((line, column));

        let place = text.floor_char_boundary(anchor.span.start as usize);
        let start = text.floor_char_boundary(place.saturating_sub(LEAD_BYTES)).max(source.line_start(line) as usize);
        let last_line = source.line_span(end_line.min(line + SNIPPET_LINES - 1));
        let end = text.floor_char_boundary(start + SNIPPET_BYTES).min(last_line.end as usize).max(start);
        Self {
            file: anchor.file.path.clone(),
            line,
            column,
            end_line,
            end_column,
            contract: anchor.contract.map(|contract| contract.name.name.to_string()),
            function: anchor.function_name().map(str::to_owned),
            code_snippet: text[start..end].replace("\r\n", "\n"),
            snippet_column: column - text[start..place].chars().count() as u32,
        }
    }
}
