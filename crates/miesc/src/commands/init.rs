//! `miesc init`: a settings file, and policies or a workflow if asked.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use miesc_driver::settings::Source;
use miesc_driver::{Input, Request, Run, policies};
use miesc_project::whole_file;
use miesc_render::one_line;
use miesc_views::upgrade::Verdict;

use crate::output;

const SETTINGS: &str = include_str!("../../templates/miesc.toml");
const WORKFLOW: &str = include_str!("../../templates/workflow.yml");
/// In the workflow. No repository can have this name, so one that is left there fetches nobody's code.
const NO_REPOSITORY: &str = "<owner>/<name>";

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Also write a GitHub workflow that reports to code scanning
    #[arg(long, visible_alias = "github")]
    workflow: bool,
    /// Also write down who may call what today, so that a scan reports a guard that is lost
    #[arg(long)]
    policies: bool,
    /// The GitHub repository that the workflow takes MIESC from [default: the one that this build was released from]
    #[arg(long, value_name = "OWNER/NAME", env = "MIESC_REPOSITORY", value_parser = repository)]
    repository: Option<String>,
}

fn repository(text: &str) -> Result<String, &'static str> {
    let is_name =
        |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
    let is_valid = text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    is_valid.then(|| text.to_owned()).ok_or("expected OWNER/NAME, as in a repository's address on GitHub")
}

pub(crate) fn run(InitArgs { folder, workflow, policies, repository }: InitArgs) -> Result<ExitCode> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    create(&folder.join("miesc.toml"), SETTINGS)?;
    if policies {
        create(&folder.join(policies::FILE_NAME), &policies_of_today(&folder)?)?;
    }
    if workflow {
        // GitHub reads workflows only at the repository's root.
        let real = folder.canonicalize()?;
        let root = miesc_driver::repository_around(&real).filter(|root| *root != real);
        let inside = root.as_ref().and_then(|root| real.strip_prefix(root).ok()).unwrap_or(Path::new("."));
        let inside = serde_json::to_string(&inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))?;
        ensure!(!inside.contains("${{"), "GitHub would read the folder's name as an expression; rename it");
        let path = root.as_ref().unwrap_or(&folder).join(".github/workflows/miesc.yml");
        // It is written out, since a pull request from a fork cannot read the repository's variables.
        let repository = repository.as_deref().or(option_env!("MIESC_RELEASED_FROM"));
        let text = WORKFLOW.replace(NO_REPOSITORY, repository.unwrap_or(NO_REPOSITORY));
        if create(&path, &text.replace("path: \".\"", &format!("path: {inside}")))? && repository.is_none() {
            output::tell(&format!("In it, replace {NO_REPOSITORY} with the GitHub repository that holds MIESC."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn policies_of_today(folder: &Path) -> Result<String> {
    let root = folder.canonicalize()?;
    let input = Input::Confined { path: root.clone(), root, roots: Vec::new() };
    let run = Run::prepare(Request::scan(input, Source::variables()?))?;
    miesc_driver::start_threads(run.resolved.settings.scan.jobs)?;
    let project = run.project()?;
    // A guard whose source is missing would be left out unseen.
    if let Some(gap) = Verdict::gaps(&project).next() {
        bail!("policies cannot be written while some code is not read: {gap}");
    }
    policies::of_today(&project).context("no function in scope has a guard, so there are no policies to write")
}

/// Whether it was written. A file that is there is left alone.
fn create(path: &Path, text: &str) -> Result<bool> {
    let name = one_line(&path.strip_prefix(".").unwrap_or(path).to_string_lossy());
    fs::create_dir_all(path.parent().unwrap_or(path)).with_context(|| format!("cannot make the folder for {name}"))?;
    match whole_file::create(path, text) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            output::tell(&format!("{name} exists, and is left as it is."));
            Ok(false)
        }
        written => {
            written.with_context(|| format!("cannot write {name}"))?;
            output::tell(&format!("Wrote {name}."));
            Ok(true)
        }
    }
}
