//! An auditor's Markdown, made harmless. The triage file that holds it may come from the audited tree.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

/// Deeper quotes, lists and emphasis are flattened.
const MAX_DEPTH: usize = 24;

/// Markdown without HTML, images or headings, and with links only to the web. HTML is shown as code.
pub(crate) fn events(markdown: &str) -> Vec<Event<'_>> {
    let mut events = Vec::new();
    let mut open: Vec<Vec<TagEnd>> = Vec::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(tag) => {
                let tags = match tag {
                    _ if open.len() >= MAX_DEPTH => vec![],
                    Tag::Heading { .. } => vec![Tag::Paragraph, Tag::Strong],
                    Tag::HtmlBlock | Tag::CodeBlock(CodeBlockKind::Indented) => vec![fenced("")],
                    Tag::CodeBlock(CodeBlockKind::Fenced(language)) => {
                        vec![fenced(["solidity", "diff"].into_iter().find(|it| *it == &*language).unwrap_or(""))]
                    }
                    Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if is_web_address(&dest_url) => {
                        let link_type = pulldown_cmark::LinkType::Inline;
                        vec![Tag::Link { link_type, dest_url, title: "".into(), id: "".into() }]
                    }
                    Tag::Link { .. } | Tag::Image { .. } => vec![],
                    tag => vec![tag],
                };
                open.push(tags.iter().rev().map(Tag::to_end).collect());
                events.extend(tags.into_iter().map(Event::Start));
            }
            Event::End(_) => events.extend(open.pop().into_iter().flatten().map(Event::End)),
            Event::Html(text) => events.push(Event::Text(text)),
            Event::InlineHtml(text) => events.push(Event::Code(text)),
            event => events.push(event),
        }
    }
    TextMergeStream::new(events.into_iter()).collect()
}

/// The words alone, on one line, with code between backticks.
pub(crate) fn words(markdown: &str) -> String {
    let mut words = String::new();
    for event in events(markdown) {
        match event {
            Event::Text(text) => words += &text,
            Event::Code(code) => words.extend(["`", &code, "`"]),
            Event::Start(_) | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link) => {}
            _ => words.push('\n'),
        }
    }
    crate::one_line(&words)
}

fn fenced(language: &'static str) -> Tag<'static> {
    Tag::CodeBlock(CodeBlockKind::Fenced(language.into()))
}

pub(crate) fn is_web_address(url: &str) -> bool {
    (url.starts_with("https://") || url.starts_with("http://"))
        && url.chars().all(|c| c.is_ascii_graphic() && !"<>()\\\"`|".contains(c))
}
