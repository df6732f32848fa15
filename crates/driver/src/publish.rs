//! A report as the bytes of a file, with the auditor's logo, words and template.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use miesc_findings::{Report, Severity};
use miesc_render::{Cover, Format, Pages, Presentation, Template, html};
use miesc_syntax::SourceText;

use crate::pdf::Browser;
use crate::registry;
use crate::settings::CoverSettings;

const MAX_FILE_MB: u64 = 2;

pub struct Publisher {
    pub presentation: Presentation,
    template: Option<Template>,
    browser: Option<Browser>,
}

impl Publisher {
    /// Reads and finds all that the format needs, so that a mistake does not cost a whole audit.
    pub fn new(format: Format, min_severity: Option<Severity>, settings: CoverSettings) -> Result<Self> {
        let CoverSettings { title, client, auditor, logo, summary, overview, template } = settings;
        let [logo, summary, overview, template] =
            [logo, summary, overview, template].map(|file| file.filter(|_| format.is_for_client()));
        let cover = Cover {
            title,
            client,
            auditor,
            logo: read_with(logo.as_deref(), "logo", data_address)?,
            executive_summary: read_with(summary.as_deref(), "summary", text)?,
            overview: read_with(overview.as_deref(), "overview", text)?,
        };
        let name = template.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        Ok(Self {
            template: read_with(template.as_deref(), "template", |bytes| compile(&name, bytes, format))?,
            browser: (format == Format::Pdf).then(Browser::find).transpose()?,
            presentation: Presentation { format, min_severity, cover, is_for_screen: false, is_verbose: false },
        })
    }

    /// Drops the report's findings that are below the least severity. Text comes with colours.
    pub fn publish(&self, report: &mut Report) -> Result<Vec<u8>> {
        let Presentation { min_severity, cover, .. } = &self.presentation;
        if self.template.is_none() && self.browser.is_none() {
            return Ok(self.presentation.render(report, &registry::checks()).into_bytes());
        }
        report.retain_from(min_severity.unwrap_or(Severity::Informational));
        let lay_out = |pages: &Pages| match &self.template {
            Some(template) => template.render(report, cover, pages).context("the template fails"),
            None => Ok(html::render_for_print(report, cover, pages)),
        };
        match &self.browser {
            Some(browser) => browser.print(&lay_out, self.template.is_none()),
            None => lay_out(&Pages::new()).map(String::into_bytes),
        }
    }
}

fn read_with<T>(path: Option<&Path>, what: &str, convert: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
    let Some(path) = path else { return Ok(None) };
    let read = || {
        let mut bytes = Vec::new();
        File::open(path)?.take((MAX_FILE_MB << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_FILE_MB << 20, "it is larger than {MAX_FILE_MB} MB");
        convert(&bytes)
    };
    read().map(Some).with_context(|| format!("cannot use the {what} {}", path.display()))
}

fn text(bytes: &[u8]) -> Result<String> {
    let text = SourceText::decode(bytes).as_str().replace("\r\n", "\n");
    ensure!(!text.contains(['\0', char::REPLACEMENT_CHARACTER]), "it is not text; save it as UTF-8");
    Ok(text)
}

fn data_address(image: &[u8]) -> Result<String> {
    let kind = match image {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        _ if text(image).is_ok_and(|text| text.trim_start().starts_with('<') && text.contains("<svg")) => "svg+xml",
        _ => bail!("it is no PNG, JPEG, WebP or SVG image"),
    };
    Ok(format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(image)))
}

fn compile(name: &str, source: &[u8], format: Format) -> Result<Template> {
    let writes =
        Template::format_of(name).context("its name must end in .html or .md, which says how to escape text")?;
    let needed = if format == Format::Pdf { Format::Html } else { format };
    ensure!(writes == needed, "it writes {}, and a report in {} needs {}", writes.name(), format.name(), needed.name());
    Ok(Template::new(name.to_owned(), text(source)?)?)
}
