//! What the tools that run tests share. Each runs the harnesses that we generate, and the project's own tests.

use std::path::Path;
use std::time::{Duration, Instant};

use miesc_findings::{GapKind, Observation, Severity};
use miesc_harness::{Code, Move, Target, TestResult, Verdict};
use miesc_project::{File, Project};
use miesc_syntax::Loc;
use miesc_syntax::ast::{ContractKind, Function};
use miesc_toolchain::{Ending, Error, Outcome, Output, Process, Program, Result, Settings, Solc, Sources, scratch_dir};
use semver::Version;

use crate::checks::maps;
use crate::session::{NO_OUTPUT, Session};
use crate::{suite, targets};

const MOST_HARNESSES: usize = 8;
const FAILED_TEST_CONFIDENCE: f32 = 0.8;
const UNCONFIRMED_CONFIDENCE: f32 = 0.1;

pub(crate) trait Tester {
    /// For the project's tests, and as much again for the harnesses.
    const ALLOWANCE: Duration;

    fn is_test(name: &str, function: &Function) -> bool;

    /// The contract of a harness that the tool is pointed at, from the name of the contract under test.
    fn entry(target: &str) -> String;

    fn run(trial: &Trial) -> Result<Tested>;
}

/// How a trial ended.
pub(crate) enum Tested {
    /// With a verdict for each test of its contract.
    Wholly(Vec<Verdict>),
    /// With the failures that it had printed by then.
    OutOfTime(Vec<Verdict>),
    Crashed(Vec<Verdict>, Error),
}

/// One run of a tool on one contract of a staged project.
pub(crate) struct Trial<'a> {
    pub session: &'a Session<'a>,
    pub solc: &'a Solc,
    pub settings: &'a Settings,
    pub dir: &'a Path,
    pub file: &'a str,
    pub contract: &'a str,
    tool: &'a Program,
    end: Instant,
}

impl Trial<'_> {
    pub(crate) fn process(&self) -> Process {
        self.tool.clone().using(&self.solc.program).process(self.dir)
    }

    pub(crate) fn run(&self, process: Process) -> Result<Option<Output>> {
        self.session.run_until(self.end, process)
    }

    pub(crate) fn run_keeping_output(&self, process: Process) -> Result<Ending> {
        self.session.run_keeping_output(self.end, process)
    }

    /// The limit to give the tool, which leaves it time to compile and to report.
    pub(crate) fn seconds(&self) -> u64 {
        (self.end.saturating_duration_since(Instant::now()).as_secs() / 2).max(1)
    }
}

/// From `Contract.name(1,2)` and whatever follows it.
pub(crate) fn parse_call(text: &str) -> Option<Move> {
    let (callee, rest) = text.trim().split_once('(')?;
    let args = rest.split_once(')')?.0.split(',').map(|arg| arg.trim().to_owned()).filter(|arg| !arg.is_empty());
    Some(Move { function: callee.rsplit('.').next()?.to_owned(), args: args.collect() })
}

pub(crate) fn analyze<T: Tester>(tool: &Program, session: &Session) -> Result<()> {
    let own: Vec<_> =
        [Some(session.project()), session.toolbox.suite(session.project())].into_iter().flatten().collect();
    let has_own_tests = own.iter().any(|tests| tests.files_in_scope().flat_map(test_contracts::<T>).next().is_some());
    // The harnesses go first, since they seldom need their half of the time, and the project's tests often need more.
    targets::with(session, |targets| {
        let halves = if has_own_tests { 2 } else { 1 };
        run_harnesses::<T>(tool, session, targets, part_of(session.allowance(T::ALLOWANCE * halves), halves as usize))
    })?;
    let end = session.allowance(T::ALLOWANCE);
    own.into_iter().try_for_each(|tests| run_own::<T>(tool, session, tests, end))?;
    session.idle("there is no test for it, and no contract for which a harness could be made");
    Ok(())
}

/// The end of the first of `count` equal parts of the time until `end`.
pub(crate) fn part_of(end: Instant, count: usize) -> Instant {
    let now = Instant::now();
    now + end.saturating_duration_since(now) / count.max(1) as u32
}

fn test_contracts<T: Tester>(file: &File) -> impl Iterator<Item = &str> {
    let concrete = suite::contracts(file).filter(|contract| contract.kind == ContractKind::Contract);
    let with_tests = concrete.filter(|it| suite::functions(it).any(|(name, function)| T::is_test(name, function)));
    with_tests.map(|contract| contract.name.name.as_str())
}

fn run_own<T: Tester>(tool: &Program, session: &Session, tests: &Project, end: Instant) -> Result<()> {
    let (cx, sources) = (session.cx, Sources::new(tests));
    let mut left = tests.files_in_scope().flat_map(test_contracts::<T>).count();
    let (stop, notify) = (|| cx.should_stop(), |notice| cx.notify(notice));
    let has_tests = |file: &File, _: &Version| test_contracts::<T>(file).next().is_some();
    let subject = |file, test: &str, calls: &[&str]| suite::subject(session.project(), tests, file, test, calls);
    for outcome in session.toolbox.compilers.compile_only(&sources, &has_tests, NO_OUTPUT, &stop, &notify)? {
        let unit = match outcome? {
            Outcome::Compiled(unit) => unit,
            Outcome::Failed(file, reason) => {
                session.tests_not_run(tests, tests.file(file), &reason);
                continue;
            }
        };
        let stage = sources.stage(&tests.import_closure(unit.roots.iter().copied()))?;
        for file in unit.roots.iter().map(|&id| tests.file(id)) {
            for contract in test_contracts::<T>(file) {
                // The first run builds for all, so it may take more than its share.
                let (solc, settings, end) = (&unit.solc, &unit.settings, part_of(end, left.min(2)));
                left = left.saturating_sub(1);
                let trial = Trial {
                    session,
                    solc,
                    settings,
                    dir: stage.path(),
                    file: sources.name(file.id),
                    contract,
                    tool,
                    end,
                };
                let record = |Verdict { test, result }| {
                    let calls: Vec<_> = match &result {
                        TestResult::Failed { calls, .. } => calls.iter().map(|call| call.function.as_str()).collect(),
                        _ => Vec::new(),
                    };
                    record(
                        session,
                        subject(file, &test, &calls),
                        &format!("`{contract}.{test}` in {}", file.path),
                        &result,
                    );
                };
                let home = subject(file, "", &[]);
                account(session, home, contract, T::run(&trial), record)?;
            }
        }
    }
    Ok(())
}

