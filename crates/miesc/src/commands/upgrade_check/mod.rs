//! `miesc upgrade-check`

mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use miesc_findings::Outcome;
use miesc_project::{File, LoadOptions, Project};
use miesc_views::upgrade::{NotCompared, PairingError, Verdict};

use crate::earlier::Earlier;
use crate::git::Repository;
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
    #[arg(short, long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write the result to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add an import remapping to both versions; may be repeated
    #[arg(long, env = "MIESC_REMAP", value_name = "PREFIX=FOLDER")]
    remap: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(crate) fn run(args: &UpgradeCheckArgs) -> Result<ExitCode> {
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(miesc_syntax::STACK_BYTES)
        .build()
        .context("cannot start threads")?;
    let verdict = pool.install(|| compare(args))?;
    let inputs = LoadOptions { paths: vec![args.old.clone(), args.new.clone()], ..LoadOptions::default() };
    let destination = Destination::open(args.output.as_deref(), &inputs)?;
    let by_ending = || Format::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    match args.format.or_else(by_ending).unwrap_or(Format::Text) {
        Format::Text => destination.write_styled(&text::render(&verdict)),
        Format::Json => destination.write(&(serde_json::to_string_pretty(&verdict)? + "\n")),
    }?;
    let outcome = match verdict {
        Verdict { contracts, .. } if contracts.iter().any(|upgrade| !upgrade.safe) => Outcome::Findings,
        Verdict { contracts, .. } if contracts.is_empty() => Outcome::NothingAnalysed,
        Verdict { complete: false, .. } => Outcome::Incomplete,
        _ => Outcome::Passed,
    };
    Ok(ExitCode::from(outcome as u8))
}

fn compare(args: &UpgradeCheckArgs) -> Result<Verdict> {
    let (old, new) = (load(&args.old, args)?, load(&args.new, args)?);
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

fn load(version: &Path, args: &UpgradeCheckArgs) -> Result<Project> {
    let options = |path: &Path| LoadOptions {
        paths: vec![path.to_owned()],
        remaps: args.remap.clone(),
        ..LoadOptions::default()
    };
    if version.exists() {
        return Ok(Project::load(&options(version))?);
    }
    // A revision with no path of its own stands for the same path as the other version.
    let other = [&args.old, &args.new].into_iter().find(|path| path.exists()).map_or(Path::new("."), PathBuf::as_path);
    let version = version.to_string_lossy();
    let (reference, path) =
        version.split_once(':').map_or((&*version, other), |(reference, path)| (reference, Path::new(path)));
    let unknown = || format!("{version} is neither a file, a folder nor a git revision");
    let repository = Repository::around(&Path::new(".").canonicalize()?).with_context(unknown)?;
    let commit = repository.commit(reference)?.with_context(unknown)?;

    let now = Project::load(&options(if path.exists() { path } else { Path::new(".") }))?;
    let Earlier { project, .. } = Earlier::at(reference, &commit, &repository, &now, &options(path))?;
    ensure!(
        !project.files.is_empty(),
        "{} has no Solidity at {reference}; name its path then as REF:PATH",
        path.display()
    );
    let is_borrowed = |file: &&File| {
        file.disk_path.as_ref().is_some_and(|it| now.files.iter().any(|today| today.disk_path.as_ref() == Some(it)))
    };
    if let Some(file) = project.files.iter().find(is_borrowed).and_then(|file| file.disk_path.as_ref()) {
        output::tell_warning(&format!(
            "{reference} is read with today's untracked dependencies, such as {}; a change in them will not show",
            file.display()
        ));
    }
    Ok(project)
}
