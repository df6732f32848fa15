//! The process that loads and analyses targets, one at a time. All that untrusted code can break is in here.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::{process, thread};

use anyhow::{Context, Result};
use miesc_driver::BatchPlan;
use miesc_project::{LoadOptions, Project};
use serde::{Deserialize, Serialize};

use crate::analysis::Analysis;
use crate::digest::Digest;

/// A line of JSON on standard input, which gets one on standard output.
#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    /// The answer is the target's [`Digest`].
    Load(OsString),
    /// The answer is the [`Analysis`] of what was loaded last.
    Analyse,
}

/// Answers requests, and ends the process when standard input closes. So a worker never outlives its supervisor,
/// however that ends.
pub fn serve(plan: &BatchPlan) -> Result<()> {
    miesc_driver::start_threads(Some(1))?;
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        let _ = io::stdin().lines().map_while(io::Result::ok).try_for_each(|line| sender.send(line));
        miesc_toolchain::shut_down();
        process::exit(0)
    });
    let mut loaded = None;
    for request in requests {
        let mut answer = match serde_json::from_str(&request)? {
            Request::Load(path) => serde_json::to_vec(&loaded.insert(load(plan, Path::new(&path))?).0)?,
            Request::Analyse => {
                let project = Arc::new(loaded.take().context("nothing is loaded")?.1);
                let lines = project.files_in_scope().map(|file| file.source.as_str().lines().count()).sum();
                serde_json::to_vec(&Analysis::of(plan.analyse(&project), lines))?
            }
        };
        answer.push(b'\n');
        io::stdout().write_all(&answer)?;
    }
    Ok(())
}

/// Paths in the project start at the target, so that they say nothing of where it lies.
fn load(plan: &BatchPlan, target: &Path) -> Result<(Digest, Project)> {
    let is_folder = target.is_dir();
    let beside = target.parent().zip(target.file_name()).filter(|(parent, _)| parent.is_dir());
    let (working_dir, path) = match beside {
        _ if is_folder => (Some(target.to_owned()), PathBuf::from(".")),
        Some((parent, name)) => (Some(parent.to_owned()), name.into()),
        None => (None, target.to_owned()),
    };
    let options = LoadOptions { paths: vec![path], working_dir, ..plan.options.clone() };
    let mut project = rayon::scope(|_| Project::load(&options))?;
    // The globs are for all targets.
    project.problems.retain(|problem| !matches!(problem.kind, miesc_project::ProblemKind::IdleGlob { .. }));

    let is_lone = !is_folder
        && project.problems.is_empty()
        && matches!(&project.files[..], [file] if file.disk_path.is_some() && file.imports.is_empty());
    let name = target.file_name().filter(|_| is_folder && plan.is_deep());
    let mut facts = format!("{name:?} {:?}", project.problems);
    for file in &project.files {
        facts += &format!("{:?}", ((!is_lone).then_some(&file.path), &file.imports, file.in_scope, &file.compiler));
    }
    let digest = Digest::of(project.files.iter().map(|file| file.source.as_str()).chain([facts.as_str()]));
    if is_lone {
        project.files[0].path = digest.file_name();
    }
    Ok((digest, project))
}
