//! The project's Wake tests. They are the audited tree's own Python, so they run only when asked for, and confined.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use miesc_findings::GapKind;
use miesc_harness::{TestResult, Verdict};
use miesc_project::{File, Project};
use miesc_syntax::{Loc, Span};
use miesc_toolchain::{Error, Outcome, Package, Program, Registry, Result, Sources};
use semver::Version;

use crate::session::{NO_OUTPUT, Session};
use crate::suite;
use crate::testing;

const ALLOWANCE: Duration = Duration::from_mins(5);
const FOLDER: &str = "tests";
const SUMMARY: &str = "short test summary info";

/// The in-memory chain that Wake's tests start for themselves.
pub(super) fn anvil() -> Package {
    Package::new("anvil", Version::new(1, 7, 1), Registry::NpmBinary { prefix: "@foundry-rs/anvil" })
}

/// The Python files in one project's `tests`, by their paths from `root`.
pub(super) struct Suite {
    root: PathBuf,
    files: Vec<(String, String)>,
}

pub(super) fn suites(project: &Project) -> Vec<Suite> {
    let suites = project.subprojects.iter().map(|it| Suite::read(project.base.join(&it.path)));
    suites.filter(|suite| suite.files.iter().any(|(_, text)| text.contains("wake.testing"))).collect()
}

pub(super) fn run(wake: &Program, session: &Session) -> Result<()> {
    let suites = suites(session.project());
    if suites.is_empty() {
        return Ok(());
    }
    if !session.cx.is_named() {
        session.note("the project's Wake tests run only when --only names wake".to_owned());
        return Ok(());
    }
    let Some(anvil) = anvil().find(&session.toolbox.store)? else {
        not_run(session, "anvil is not installed; run `miesc tools install wake`");
        return Ok(());
    };
    let tool = wake.clone().using(&anvil.program);
    let end = session.allowance(ALLOWANCE);
    suites.iter().enumerate().try_for_each(|(index, suite)| {
        session.settle(
            start(session.project()).file,
            suite.run(&tool, session, testing::part_of(end, suites.len() - index)),
        )
    })
}

fn not_run(session: &Session, why: &str) {
    session.cx.gap(GapKind::Undecided, start(session.project()), format!("the Wake tests did not run: {why}"));
}

fn start(project: &Project) -> Loc {
    Loc::new(project.files_in_scope().next().expect("a run has files in scope").id, Span::default())
}

impl Suite {
    fn read(root: PathBuf) -> Self {
        let read = |path: PathBuf| Some((path.to_str()?.to_owned(), suite::read(&root.join(&path)).ok()?));
        Self { files: suite::files_under(&root, FOLDER, "py").into_iter().filter_map(read).collect(), root }
    }

    fn run(&self, tool: &Program, session: &Session, end: Instant) -> Result<()> {
        let (cx, project) = (session.cx, session.project());
        // Tests import each contract by its path from the root, so the copy has to keep those paths.
        let paths = vec![self.root.clone(), self.root.join(FOLDER)];
        let Some(tested) = suite::load_from(project, &self.root, paths, &session.toolbox.options.remaps) else {
            return Ok(());
        };
        let (sources, stop, notify) = (Sources::new(&tested), || cx.should_stop(), |notice| cx.notify(notice));
        let accepts = |_: &File, version: &Version| super::VERSIONS.contains(version);
        let outcomes = session.toolbox.compilers.compile_only(&sources, &accepts, NO_OUTPUT, &stop, &notify)?;
        let units = outcomes.collect::<Result<Vec<_>>>()?.into_iter().filter_map(|outcome| match outcome {
            Outcome::Compiled(unit) => Some(unit),
            Outcome::Failed(..) => None,
        });
        let Some(unit) = units.max_by_key(|unit| unit.roots.len()) else {
            not_run(session, "none of their contracts compiles");
            return Ok(());
        };
        if let Some(why) = tool.clone().using(&unit.solc.program).confinement().why_unconfined() {
            not_run(session, &format!("they may run only confined, and {why}"));
            return Ok(());
        }

        let stage = sources.stage(&tested.import_closure(unit.roots.iter().copied()))?;
        let wake = || super::process(tool, &unit, unit.settings.optimizer, stage.path());
        session.run(wake()?.args(["init", "pytypes", "--no-incremental"]))?.success()?;
        let seed = format!("{:016x}", cx.seed());
        let test = wake()?.args(["test", "--no-s", "--seed", &seed, "--tb=no", "-rfEp", FOLDER]);
        let test = self.files.iter().fold(test, |process, (name, text)| process.file(name, text));
        let Some(output) = session.run_until(end, test)? else {
            session.left_unfinished(self.subject(project, &sources, ""), "the time for the Wake tests ran out");
            return Ok(());
        };
        let Some((_, summary)) = output.stdout.rsplit_once(SUMMARY) else { return Err(output.into_crash()) };
        for Verdict { test, result } in verdicts(summary)? {
            testing::record(session, self.subject(project, &sources, &test), &format!("`{test}`"), &result);
        }
        Ok(())
    }

    /// The first contract in scope that the test's file imports.
    fn subject(&self, project: &Project, sources: &Sources, test: &str) -> Loc {
        let path = test.split("::").next().unwrap_or_default();
        let text = self.files.iter().find(|(name, _)| name == path).map_or("", |(_, text)| text);
        let imported = |file: &File| {
            let module = format!("pytypes.{} ", sources.name(file.id).trim_end_matches(".sol").replace('/', "."));
            let own = suite::counterpart(project, file)?;
            Some((text.find(&module)?, Loc::new(own.id, suite::contracts(own).last()?.name.span)))
        };
        let first_imported = sources.project().files.iter().filter_map(imported).min();
        first_imported.map_or_else(|| start(project), |(_, loc)| loc)
    }
}

/// From pytest's summary, whose lines read `FAILED tests/test_a.py::test_b - reason`.
fn verdicts(summary: &str) -> Result<Vec<Verdict>> {
    let verdict = |line: &str| {
        let (outcome, rest) = line.split_once(' ')?;
        let (test, reason) = rest.split_once(" - ").unwrap_or((rest, "it gave no reason"));
        let result = match outcome {
            "PASSED" => TestResult::Held("in the runs that it asks for".to_owned()),
            "FAILED" => TestResult::Failed { reason: reason.to_owned(), calls: Vec::new() },
            "ERROR" => return Some(Err(Error::unreadable("wake", format!("{test} could not be set up: {reason}")))),
            _ => return None,
        };
        Some(Ok(Verdict { test: test.to_owned(), result }))
    };
    summary.lines().filter_map(verdict).collect()
}
