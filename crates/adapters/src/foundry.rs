//! Foundry's fuzz and invariant tests.

use std::collections::BTreeMap;
use std::time::Duration;

use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_harness::{Move, TestResult, Verdict};
use miesc_project::Project;
use miesc_syntax::ast::Function;
use miesc_toolchain::{Error, Program, Result};
use serde::Deserialize;
use serde_json::Value;
use toml::toml;

use crate::session::Session;
use crate::testing::{self, Tested, Tester, Trial};
use crate::{Adapter, Profile, Toolbox, forge, suite};

pub(crate) struct Foundry;

impl Adapter for Foundry {
    fn profile(&self) -> Profile {
        let info = Info::external("foundry", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes, "MIT OR Apache-2.0");
        Profile { recommended: true, ..Profile::new(info.yielding(Yield::Low), forge::package()) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        testing::analyze::<Self>(tool, session)
    }
}

impl Tester for Foundry {
    const ALLOWANCE: Duration = Duration::from_mins(3);

    fn is_test(name: &str, function: &Function) -> bool {
        let is_fuzzed = name.starts_with("test") && !function.params.is_empty();
        let is_invariant =
            (name.starts_with("invariant") || name.starts_with("statefulFuzz")) && function.params.is_empty();
        (is_fuzzed || is_invariant) && suite::is_public(function)
    }

    fn entry(target: &str) -> String {
        format!("{target}Test")
    }

    fn run(trial: &Trial) -> Result<Tested> {
        let seed = format!("{:#x}", trial.session.cx.seed());
        let more = toml! { fuzz.seed = seed  invariant.runs = 64  invariant.depth = 64 };
        let process = trial.process().file(forge::CONFIG, forge::config(trial.solc, trial.settings, more));
        // A comment in a test can change its settings, but not `ffi`.
        let process = process.args(["test", "--json", "--match-path", trial.file]);
        let process = process.args(["--match-contract", &format!("^{}$", trial.contract.replace('$', "\\$"))]);
        let process = process.args(["--match-test", r"^(test[\w$]*\([^)]|invariant|statefulFuzz)"]);
        let Some(output) = trial.run(process)? else { return Ok(Tested::OutOfTime(Vec::new())) };
        // It exits with 1 for a failed test and for a failed build alike.
        if !output.stdout.starts_with('{') {
            return Err(output.into_crash());
        }
        verdicts(&output.stdout).map(Tested::Wholly)
    }
}

#[derive(Deserialize)]
struct Suite {
    test_results: BTreeMap<String, Test>,
}

#[derive(Deserialize)]
struct Test {
    status: String,
    reason: Option<String>,
    counterexample: Option<Counterexample>,
    kind: Value,
}

#[derive(Deserialize)]
enum Counterexample {
    Single(Call),
    Sequence(serde::de::IgnoredAny, Vec<Call>),
}

#[derive(Deserialize)]
struct Call {
    signature: Option<String>,
    raw_args: Option<String>,
}

/// From what `forge test --json` prints.
pub fn verdicts(json: &str) -> Result<Vec<Verdict>> {
    Ok(tests(json)?.map(|(signature, test)| Verdict::new(&signature, test.result(&signature))).collect())
}

/// From the same: the signature of each test that was not skipped, and whether it passed.
pub(crate) fn passes(json: &str) -> Result<Vec<(String, bool)>> {
    let run = tests(json)?.filter(|(_, test)| test.status != "Skipped");
    Ok(run.map(|(signature, test)| (signature, test.status == "Success")).collect())
}

fn tests(json: &str) -> Result<impl Iterator<Item = (String, Test)>> {
    let suites: BTreeMap<String, Suite> =
        serde_json::from_str(json).map_err(|source| Error::Unreadable { program: "forge", source })?;
    Ok(suites.into_values().flat_map(|suite| suite.test_results))
}

impl Test {
    fn result(self, signature: &str) -> TestResult {
        let reason = self.reason.unwrap_or_else(|| "an assertion failed".to_owned());
        let call = |Call { signature: own, raw_args }| {
            let name = own.as_deref().unwrap_or(signature).split('(').next().unwrap_or_default().to_owned();
            let args =
                raw_args.unwrap_or_default().split(", ").filter(|arg| !arg.is_empty()).map(str::to_owned).collect();
            Move { function: name, args }
        };
        // A test that needs a chain, a file or a command fails at its first cheat code, which says nothing of the code.
        let is_starved = reason.starts_with("vm.") || reason.starts_with("failed to set up");
        match (self.status.as_str(), self.counterexample) {
            ("Success", _) => TestResult::Held(match (&self.kind["Invariant"]["calls"], &self.kind["Fuzz"]["runs"]) {
                (Value::Null, runs) => format!("for {runs} random inputs"),
                (calls, _) => format!("over {calls} random calls"),
            }),
            ("Failure", _) if is_starved => TestResult::Undecided(reason),
            ("Failure", Some(Counterexample::Single(only))) => TestResult::Failed { reason, calls: vec![call(only)] },
            ("Failure", Some(Counterexample::Sequence(_, calls))) => {
                TestResult::Failed { reason, calls: calls.into_iter().map(call).collect() }
            }
            ("Failure", None) => TestResult::Undecided(reason),
            (status, _) => TestResult::Undecided(format!("its status is {status}")),
        }
    }
}
