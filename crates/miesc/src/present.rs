//! Writes a report in the format that was asked for.

use std::path::Path;

use anyhow::Result;
use miesc_findings::{Report, Severity};
use miesc_render::{Cover, gitlab, html, json, markdown, sarif, text};

use crate::output::Destination;
use crate::registry;
use crate::settings::{CoverSettings, Format};

pub(crate) struct Presentation {
    pub format: Format,
    min_severity: Option<Severity>,
    cover: Cover,
}

impl Presentation {
    pub(crate) fn new(
        format: Option<Format>,
        output: Option<&Path>,
        min_severity: Option<Severity>,
        CoverSettings { title, client, auditor }: CoverSettings,
    ) -> Self {
        let format = format.or_else(|| Format::of_file(output?)).unwrap_or(Format::Text);
        Self { format, min_severity, cover: Cover { title, client, auditor } }
    }

    pub(crate) fn write(&self, report: &mut Report, destination: Destination) -> Result<()> {
        report.retain_from(self.min_severity.unwrap_or(Severity::Informational));
        let least = |default| self.min_severity.unwrap_or(default);
        let text = match self.format {
            Format::Text => {
                let in_full = least(if destination.is_file() { Severity::Informational } else { Severity::Medium });
                return destination.write_styled(&text::render(report, in_full));
            }
            Format::Json => json::render(report),
            Format::Sarif => sarif::render(report, &registry::checks()),
            Format::Markdown => markdown::render(report, &self.cover),
            Format::MarkdownShort => markdown::render_short(report, &self.cover, least(Severity::Medium)),
            Format::Html => html::render(report, &self.cover),
            Format::Gitlab => gitlab::render(report),
        };
        destination.write(&text)
    }
}
