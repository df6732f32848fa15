//! A project's Foundry tests, run on a confined copy with settings of our own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miesc_engine::{Context, Error};
use miesc_toolchain::{Compilers, Group, Program, Sources};
use tempfile::TempDir;

use super::mutants::Mutant;
use crate::{forge, foundry};

/// Where forge keeps the counterexamples that it replays first in its next run.
const FAILURES: &str = ".cache/failures";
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
pub(super) struct Runner {
    forge: Program,
    stage: TempDir,
    /// The copies, by the real paths of their originals.
    files: BTreeMap<PathBuf, PathBuf>,
    time_limit: Duration,
    pub tests: usize,
}

impl Runner {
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
        let seed = format!("{:#x}", cx.seed());
        let more = toml::toml! {
            test = "."
            fuzz = { seed = seed, failure_persist_dir = FAILURES }
            invariant = { failure_persist_dir = FAILURES }
        };
        fs::write(stage.path().join(forge::CONFIG), forge::config(&solc, &group.settings, more)).map_err(failed)?;

        let files = ids
            .iter()
            .filter_map(|&id| Some((project.file(id).disk_path.clone()?, stage.path().join(sources.name(id)))))
            .collect();
        let mut runner =
            Self { forge: forge.clone().using(&solc.program), stage, files, time_limit: Duration::MAX, tests: 0 };
        let started = Instant::now();
        let output = runner.run(cx).map_err(from_toolchain)?;
        let Ok(results) = foundry::passes(&output.stdout) else {
            // With no tests, forge succeeds and says so in words.
            return if output.status.success() {
                Ok(runner)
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
        (runner.tests, runner.time_limit) = (results.len(), started.elapsed() * PATIENCE + SLACK);
        Ok(runner)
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
            Ok(output) if foundry::passes(&output.stdout).is_ok() => Fate::Killed,
            Ok(output) if output.status.code() == Some(1) => Fate::Uncompilable,
            Ok(output) => return Err(from_toolchain(output.into_crash())),
            Err(miesc_toolchain::Error::Stopped) if !cx.should_stop() => Fate::Killed,
            Err(error) => return Err(from_toolchain(error)),
        })
    }

    fn run(&self, cx: &Context) -> miesc_toolchain::Result<miesc_toolchain::Output> {
        // One mutant's counterexample must not be replayed against the next.
        let _ = fs::remove_dir_all(self.stage.path().join(FAILURES));
        let started = Instant::now();
        self.forge
            .process(self.stage.path())
            .args(["test", "--json"])
            .run(&|| cx.should_stop() || started.elapsed() > self.time_limit)
    }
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
