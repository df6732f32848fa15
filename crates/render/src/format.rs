//! The list of output formats, and a report in any of them.

use std::path::Path;

use miesc_findings::{Check, Report, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Cover, Pages, gitlab, html, json, markdown, sarif, text};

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
    Pdf,
    Gitlab,
    Dashboard,
}

impl Format {
    /// Those in which a report can be saved. `Dashboard` is only for the server's live page.
    pub const OF_REPORTS: &[Self] = &[
        Self::Text,
        Self::Json,
        Self::Sarif,
        Self::Markdown,
        Self::MarkdownShort,
        Self::Html,
        Self::Pdf,
        Self::Gitlab,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Text => "text",
            Self::Sarif => "sarif",
            Self::Markdown => "markdown",
            Self::MarkdownShort => "markdown-short",
            Self::Html => "html",
            Self::Pdf => "pdf",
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

    /// The format that was asked for, or else the one that the output file's ending names. With no ending it is text.
    pub fn choose(asked: Option<Self>, output: Option<&Path>, offered: &[Self]) -> Result<Self, UnknownEnding> {
        let ending = output.and_then(Path::extension).map(|ending| ending.to_string_lossy().to_ascii_lowercase());
        match (asked.or_else(|| Self::of_file(output?, offered)), ending.as_deref()) {
            (Some(format), _) => Ok(format),
            (None, None | Some("txt" | "log")) => Ok(Self::Text),
            (None, Some(ending)) => {
                let endings: Vec<_> = offered.iter().filter_map(|format| format.ending()).collect();
                let names: Vec<_> = offered.iter().map(|format| format.name()).collect();
                Err(UnknownEnding { ending: ending.to_owned(), endings: endings.join(", "), names: names.join(", ") })
            }
        }
    }

    fn ending(self) -> Option<&'static str> {
        match self {
            Self::Text => Some(".txt"),
            Self::Json => Some(".json"),
            Self::Sarif => Some(".sarif"),
            Self::Markdown => Some(".md"),
            Self::Html => Some(".html"),
            Self::Pdf => Some(".pdf"),
            _ => None,
        }
    }

    /// Whether it holds the client report, with its title page.
    pub fn is_for_client(self) -> bool {
        matches!(self, Self::Markdown | Self::Html | Self::Pdf)
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Text => "text/plain; charset=utf-8",
            Self::Sarif => "application/sarif+json",
            Self::Markdown | Self::MarkdownShort => "text/markdown; charset=utf-8",
            Self::Html => "text/html; charset=utf-8",
            Self::Pdf => "application/pdf",
            Self::Gitlab => "application/vnd.gitlab.code-quality+json",
            Self::Dashboard => "application/vnd.miesc.dashboard+json",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no format has the ending .{ending}; give --output one of {endings}, or --format one of {names}")]
pub struct UnknownEnding {
    ending: String,
    endings: String,
    names: String,
}

/// How a report is to be shown.
pub struct Presentation {
    pub format: Format,
    pub min_severity: Option<Severity>,
    pub cover: Cover,
    /// Whether text leaves out what is below Medium, unless `min_severity` asks for it.
    pub is_for_screen: bool,
    /// Whether text for the screen lists every analyzer and every gap, as text for a file does.
    pub is_verbose: bool,
}

impl Presentation {
    /// Drops the report's findings that are below `min_severity`. Text comes with colours. For a PDF it gives the
    /// page to print, which has no page numbers yet.
    pub fn render(&self, report: &mut Report, checks: &[Check]) -> String {
        let least = |default| self.min_severity.unwrap_or(default);
        report.retain_from(least(Severity::Informational));
        match self.format {
            Format::Json => json::render(report),
            Format::Text if !self.is_for_screen => text::render_in_detail(report, least(Severity::Informational)),
            Format::Text if self.is_verbose => text::render_in_detail(report, least(Severity::Medium)),
            Format::Text => text::render(report, least(Severity::Medium)),
            Format::Sarif => sarif::render(report, checks),
            Format::Markdown => markdown::render(report, &self.cover),
            Format::MarkdownShort => markdown::render_short(report, &self.cover, least(Severity::Medium)),
            Format::Html => html::render(report, &self.cover),
            Format::Pdf => html::render_for_print(report, &self.cover, &Pages::new()),
            Format::Gitlab => gitlab::render(report),
            Format::Dashboard => html::view(report, &self.cover),
        }
    }
}
