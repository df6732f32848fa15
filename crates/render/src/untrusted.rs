//! Keeps audited code, file names and tools' messages from acting on the terminal that shows them.

/// Whether a terminal may obey `c` rather than show it: control characters, and those that reorder or break lines.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A line of source with a visible stand-in for each active character, so that columns keep their meaning.
pub(crate) fn source_line(line: &str) -> String {
    line.chars().map(|c| if c != '\t' && is_active(c) { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

/// Text that is safe to print, and cannot pass for more than one line of output.
pub fn one_line(text: &str) -> String {
    let parts = text.split(['\n', '\r', '\t']).map(str::trim).filter(|part| !part.is_empty());
    parts.map(source_line).collect::<Vec<_>>().join(" ")
}

/// Text of several lines that is safe to print.
pub fn lines(text: &str) -> String {
    text.lines().map(source_line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_become_visible() {
        assert_eq!(source_line("\ta\u{1b}[2J\u{9b}\u{202e}é"), "\ta\u{fffd}[2J\u{fffd}\u{fffd}é");
    }

    #[test]
    fn a_message_cannot_forge_a_line() {
        assert_eq!(one_line("bad name\r\n\tNo findings.\n"), "bad name No findings.");
    }
}
