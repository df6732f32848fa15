//! A project's Foundry tests, run on a confined copy with settings of our own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miesc_project::{ExclusionSource, LoadOptions, Project, ProjectKind};
use miesc_toolchain::{Compilers, Group, Program, Sources};
use serde::Deserialize;
use tempfile::TempDir;

use super::mutants::Mutant;
use crate::prelude::*;

/// A mutant may take this many times as long as the unchanged code, and [`SLACK`] more.
const PATIENCE: u32 = 3;
const SLACK: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Survived,
    /// A test failed, or the tests ran out of time.
    Killed,
    Uncompilable,
}

/// The tests that one compiler builds, which all pass.
pub(super) struct Suite {
    forge: Program,
    stage: TempDir,
    /// The copies, by the real paths of their originals.
    files: BTreeMap<PathBuf, PathBuf>,
    time_limit: Duration,
    pub tests: usize,
}

#[derive(Deserialize)]
struct TestContract {
    test_results: BTreeMap<String, TestResult>,
}

#[derive(Deserialize)]
struct TestResult {
    status: String,
}

/// The tests of each Foundry project, loaded as a project of their own.
pub(super) fn tests_of(project: &Project) -> Result<Project, Error> {
    let load = |paths| {
        let options = LoadOptions { paths, working_dir: Some(project.base.clone()), ..LoadOptions::default() };
        Project::load_within(&options, &project.roots).map_err(failed)
    };
    let none = || Error::NotApplicable("there are no Foundry tests".to_owned());
    let roots =
        project.subprojects.iter().filter(|it| it.kind == ProjectKind::Foundry).map(|it| project.base.join(&it.path));
    let whole = load(Some(roots.collect::<Vec<_>>()).filter(|roots| !roots.is_empty()).ok_or_else(none)?)?;
    let tests = whole
        .exclusions
        .iter()
        .filter(|it| matches!(it.source, ExclusionSource::Layout { role, .. } if role.contains("test")));
    let tests = load(
        Some(tests.map(|it| whole.base.join(&it.path)).collect::<Vec<_>>())
            .filter(|paths| !paths.is_empty())
            .ok_or_else(none)?,
    )?;
    match tests.problems.iter().find(|problem| problem.kind.makes_incomplete()) {
        _ if tests.files_in_scope().next().is_none() => Err(none()),
        Some(problem) => Err(Error::Failed(format!("the tests cannot be loaded: {problem}"))),
        None => Ok(tests),
    }
}

impl Suite {
    pub(super) fn prepare(
        forge: &Program,
        compilers: &Compilers,
        sources: &Sources,
        group: &Group,
        cx: &Context,
    ) -> Result<Self, Error> {
        let project = sources.project();
        let solc =
            compilers.get(&group.version, &|| cx.should_stop(), &|notice| cx.notify(notice)).map_err(from_toolchain)?;
        let ids = project.import_closure(group.roots.iter().copied());
        let stage = sources.stage(&ids).map_err(from_toolchain)?;
        let settings = &group.settings;
        let (path, optimizer, runs, via_ir) = (
            solc.program.path().to_string_lossy().into_owned(),
            settings.optimizer,
            settings.optimizer_runs,
            settings.via_ir,
        );
        let (remappings, seed) = (sources.remappings(&ids), format!("{:#x}", cx.seed()));
        // Staged names never start with a dot.
        let mut profile = toml::toml! {
            src = "."
            test = "."
            script = ".script"
            out = ".out"
            cache_path = ".cache"
            libs = []
            auto_detect_remappings = false
            remappings = remappings
            offline = true
            ffi = false
            solc = path
            optimizer = optimizer
            optimizer_runs = runs
            via_ir = via_ir
            fuzz = { seed = seed, failure_persist_dir = ".cache/failures" }
            invariant = { failure_persist_dir = ".cache/failures" }
        };
        profile.extend(settings.evm_version.clone().map(|name| ("evm_version".to_owned(), name.into())));
        fs::write(stage.path().join("foundry.toml"), toml::toml! { profile.default = profile }.to_string())
            .map_err(failed)?;

        let files = ids
            .iter()
            .filter_map(|&id| Some((project.file(id).disk_path.clone()?, stage.path().join(sources.name(id)))))
            .collect();
        let mut suite =
            Self { forge: forge.clone().using(&solc.program), stage, files, time_limit: Duration::MAX, tests: 0 };
        let started = Instant::now();
        let output = suite.run(cx).map_err(from_toolchain)?;
        let Some(results) = results(&output.stdout) else {
            // With no tests, forge succeeds and says so in words.
            return if output.status.success() {
                Ok(suite)
            } else {
                Err(Error::Failed(format!("the tests do not build: {}", output.into_crash())))
            };
        };
        let failing: Vec<_> = results.iter().filter(|(_, passed)| !passed).map(|(name, _)| name).collect();
        if let Some(first) = failing.first() {
            return Err(Error::Failed(format!(
                "{} of {} tests fail before any mutation, such as `{first}`; a score would mean nothing",
                failing.len(),
                results.len()
            )));
        }
        (suite.tests, suite.time_limit) = (results.len(), started.elapsed() * PATIENCE + SLACK);
        Ok(suite)
    }

