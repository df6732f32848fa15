//! The list of output formats, and a report in any of them.

use std::path::Path;

use miesc_findings::{Check, Report, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Cover, gitlab, html, json, markdown, sarif, text};

// Each kind of result offers some of these: a report those of `OF_REPORTS`, and any other its module's `FORMATS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Json,
    Text,
    Sarif,
    Markdown,
    MarkdownShort,
    Html,
    Gitlab,
    Dashboard,
}

impl Format {
    /// Those in which a report can be saved. `Dashboard` is only for the server's live page.
    pub const OF_REPORTS: &[Self] =
        &[Self::Text, Self::Json, Self::Sarif, Self::Markdown, Self::MarkdownShort, Self::Html, Self::Gitlab];

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Text => "text",
            Self::Sarif => "sarif",
            Self::Markdown => "markdown",
            Self::MarkdownShort => "markdown-short",
            Self::Html => "html",
            Self::Gitlab => "gitlab",
            Self::Dashboard => "dashboard",
        }
    }

    /// Another ending that files of this format have.
    pub fn alias(self) -> Option<&'static str> {
        match self {
            Self::Markdown => Some("md"),
            Self::Html => Some("htm"),
            _ => None,
        }
    }

    /// The one of `offered` that has this name or alias, in any case.
    pub fn named(name: &str, offered: &[Self]) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        offered.iter().copied().find(|format| format.name() == name || format.alias() == Some(&name))
    }

    /// The one of `offered` that a file's ending names.
    pub fn of_file(path: &Path, offered: &[Self]) -> Option<Self> {
        Self::named(path.extension()?.to_str()?, offered)
    }

    /// The format that was asked for, or else the one that the output file's ending names, or else text.
    pub fn choose(asked: Option<Self>, output: Option<&Path>, offered: &[Self]) -> Self {
        asked.or_else(|| Self::of_file(output?, offered)).unwrap_or(Self::Text)
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Text => "text/plain; charset=utf-8",
            Self::Sarif => "application/sarif+json",
            Self::Markdown | Self::MarkdownShort => "text/markdown; charset=utf-8",
            Self::Html => "text/html; charset=utf-8",
            Self::Gitlab => "application/vnd.gitlab.code-quality+json",
            Self::Dashboard => "application/vnd.miesc.dashboard+json",
        }
    }
}

/// How a report is to be shown.
pub struct Presentation {
    pub format: Format,
    pub min_severity: Option<Severity>,
    pub cover: Cover,
    /// Whether text leaves out what is below Medium, unless `min_severity` asks for it.
    pub is_for_screen: bool,
}

impl Presentation {
    /// Drops the report's findings that are below `min_severity`. Text comes with colours.
    pub fn render(&self, report: &mut Report, checks: &[Check]) -> String {
        let least = |default| self.min_severity.unwrap_or(default);
        report.retain_from(least(Severity::Informational));
        match self.format {
            Format::Json => json::render(report),
            Format::Text if self.is_for_screen => text::render(report, least(Severity::Medium)),
            Format::Text => text::render(report, least(Severity::Informational)),
            Format::Sarif => sarif::render(report, checks),
            Format::Markdown => markdown::render(report, &self.cover),
            Format::MarkdownShort => markdown::render_short(report, &self.cover, least(Severity::Medium)),
            Format::Html => html::render(report, &self.cover),
            Format::Gitlab => gitlab::render(report),
            Format::Dashboard => html::view(report, &self.cover),
        }
    }
}
