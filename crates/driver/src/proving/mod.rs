//! Checks anybody's claim by running it: reading the code, judging a test or a fix, and recording what was found.

mod claims;
mod fix;
mod reading;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use miesc_findings::trial::{FORMAT_VERSION, Trials};
use miesc_harness::{Prover, TestFile};
use miesc_project::{LoadOptions, Project, Unsaved};
use miesc_sema::{Analysis, Model};
use miesc_toolchain::{Compilers, Notify, Store};

pub use self::claims::Claim;
pub use self::reading::{Reading, Selection, abridged};
use crate::Run;

pub enum Test {
    File(PathBuf),
    /// It is taken to lie in the project's `test` folder.
    Text(String),
}

pub struct Attempt {
    pub test: Test,
    /// A part of the names of the tests to run.
    pub matching: Option<String>,
    /// A unified diff.
    pub patch: Option<String>,
}

/// One version of the code, and all that it takes to run tests on it.
struct Bench<'a> {
    run: &'a Run,
    analysis: Analysis,
    unsaved: Unsaved,
    compilers: Compilers,
    notify: Notify<'a>,
}

impl Run {
    /// Nothing is written to the project.
    pub fn prove(&self, Attempt { test, matching, patch }: Attempt, notify: Notify) -> Result<Trials> {
        // The pool's threads have the stack that walking a syntax tree needs.
        rayon::scope(|_| {
            let bench = Bench::new(self, Unsaved::default(), notify)?;
            let (file, text) = match test {
                Test::File(file) => (real_path(&file)?, None),
                Test::Text(text) => (bench.with_prover(|prover| prover.proof_file()), Some(text)),
            };
            let test = TestFile { file, text, matching, searches_on: false };
            let Some(patch) = patch else {
                let tests = bench.with_prover(|prover| prover.judge(&test))?;
                return Ok(Trials { schema_version: FORMAT_VERSION, tests, fix: None });
            };
            let (tests, fix) = fix::review(&bench, &test, &patch)?;
            Ok(Trials { schema_version: FORMAT_VERSION, tests, fix: Some(fix) })
        })
    }
}

impl<'a> Bench<'a> {
    fn new(run: &'a Run, unsaved: Unsaved, notify: Notify<'a>) -> Result<Self> {
        let project = run.project_with(&LoadOptions { unsaved: unsaved.clone(), ..run.options.clone() })?;
        let is_on_disk = project.files_in_scope().any(|file| file.disk_path.is_some());
        ensure!(is_on_disk, "there is no Solidity file in scope; name the folder of the project");
        let compilers = Compilers::new(Store::from_env()?, run.resolved.settings.compiler_options());
        Ok(Self { run, analysis: Analysis::new(Arc::new(project)), unsaved, compilers, notify })
    }

    fn model(&self) -> &Model<'_> {
        self.analysis.model()
    }

    fn project(&self) -> &Project {
        self.model().project
    }

    fn with_prover<T>(&self, work: impl FnOnce(&Prover) -> T) -> T {
        let Self { run, unsaved, compilers, notify, .. } = self;
        let cancellation = &run.plan.cancellation;
        let (remaps, stop) = (&run.options.remaps, &|| cancellation.is_cancelled());
        work(&Prover { compilers, audited: self.model(), remaps, unsaved, stop, notify: *notify })
    }
}

/// The names that a client may mean by `path`: as reports give it, or from the folder of a project.
fn spellings(project: &Project, path: &str) -> Vec<String> {
    let path = path.trim_start_matches("./");
    let in_projects = project.subprojects.iter().map(|it| format!("{}/{path}", it.path));
    [path.to_owned()].into_iter().chain(in_projects).collect()
}

fn real_path(file: &Path) -> Result<PathBuf> {
    let real = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(real.is_file(), "{} is no file; name a Foundry test, such as test/Theft.t.sol", file.display());
    Ok(real)
}

/// The nearest folder around a test that has a project's settings. Failing that, the working directory.
pub fn project_around(test: &Path) -> Result<Vec<PathBuf>> {
    let has_marker = |folder: &&Path| {
        let mut entries = folder.read_dir().into_iter().flatten().flatten();
        entries.any(|entry| miesc_project::is_marker(&entry.file_name().to_string_lossy()))
    };
    Ok(real_path(test)?.ancestors().skip(1).find(has_marker).map(Path::to_owned).into_iter().collect())
}
