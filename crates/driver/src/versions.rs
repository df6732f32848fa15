//! Loads one of two versions of a project, from disk or from git.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use miesc_project::{File, LoadOptions, Project};

use crate::earlier::Earlier;
use crate::git::Repository;

pub struct Version {
    pub project: Arc<Project>,
    pub warning: Option<String>,
}

/// `version` is a file, a folder, or a git revision as `REF` or `REF:PATH`. A revision with no path of its own stands
/// for the same path as the `other` version.
pub fn load(version: &Path, other: &Path, remaps: &[String]) -> Result<Version> {
    let options =
        |path: &Path| LoadOptions { paths: vec![path.to_owned()], remaps: remaps.to_vec(), ..LoadOptions::default() };
    let from_disk = |path: &Path| rayon::scope(|_| Project::load(&options(path)));
    if version.exists() {
        return Ok(Version { project: Arc::new(from_disk(version)?), warning: None });
    }
    let version = version.to_string_lossy();
    let (reference, path) = match version.split_once(':') {
        Some((reference, path)) => (reference, Path::new(path)),
        None => (&*version, or_working_dir(other)),
    };
    let unknown = || format!("{version} is neither a file, a folder nor a git revision");
    let repository = Repository::around(&Path::new(".").canonicalize()?).with_context(unknown)?;
    let commit = repository.commit(reference)?.with_context(unknown)?;

    let now = from_disk(or_working_dir(path))?;
    let Earlier { project, .. } = Earlier::at(reference, &commit, &repository, &now, &options(path))?;
    ensure!(
        !project.files.is_empty(),
        "{} has no Solidity at {reference}; name its path then as REF:PATH",
        path.display()
    );
    let warning = project.files.iter().find_map(|file| shared_path(file, &now)).map(|path| {
        format!(
            "{reference} is read with today's untracked dependencies, such as {}; a change in them will not show",
            path.display()
        )
    });
    Ok(Version { project, warning })
}

fn or_working_dir(path: &Path) -> &Path {
    if path.exists() { path } else { Path::new(".") }
}

/// The path of `file`, if `now` has read the very same file.
fn shared_path<'f>(file: &'f File, now: &Project) -> Option<&'f Path> {
    let path = file.disk_path.as_deref()?;
    now.files.iter().any(|today| today.disk_path.as_deref() == Some(path)).then_some(path)
}
