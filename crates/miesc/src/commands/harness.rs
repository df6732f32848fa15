//! `miesc harness`: the harnesses that an audit generates, written out to keep.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use miesc_driver::harnesses::{self, News};
use miesc_findings::Outcome;
use miesc_toolchain::CompilerChoice;

use crate::flags::ModelArgs;
use crate::{interrupt, output};

#[derive(Args)]
pub(crate) struct HarnessArgs {
    /// The folder to write to, such as test/harness. No file in it is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Files, folders or projects [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Ignore the project's miesc.toml
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    /// Never use the network, not even for a missing compiler
    #[arg(long)]
    offline: bool,
    /// One compiler for every file [default: by the pragmas and the project's settings]
    #[arg(long, value_name = "VERSION|PATH")]
    solc: Option<CompilerChoice>,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: HarnessArgs) -> Result<ExitCode> {
    let HarnessArgs { folder, paths, no_project_config, offline, solc, model } = args;
    let mut settings = model.resolve((!no_project_config).then_some(&paths))?;
    settings.scan.offline = offline.then_some(true).or(settings.scan.offline);
    settings.audit.solc = solc.or(settings.audit.solc);
    miesc_driver::start_threads(None)?;
    let written = harnesses::write(&settings, paths, &folder, &interrupt::watch()?, Arc::new(tell))?;
    for path in &written.files {
        output::print(&format!("wrote {}\n", path.display()))?;
    }
    Ok(ExitCode::from(if written.is_complete { Outcome::Passed } else { Outcome::Incomplete } as u8))
}

fn tell(news: News) {
    match news {
        News::Notice(text) => output::tell(&miesc_render::one_line(&text)),
        News::Warning(text) => output::tell_warning(&text),
        News::Error(text) => output::tell_error(&text),
    }
}
