//! A finding's words as one Markdown document, for an auditor to write or to edit.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::Edit;
use crate::Finding;

/// `# Title`, the description, then `## Recommendation` and `## Response`. Other headings belong to the text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WriteUp {
    pub title: Option<String>,
    pub description: Option<String>,
    pub recommendation: Option<String>,
    pub response: Option<String>,
}

impl WriteUp {
    pub fn parse(markdown: &str) -> Self {
        let markdown = markdown.replace("\r\n", "\n");
        let mut parts: [String; 3] = Default::default();
        let (mut title, mut current, mut start) = (None, 0, 0);
        for (event, range) in Parser::new(&markdown).into_offset_iter() {
            let Event::Start(Tag::Heading { level, .. }) = event else { continue };
            let words = markdown[range.clone()].lines().next().unwrap_or_default().trim_start_matches('#').trim();
            let next = match words.to_lowercase().as_str() {
                _ if level == HeadingLevel::H1 && markdown[..range.start].trim().is_empty() => {
                    title = Some(words.to_owned());
                    0
                }
                "description" => 0,
                "recommendation" | "recommendations" | "advice" => 1,
                "response" | "client's response" | "client response" => 2,
                _ => continue,
            };
            parts[current] += &markdown[start..range.start];
            (current, start) = (next, range.end);
        }
        parts[current] += &markdown[start..];
        let [description, recommendation, response] =
            parts.map(|part| Some(part.trim().to_owned()).filter(|part| !part.is_empty()));
        Self { title, description, recommendation, response }
    }

    pub fn of(finding: &Finding) -> Self {
        let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Self {
            title: text(&finding.title),
            description: text(&finding.description),
            recommendation: text(&finding.recommendation),
            response: finding.triage.as_ref().and_then(|triage| triage.response.clone()),
        }
    }

    pub fn to_markdown(&self) -> String {
        let [title, description, recommendation, response] =
            [&self.title, &self.description, &self.recommendation, &self.response]
                .map(|it| it.as_deref().unwrap_or(""));
        let text =
            format!("# {title}\n\n{description}\n\n## Recommendation\n\n{recommendation}\n\n## Response\n\n{response}");
        text.trim_end().to_owned() + "\n"
    }

    /// Sets the parts that it has and that differ from `current`.
    pub fn into_edit(self, current: &Self) -> Edit {
        let changed = |new: Option<String>, old: &Option<String>| new.filter(|new| Some(new) != old.as_ref());
        Edit {
            title: changed(self.title, &current.title),
            description: changed(self.description, &current.description),
            recommendation: changed(self.recommendation, &current.recommendation),
            response: changed(self.response, &current.response),
            ..Edit::default()
        }
    }
}
