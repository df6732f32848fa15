//! `miesc prove`: whether a Foundry test does harm, and whether a patch ends it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use miesc_driver::proving::{self, Attempt, Test};
use miesc_driver::settings::{Source, format_among};
use miesc_driver::{Input, Request, Run};
use miesc_findings::trial::Trials;
use miesc_render::{Format, one_line, trials};
use miesc_toolchain::CompilerChoice;

use crate::interrupt;
use crate::output::{self, Destination};

pub(crate) const EXIT_CODES: &str = "\
The attacker is the account labelled `attacker`, with the contracts that it creates.
All before its first call is set-up.

Exit codes:
  0  the tests ran and did no harm; with --patch, the fix holds
  1  a harm is proven; with --patch, it still is, or a variant is
  2  wrong usage, or the tests do not compile
  3  no harm is proven, but a test reverted or was void; with --patch, the fix breaks something";

#[derive(Args)]
pub(crate) struct ProveArgs {
    /// A file of Foundry tests
    #[arg(value_name = "TEST.sol")]
    test: PathBuf,
    /// Run only the tests that have this in their name
    #[arg(long = "match", value_name = "NAME")]
    matching: Option<String>,
    /// Apply this diff in memory, and judge it as a fix
    #[arg(long, value_name = "FILE")]
    patch: Option<PathBuf>,
    /// The audited files or folders [default: the project around the test]
    #[arg(short, long, value_name = "PATH")]
    project: Vec<PathBuf>,
    /// The result's format
    #[arg(short, long, value_parser = format_among(trials::FORMATS), ignore_case = true, default_value = "text")]
    format: Format,
    /// Ignore the project's miesc.toml
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    /// Add an import remapping; may be repeated
    #[arg(long, value_name = "PREFIX=FOLDER")]
    remap: Vec<String>,
    /// Never use the network, not even for a missing compiler
    #[arg(long)]
    offline: bool,
    /// One compiler for every file [default: by the pragmas and the project's settings]
    #[arg(long, value_name = "VERSION|PATH")]
    solc: Option<CompilerChoice>,
}

pub(crate) fn run(args: ProveArgs) -> Result<ExitCode> {
    let ProveArgs { test, matching, patch, project, format, no_project_config, remap, offline, solc } = args;
    let mut flags = Source::default();
    (flags.settings.scan.remap, flags.settings.scan.offline) = (remap, offline.then_some(true));
    flags.settings.audit.solc = solc;
    let paths = if project.is_empty() { proving::project_around(&test)? } else { project };
    let patch = patch.as_deref().map(read_patch).transpose()?;
    miesc_driver::start_threads(None)?;
    let trials = judge(paths, flags, !no_project_config, Attempt { test: Test::File(test), matching, patch })?;
    Destination::StandardOutput.write_as(format, &trials::render(&trials, format))?;
    Ok(ExitCode::from(trials.outcome() as u8))
}

pub(crate) fn judge(paths: Vec<PathBuf>, flags: Source, trusts_tree: bool, attempt: Attempt) -> Result<Trials> {
    let request = Request::scan(Input::Paths(paths), flags.or(Source::variables()?));
    let mut run = Run::prepare(Request { trusts_tree, ..request })?;
    run.plan.cancellation = interrupt::watch()?;
    run.prove(attempt, &|notice| output::tell(&one_line(&notice)))
}

fn read_patch(path: &Path) -> Result<String> {
    let text = miesc_project::read_text(path).map_err(|problem| anyhow::anyhow!("{problem}"));
    Ok(text.with_context(|| format!("cannot read {}", path.display()))?.as_str().to_owned())
}
