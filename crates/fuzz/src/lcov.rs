//! The lines reached, as the tracefile that `genhtml`, editors and coverage services read.

use std::fmt::Write;

use miesc_findings::execution::FileReach;

/// A line's count is 1 or 0, since the search does not count how often it ran.
pub(crate) fn render(files: &[FileReach]) -> String {
    let mut text = String::new();
    for FileReach { file, reached, missed } in files {
        let mut lines: Vec<_> =
            reached.iter().map(|line| (line, 1)).chain(missed.iter().map(|line| (line, 0))).collect();
        lines.sort_unstable();
        // The format has no escapes, and a line break in a name would start a record of its own.
        let _ = writeln!(text, "TN:\nSF:{}", file.replace(char::is_control, "?"));
        lines.iter().for_each(|(line, count)| _ = writeln!(text, "DA:{line},{count}"));
        let _ = writeln!(text, "LF:{}\nLH:{}\nend_of_record", lines.len(), reached.len());
    }
    text
}
