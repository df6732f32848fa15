//! The log on standard error, which `-v` or `MIESC_LOG` turns on.

use std::fmt::{self, Debug};
use std::{env, io};

use anyhow::{Context, Result};
use miesc_render::one_line;
use tracing::field::Field;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::prelude::*;

const VARIABLE: &str = "MIESC_LOG";
/// The start of our crates' names. Libraries never log, since they may quote whole requests with their tokens.
const OUR_CRATES: &str = "miesc";

/// `verbosity` counts the `-v` flags, which overrule the variable.
pub(crate) fn start(verbosity: u8) -> Result<()> {
    let levels = match verbosity {
        0 => env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().into_owned(),
        1 => "info".to_owned(),
        2 => "debug".to_owned(),
        _ => "trace".to_owned(),
    };
    if levels.is_empty() {
        return Ok(());
    }
    let filter = filter(&levels).with_context(|| {
        format!("{VARIABLE} cannot be `{levels}`; give info, debug or trace, or a list such as info,miesc_engine=debug")
    })?;
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        // Complaining of a full or closed standard error would panic.
        .log_internal_errors(false)
        .with_timer(uptime())
        .fmt_fields(debug_fn(inert_field).delimited(" "));
    tracing_subscriber::registry().with(filter).with(lines).init();
    Ok(())
}

/// `None` if `levels` cannot be read, or names a crate that is not ours.
fn filter(levels: &str) -> Option<Targets> {
    let asked: Targets = levels.parse().ok()?;
    if !asked.iter().all(|(target, _)| target.starts_with(OUR_CRATES)) {
        return None;
    }
    let usual = asked.default_level().unwrap_or(LevelFilter::OFF);
    Some(Targets::new().with_target(OUR_CRATES, usual).with_targets(asked))
}

/// Any message or field may quote the audited tree, which must neither act on the terminal nor forge a line.
fn inert_field(line: &mut Writer<'_>, field: &Field, value: &dyn Debug) -> fmt::Result {
    let value = one_line(&format!("{value:?}"));
    match field.name() {
        "message" => write!(line, "{value}"),
        name => write!(line, "{name}={value}"),
    }
}
