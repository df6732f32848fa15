//! Results go to standard output or a file, and everything else to standard error.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use miesc_driver::registry;
use miesc_driver::settings::CoverSettings;
use miesc_findings::{Report, Severity};
use miesc_project::{LoadOptions, whole_file};
use miesc_render::{Format, Presentation};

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
        let presentation = Presentation { format, min_severity, cover: cover.into(), is_for_screen: !self.is_file() };
        self.write_as(format, &presentation.render(report, &registry::checks()))
    }

    pub(crate) fn write_as(self, format: Format, text: &str) -> Result<()> {
        if format == Format::Text { self.write_styled(text) } else { self.write(text) }
    }

    fn write(self, text: &str) -> Result<()> {
        let (written, path) = match self {
            Self::StandardOutput => return print(text),
            Self::File(path) => {
                (whole_file::replace(&path.canonicalize().unwrap_or_else(|_| path.clone()), text), path)
            }
            Self::Stream(mut stream, path) => (stream.write_all(text.as_bytes()), path),
        };
        written.with_context(|| cannot_write(&path))
    }

    /// Keeps the colours only for a terminal that wants them.
    pub(crate) fn write_styled(self, text: &str) -> Result<()> {
        if self.is_file() || AutoStream::choice(&io::stdout()) == ColorChoice::Never {
            return self.write(&anstream::adapter::strip_str(text).to_string());
        }
        until_closed(anstream::stdout().write_all(text.as_bytes()))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the report to {}", path.display())
}

pub(crate) fn print(text: &str) -> Result<()> {
    until_closed(io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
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
