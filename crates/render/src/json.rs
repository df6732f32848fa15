//! The JSON report and its schema.

use std::fmt::Write;

use miesc_findings::Report;
use serde::Serialize;

use crate::untrusted::is_active;

pub fn render(report: &Report) -> String {
    pretty(report)
}

/// The JSON Schema of what [`render`] writes.
pub fn schema() -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    pretty(&generator.into_root_schema_for::<Report>())
}

/// Indented JSON that is safe to print.
pub fn pretty(value: &impl Serialize) -> String {
    inert(serde_json::to_string_pretty(value).expect("every key is a string") + "\n")
}

/// One line of JSON that is safe to print.
pub fn line(value: &impl Serialize) -> String {
    inert(serde_json::to_string(value).expect("every key is a string") + "\n")
}

/// Escapes the active characters that JSON itself lets through.
pub(crate) fn inert(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        if !c.is_ascii() && is_active(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
        safe
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_characters_are_escaped_and_read_back_the_same() {
        let text = "é\u{1b}\u{9b}\u{202e}";
        assert_eq!(pretty(&text), "\"é\\u001b\\u009b\\u202e\"\n");
        assert_eq!(serde_json::from_str::<String>(&pretty(&text)).unwrap(), text);
    }

    /// `UPDATE_EXPECT=1` rewrites the file.
    #[test]
    fn the_published_schema_is_current() {
        expect_test::expect_file!["../../../docs/report.schema.json"].assert_eq(&schema());
    }
}
