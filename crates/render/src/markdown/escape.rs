//! Keeps untrusted text from acting as Markdown, as HTML, or as a link or a mention on GitHub and GitLab.

use pulldown_cmark::{Event, Tag, TagEnd};
use pulldown_cmark_to_cmark::{Options, cmark_with_options};

use crate::untrusted::{one_line, source_line};

/// A sentence with code between backticks, on one line and fit for a table's cell.
pub fn sentence(text: &str) -> String {
    let text = one_line(text);
    if text.matches('`').count() % 2 == 1 || text.contains("``") {
        return plain(&text);
    }
    let parts: Vec<_> = text.split('`').collect();
    let mut written = String::new();
    for (index, part) in parts.iter().enumerate() {
        let part = if index % 2 == 1 { code(part) } else { plain(part) };
        // Two spans that touch would read as one longer fence.
        if written.ends_with('`') && part.starts_with('`') {
            written.push(' ');
        }
        written += &part;
    }
    written
}

/// No escape stops a forge from linking an address or a mention, so such a word becomes code.
fn plain(text: &str) -> String {
    let word = |word: &str| {
        if word.contains('@') || word.contains("://") || word.to_ascii_lowercase().contains("www.") {
            return code(word);
        }
        word.chars().fold(String::new(), |mut safe, c| {
            match c {
                '<' => safe += "&lt;",
                '>' => safe += "&gt;",
                '&' => safe += "&amp;",
                '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => safe.extend(['\\', c]),
                _ => safe.push(c),
            }
            safe
        })
    };
    let mut safe = text.split(' ').map(word).collect::<Vec<_>>().join(" ");
    // At the start of a line these would open a list or underline the line before.
    let start = safe.len() - safe.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let rest = &safe[start..];
    if if start > 0 { rest.starts_with(". ") || rest.starts_with(") ") } else { rest.starts_with(['-', '+', '=']) } {
        safe.insert(start, '\\');
    }
    safe
}

/// A code span. In a table a bar would end the cell even here, so it becomes a broken bar.
pub(crate) fn code(text: &str) -> String {
    let text = one_line(text).replace('|', "¦");
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

pub(crate) fn code_block(lines: &[String]) -> String {
    let text = lines.iter().map(|line| source_line(line)).collect::<Vec<_>>().join("\n");
    let fence = "`".repeat(longest_backtick_run(&text).max(2) + 1);
    format!("{fence}solidity\n{text}\n{fence}")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or_default()
}

/// An auditor's Markdown, written out again so that it cannot reach beyond its own place in the document.
pub(crate) fn prose(markdown: &str) -> String {
    let markdown = crate::lines(markdown) + "\n";
    let mut in_block = false;
    let events = crate::prose::events(&markdown).into_iter().map(|event| {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            _ => {}
        }
        // The writer passes HTML through, which lets the escaping be ours.
        match event {
            Event::Text(text) if !in_block => Event::InlineHtml(plain(&source_line(&text)).into()),
            Event::Code(text) => Event::InlineHtml(code(&text).into()),
            event => event,
        }
    });
    let options = Options { code_block_token_count: longest_backtick_run(&markdown).max(2) + 1, ..Options::default() };
    let mut text = String::new();
    cmark_with_options(events, &mut text, options).map_or_else(|_| sentence(&markdown), |_| text.trim().to_owned())
}
