//! `miesc upgrade-check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use miesc_driver::settings::format_among;
use miesc_driver::versions::{self, Version};
use miesc_findings::Outcome;
use miesc_project::{LoadOptions, Project};
use miesc_render::{Format, upgrade_check};
use miesc_views::upgrade::{NotCompared, PairingError, Verdict};

use crate::output::{self, Destination};

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0  every upgrade is safe
  1  an upgrade would corrupt stored data, or be the last
  2  wrong usage, or nothing could be compared
  3  no such upgrade, but some contract could not be compared";

#[derive(Args)]
pub(crate) struct UpgradeCheckArgs {
    /// The version in use: a file, a folder, or a git revision as REF or REF:PATH
    old: PathBuf,
    /// The version to come, likewise
    new: PathBuf,
    /// Compare only this contract, or OLD_NAME=NEW_NAME; may be repeated
    #[arg(short, long, value_name = "NAME")]
    contract: Vec<String>,
    /// [default: by the ending of --output, else text]
    #[arg(short, long, value_parser = format_among(upgrade_check::FORMATS), ignore_case = true)]
    format: Option<Format>,
    /// Write the result to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add an import remapping to both versions; may be repeated
    #[arg(long, env = "MIESC_REMAP", value_name = "PREFIX=FOLDER")]
    remap: Vec<String>,
}

pub(crate) fn run(args: &UpgradeCheckArgs) -> Result<ExitCode> {
    miesc_driver::start_threads(None)?;
    let verdict = rayon::scope(|_| compare(args))?;
    let inputs = LoadOptions { paths: vec![args.old.clone(), args.new.clone()], ..LoadOptions::default() };
    let destination = Destination::open(args.output.as_deref(), &inputs)?;
    let format = Format::choose(args.format, args.output.as_deref(), upgrade_check::FORMATS)?;
    destination.write_as(format, &upgrade_check::render(&verdict, format))?;
    let outcome = match verdict {
        Verdict { contracts, .. } if contracts.iter().any(|upgrade| !upgrade.safe) => Outcome::Findings,
        Verdict { contracts, .. } if contracts.is_empty() => Outcome::NothingAnalysed,
        Verdict { complete: false, .. } => Outcome::Incomplete,
        _ => Outcome::Passed,
    };
    Ok(ExitCode::from(outcome as u8))
}

fn compare(args: &UpgradeCheckArgs) -> Result<Verdict> {
    let (old, new) = (load(&args.old, &args.new, &args.remap)?, load(&args.new, &args.old, &args.remap)?);
    for (name, project) in [(&args.old, &old), (&args.new, &new)] {
        Verdict::gaps(project).for_each(|gap| output::tell_error(&format!("in {}: {gap}", name.display())));
    }
    let verdict = Verdict::of(&old, &new, &args.contract).map_err(|error| match error {
        PairingError::NoSuccessor => anyhow!("{error}; name them with --contract OLD_NAME=NEW_NAME"),
        error => error.into(),
    })?;
    for NotCompared { contract, reason, .. } in verdict.not_compared.iter().filter(|it| it.is_failure) {
        output::tell_error(&format!("the layout of {contract} is not known: {reason}"));
    }
    Ok(verdict)
}

fn load(version: &Path, other: &Path, remaps: &[String]) -> Result<Arc<Project>> {
    let Version { project, warning } = versions::load(version, other, remaps)?;
    warning.iter().for_each(|warning| output::tell_warning(warning));
    Ok(project)
}
