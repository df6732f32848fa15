//! Results go to standard output or a file, and everything else to standard error.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use miesc_driver::Publisher;
use miesc_driver::settings::CoverSettings;
use miesc_findings::{Report, Severity};
use miesc_project::LoadOptions;
use miesc_project::whole_file::{self, Access};
use miesc_render::Format;

const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub(crate) enum Destination {
    StandardOutput,
    File(PathBuf),
    /// A pipe or a device.
    Stream(File, PathBuf),
}

impl Destination {
    /// Tries the path now, so that a wrong one does not cost a whole audit, but changes nothing until the write.
    pub(crate) fn open(path: Option<&Path>, input: &LoadOptions) -> Result<Self> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else { return Ok(Self::StandardOutput) };
        let is_same = |named: &PathBuf| named.canonicalize().is_ok_and(|real| path.canonicalize().ok() == Some(real));
        let is_input = input.paths.iter().chain(&input.scope_file).any(is_same);
        let is_source = path.canonicalize().is_ok_and(|real| real.extension().is_some_and(|ending| ending == "sol"));
        ensure!(!is_input && !is_source, "the report would overwrite {}; give --output another name", path.display());

        let open = || match OpenOptions::new().write(true).open(path) {
            Ok(stream) if !stream.metadata()?.is_file() => Ok(Self::Stream(stream, path.to_owned())),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => whole_file::check(path).map(|()| Self::File(path.to_owned())),
        };
        open().with_context(|| cannot_write(path))
    }

    pub(crate) fn is_file(&self) -> bool {
        !matches!(self, Self::StandardOutput)
    }

    pub(crate) fn is_terminal(&self) -> bool {
        !self.is_file() && io::stdout().is_terminal()
    }

    pub(crate) fn write_report(
        self,
        report: &mut Report,
        format: Format,
        min_severity: Option<Severity>,
        cover: CoverSettings,
    ) -> Result<()> {
        let publisher = self.publisher(format, min_severity, cover)?;
        self.publish(&publisher, report)
    }

    /// The first half of [`Self::write_report`], which finds what is wrong with the settings before there is a report.
    pub(crate) fn publisher(&self, format: Format, least: Option<Severity>, cover: CoverSettings) -> Result<Publisher> {
        ensure!(
            format != Format::Pdf || !self.is_terminal(),
            "a terminal cannot show a PDF; name a file with --output"
        );
        if let Self::File(path) = self
            && let Ok(real) = path.canonicalize()
        {
            let is_input = cover.files().any(|file| file.canonicalize().is_ok_and(|file| file == real));
            ensure!(!is_input, "the report would overwrite {}; give --output another name", path.display());
        }
        let mut publisher = Publisher::new(format, least, cover)?;
        publisher.presentation.is_for_screen = !self.is_file();
        publisher.presentation.is_verbose = tracing::enabled!(tracing::Level::INFO);
        Ok(publisher)
    }

    pub(crate) fn publish(self, publisher: &Publisher, report: &mut Report) -> Result<()> {
        let bytes = publisher.publish(report)?;
        match publisher.presentation.format {
            Format::Text => self.write_styled(&String::from_utf8_lossy(&bytes)),
            _ => self.write(&bytes),
        }
    }

    pub(crate) fn write_as(self, format: Format, text: &str) -> Result<()> {
        if format == Format::Text { self.write_styled(text) } else { self.write(text.as_bytes()) }
    }

    fn write(self, bytes: &[u8]) -> Result<()> {
        let (written, path) = match self {
            Self::StandardOutput => return print_bytes(bytes),
            Self::File(path) => {
                let real = path.canonicalize().or_else(|_| std::path::absolute(&path));
                (real.and_then(|real| whole_file::store(&real, bytes, Access::Usual)), path)
            }
            Self::Stream(mut stream, path) => (stream.write_all(bytes), path),
        };
        written.with_context(|| cannot_write(&path))
    }

    /// Keeps the colours only for a terminal that wants them.
    pub(crate) fn write_styled(self, text: &str) -> Result<()> {
        if self.is_file() || AutoStream::choice(&io::stdout()) == ColorChoice::Never {
            return self.write(anstream::adapter::strip_str(text).to_string().as_bytes());
        }
        until_closed(anstream::stdout().write_all(text.as_bytes()))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}

pub(crate) fn print(text: &str) -> Result<()> {
    print_bytes(text.as_bytes())
}

fn print_bytes(bytes: &[u8]) -> Result<()> {
    until_closed(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
}

/// A reader that has seen enough, such as `head`, is no error.
fn until_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// With standard error full or closed there is nobody to tell, and the results still count.
pub(crate) fn tell(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub(crate) fn tell_error(message: &str) {
    tell(&format!("{ERROR}error{ERROR:#}: {}", miesc_render::one_line(message)));
}

pub(crate) fn tell_warning(message: &str) {
    tell(&format!("{WARNING}warning{WARNING:#}: {}", miesc_render::one_line(message)));
}
