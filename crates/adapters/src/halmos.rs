//! Halmos, which runs Foundry tests on symbolic inputs.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use miesc_engine::{Context, Cost, Info, Layer, Technique, Yield};
use miesc_harness::{Move, Target, TestResult, Verdict};
use miesc_project::Project;
use miesc_syntax::ast::Function;
use miesc_toolchain::{Error, Package, Program, Registry, Result};
use semver::Version;
use serde::Deserialize;
use serde_json::value::RawValue;
use toml::toml;

use crate::session::Session;
use crate::testing::{self, Tested, Tester, Trial};
use crate::{Adapter, Profile, Toolbox, forge, suite};

const REPORT: &str = ".report.json";
const LOOP_BOUND: &str = "2";

pub(crate) struct Halmos;

impl Adapter for Halmos {
    fn profile(&self) -> Profile {
        let info = Info::external("halmos", Layer::Invariant, Technique::Symbolic, Cost::Minutes, "AGPL-3.0-only");
        let registry = Registry::PyPi { project: "halmos", with: &[], python: ">=3.11" };
        let package = Package::new("halmos", Version::new(0, 3, 3), registry);
        Profile { recommended: true, needs: vec![forge::package()], ..Profile::new(info.yielding(Yield::Low), package) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        testing::analyze::<Self>(tool, session)
    }
}

impl Tester for Halmos {
    const ALLOWANCE: Duration = Duration::from_mins(3);

    fn is_test(name: &str, function: &Function) -> bool {
        name.starts_with("check_") && suite::is_public(function)
    }

    fn entry(target: &str) -> String {
        format!("{target}Test")
    }

    fn run(trial: &Trial) -> Result<Tested> {
        // A `@custom:halmos` comment can name a solver to run or turn on `ffi`. The length stays.
        for entry in walkdir::WalkDir::new(trial.dir).into_iter().flatten().filter(|it| it.file_type().is_file()) {
            let is_source = entry.path().extension().is_some_and(|ending| ending == "sol");
            if let Some(text) = is_source
                .then(|| fs::read_to_string(entry.path()).ok())
                .flatten()
                .filter(|it| it.contains("@custom:halmos"))
            {
                fs::write(entry.path(), text.replace("@custom:halmos", "@custom:unused"))
                    .map_err(Error::at(entry.path()))?;
            }
        }
        // It looks for build products under this name alone.
        let config = forge::config(trial.solc, trial.settings, toml! { out = "out" });
        let process = trial.process().file(forge::CONFIG, config).file(REPORT, "");
        let process = process.args(["--no-status", "--json-output", REPORT, "--contract", trial.contract]);
        let process = process.args(["--function", "check_", "--loop", LOOP_BOUND, "--solver-timeout-assertion", "20s"]);
        let Some(output) = trial.run(process)? else { return Ok(Tested::OutOfTime(Vec::new())) };
        match fs::read_to_string(trial.dir.join(REPORT)) {
            Ok(json) if !json.is_empty() => verdicts(&json).map(Tested::Wholly),
            _ => Err(output.into_crash()),
        }
    }
}

/// Runs a harness for another analyzer. There is no verdict if Halmos is not installed, or its time runs out.
pub(crate) fn check(toolbox: &Toolbox, cx: &Context, target: &Target, harness: &str) -> Result<Vec<Verdict>> {
    let Ok(tool) = Halmos.profile().find(&toolbox.store) else { return Ok(Vec::new()) };
    let session = Session::new(cx, toolbox, "halmos");
    session.note_confinement("halmos", &tool.program);
    match testing::try_harness::<Halmos>(&tool.program, &session, target, harness, session.allowance(Halmos::ALLOWANCE))
    {
        Ok(Tested::Wholly(verdicts)) => Ok(verdicts),
        Ok(Tested::OutOfTime(_)) if cx.should_stop() => Err(Error::Stopped),
        Ok(Tested::OutOfTime(failures)) => {
            session.left_unfinished(target.loc(), format!("Halmos's time for `{}` ran out", target.name()));
            Ok(failures)
        }
        Ok(Tested::Crashed(_, error)) | Err(error) if error.is_malfunction() => {
            Ok(vec![Verdict::new("setUp", TestResult::Undecided(error.to_string()))])
        }
        Ok(Tested::Crashed(_, error)) | Err(error) => Err(error),
    }
}

#[derive(Deserialize)]
struct Report {
    test_results: BTreeMap<String, Vec<Test>>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    exitcode: i32,
    models: Option<Vec<Model>>,
    /// In all, successful and blocked.
    num_paths: Option<(u64, u64, u64)>,
    num_bounded_loops: Option<u64>,
}

#[derive(Deserialize)]
struct Model {
    model: BTreeMap<String, Variable>,
    is_valid: bool,
}

#[derive(Deserialize)]
struct Variable {
    /// As in `p_amount_uint256_1a2b3c4_00`, where the last number counts the variables in order.
    full_name: String,
    variable_name: String,
    /// An integer of up to 256 bits.
    value: Box<RawValue>,
}

/// From what `--json-output` writes.
pub fn verdicts(json: &str) -> Result<Vec<Verdict>> {
    let report: Report =
        serde_json::from_str(json).map_err(|source| Error::Unreadable { program: "halmos", source })?;
    let verdict = |(contract, tests): (String, Vec<Test>)| match tests.is_empty() {
        true => vec![Verdict::new("setUp", TestResult::Undecided(format!("Halmos could not set up {contract}")))],
        false => tests.iter().map(|test| Verdict::new(&test.name, test.result())).collect(),
    };
    Ok(report.test_results.into_iter().flat_map(verdict).collect())
}

impl Test {
    fn result(&self) -> TestResult {
        let undecided = |why: &str| TestResult::Undecided(why.to_owned());
        match (self.exitcode, self.models.iter().flatten().find(|model| model.is_valid)) {
            (0, _) => {
                let (paths, cut) = (self.num_paths.unwrap_or_default().0, self.num_bounded_loops.unwrap_or_default());
                TestResult::Held(format!(
                    "on all {paths} paths, with {cut} loops cut at {LOOP_BOUND} rounds and arrays of at most 2"
                ))
            }
            (1, Some(Model { model, .. })) => {
                let mut variables: Vec<_> = model.values().collect();
                variables.sort_by_key(|variable| variable.full_name.rsplit('_').next());
                let args = variables.iter().map(|it| format!("{} = {}", it.variable_name, it.value.get())).collect();
                let function = self.name.split('(').next().unwrap_or_default().to_owned();
                TestResult::Failed {
                    reason: "there is a counterexample".to_owned(),
                    calls: vec![Move { function, args }],
                }
            }
            (1, None) => undecided("its counterexample rests on arithmetic that the solver only approximated"),
            (2, _) => undecided("the solver's time ran out"),
            (3, _) => undecided("it met something that Halmos does not support"),
            (4, _) => undecided("every path reverts"),
            _ => undecided("Halmos broke on it"),
        }
    }
}