/// Hands each verdict on `contract` to `judge`, and charges what went wrong to the code at `home`.
fn account(
    session: &Session,
    home: Loc,
    contract: &str,
    tested: Result<Tested>,
    judge: impl Fn(Verdict),
) -> Result<()> {
    let (verdicts, crash) = match tested {
        Ok(Tested::Wholly(none)) if none.is_empty() => {
            (none, Some(Error::unreadable("the tool", format!("it ran no test of `{contract}`"))))
        }
        Ok(Tested::Wholly(verdicts)) => (verdicts, None),
        Ok(Tested::OutOfTime(failures)) => {
            session.left_unfinished(home, format!("the time for `{contract}` ran out"));
            (failures, session.cx.should_stop().then_some(Error::Stopped))
        }
        Ok(Tested::Crashed(failures, error)) => (failures, Some(error)),
        Err(error) => (Vec::new(), Some(error)),
    };
    if verdicts.iter().any(|verdict| !matches!(verdict.result, TestResult::Undecided(_))) {
        session.settle(home.file, Ok(()))?;
    } else if crash.is_none() {
        session.idle("none of the tests could be decided; `coverage.gaps` says why");
    }
    verdicts.into_iter().for_each(judge);
    crash.map_or(Ok(()), |error| session.settle(home.file, Err(error)))
}

pub(crate) fn record(session: &Session, loc: Loc, test: &str, result: &TestResult) {
    match result {
        TestResult::Held(bounds) => session.cx.gap(GapKind::BoundedSearch, loc, format!("{test} held {bounds}")),
        TestResult::Undecided(why) => session.cx.gap(GapKind::Undecided, loc, format!("{test} is undecided: {why}")),
        TestResult::Failed { reason, calls } => {
            session.report(failure("failed-test", loc, test, reason, calls).with_confidence(FAILED_TEST_CONFIDENCE));
        }
    }
}

fn failure(check: &str, loc: Loc, test: &str, reason: &str, calls: &[Move]) -> Observation {
    let calls: Vec<_> = calls.iter().map(|call| format!("{}({})", call.function, call.args.join(", "))).collect();
    let with = if calls.is_empty() { String::new() } else { format!(", with {}", calls.join("; ")) };
    maps("", "logic-error").observe(check, loc, &format!("{test} fails: {reason}{with}"), "failure")
}

fn run_harnesses<T: Tester>(tool: &Program, session: &Session, targets: &[Target], end: Instant) -> Result<()> {
    let cx = session.cx;
    let mut harnesses = Vec::new();
    for target in targets {
        match target.harness(Code::Embedded, &[]) {
            Ok(harness) => harnesses.push((target, harness)),
            Err(reason) => tracing::info!("{} gets no harness: {reason}", target.name()),
        }
    }
    for (target, _) in harnesses.split_off(harnesses.len().min(MOST_HARNESSES)) {
        cx.gap(
            GapKind::Undecided,
            target.loc(),
            format!("only the {MOST_HARNESSES} most flagged contracts get a harness"),
        );
    }
    for (index, (target, harness)) in harnesses.iter().enumerate() {
        let end = part_of(end, (harnesses.len() - index).min(3));
        let judge = |Verdict { test, result }| {
            let test = format!("the harness's `{test}`");
            let TestResult::Failed { reason, calls } = &result else {
                return record(session, target.loc(), &test, &result);
            };
            // Games and markets pay outsiders by design, so only our own judge can say that harm was done.
            session.report(target.replay_moves(calls).unwrap_or_else(|| {
                let mut unconfirmed = failure("unconfirmed-harness", target.loc(), &test, reason, calls);
                unconfirmed.message += ". A replay showed no harm";
                unconfirmed.with_severity(Severity::Informational).with_confidence(UNCONFIRMED_CONFIDENCE)
            }));
        };
        let tested = try_harness::<T>(tool, session, target, harness, end);
        account(session, target.loc(), &T::entry(target.name()), tested, judge)?;
    }
    Ok(())
}

pub(crate) fn try_harness<T: Tester>(
    tool: &Program,
    session: &Session,
    target: &Target,
    harness: &str,
    end: Instant,
) -> Result<Tested> {
    let Session { cx, toolbox, .. } = session;
    let solc = &toolbox.compilers.recent(&|| cx.should_stop(), &|notice| cx.notify(notice))?;
    let (dir, file, contract) = (scratch_dir()?, "Harness.sol", &T::entry(target.name()));
    std::fs::write(dir.path().join(file), harness).map_err(Error::at(dir.path()))?;
    let settings = &Settings { optimizer: false, optimizer_runs: 200, via_ir: false, evm_version: None };
    T::run(&Trial { session, solc, settings, dir: dir.path(), file, contract, tool, end })
}