    /// `original` is the real path of the mutant's file.
    pub(super) fn test(&self, mutant: &Mutant, original: &Path, cx: &Context) -> Result<Fate, Error> {
        let Some(copy) = self.files.get(original) else { return Ok(Fate::Survived) };
        let text = cx.project().file(mutant.loc.file).source.as_str();
        let staged = fs::read_to_string(copy).map_err(failed)?;
        let span = mutant.loc.span.range();
        if staged.get(span.clone()) != text.get(span.clone()) {
            return Err(Error::Failed(format!("{} changed during the run", original.display())));
        }
        replace(copy, &[&staged[..span.start], &mutant.replacement, &staged[span.end..]].concat())?;
        let outcome = self.run(cx);
        replace(copy, &staged)?;
        Ok(match outcome {
            Ok(output) if output.status.success() => Fate::Survived,
            Ok(output) if results(&output.stdout).is_some() => Fate::Killed,
            Ok(output) if output.status.code() == Some(1) => Fate::Uncompilable,
            Ok(output) => return Err(from_toolchain(output.into_crash())),
            Err(miesc_toolchain::Error::Stopped) if !cx.should_stop() => Fate::Killed,
            Err(error) => return Err(from_toolchain(error)),
        })
    }

    fn run(&self, cx: &Context) -> miesc_toolchain::Result<miesc_toolchain::Output> {
        // One mutant's counterexample must not be replayed against the next.
        let _ = fs::remove_dir_all(self.stage.path().join(".cache/failures"));
        let started = Instant::now();
        self.forge
            .process(self.stage.path())
            .args(["test", "--json"])
            .run(&|| cx.should_stop() || started.elapsed() > self.time_limit)
    }
}

/// Each test that was not skipped, and whether it passed.
fn results(stdout: &str) -> Option<Vec<(String, bool)>> {
    let contracts: BTreeMap<String, TestContract> = serde_json::from_str(stdout).ok()?;
    let tests = contracts
        .into_values()
        .flat_map(|contract| contract.test_results)
        .filter(|(_, result)| result.status != "Skipped");
    Some(tests.map(|(name, result)| (name, result.status == "Success")).collect())
}

/// Writes a new file, so as not to follow a link that a run may have left in its place.
fn replace(path: &Path, text: &str) -> Result<(), Error> {
    fs::remove_file(path).and_then(|()| fs::write(path, text)).map_err(failed)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Failed(error.to_string())
}

pub(super) fn from_toolchain(error: miesc_toolchain::Error) -> Error {
    if matches!(error, miesc_toolchain::Error::Stopped) { Error::Stopped } else { failed(error) }
}
