//! Medusa. Written from its source, and never run against the real tool.

use std::collections::BTreeMap;
use std::time::Duration;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_harness::{TestResult, Verdict};
use miesc_project::Project;
use miesc_syntax::ast::Function;
use miesc_toolchain::{Package, Program, Published, Registry, Release, Result};
use semver::Version;
use serde_json::json;

use crate::session::Session;
use crate::testing::{self, Tester, Trial};
use crate::{Adapter, Profile, Toolbox, crytic, suite};

const PREFIX: &str = "property_";
const CONFIG: &str = ".medusa.json";
const CALLS: u64 = 50_000;
/// It exits with this if a test failed.
const FAILED: i32 = 7;

const RELEASE: Release = Release {
    repository: "crytic/medusa",
    tag: "v1.5.1",
    archives: &[
        ("linux", "x86_64", "medusa-linux-x64.tar.gz"),
        ("macos", "x86_64", "medusa-mac-x64.tar.gz"),
        ("macos", "aarch64", "medusa-mac-arm64.tar.gz"),
    ],
    hash: Published::Sigstore,
    with: &[crytic::COMPILE],
};

pub(crate) struct Medusa;

impl Adapter for Medusa {
    fn profile(&self) -> Profile {
        let info = Info::external("medusa", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes, "AGPL-3.0-only");
        let package = Package::new("medusa", Version::new(1, 5, 1), Registry::Release(RELEASE));
        Profile { recommended: true, tried: false, ..Profile::new(info, package) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        testing::analyze::<Self>(tool, session)
    }
}

impl Tester for Medusa {
    const ALLOWANCE: Duration = Duration::from_mins(2);

    fn is_test(name: &str, function: &Function) -> bool {
        name.starts_with(PREFIX) && function.params.is_empty() && suite::is_public(function)
    }

    fn entry(target: &str) -> String {
        format!("{target}Harness")
    }

    fn run(trial: &Trial) -> Result<Option<Vec<Verdict>>> {
        // What is left out here keeps its default.
        let config = json!({
            "fuzzing": {
                "workers": 1, "testLimit": CALLS, "timeout": trial.seconds(), "targetContracts": [trial.contract],
                "testing": {
                    "stopOnFailedTest": false,
                    "assertionTesting": { "enabled": false },
                    "optimizationTesting": { "enabled": false },
                },
                "chainConfig": { "cheatCodes": { "cheatCodesEnabled": true, "enableFFI": false } },
            },
            "compilation": {
                "platform": "crytic-compile",
                "platformConfig": { "target": trial.file, "args": crytic::arguments(trial) },
            },
            "slither": { "useSlither": false },
        });
        let process = trial.process().file(CONFIG, config.to_string());
        let Some(output) = trial.run(process.args(["fuzz", "--config", CONFIG, "--no-color"]))? else {
            return Ok(None);
        };
        let verdicts = verdicts(&output.stdout).filter(|_| matches!(output.status.code(), Some(0 | FAILED)));
        verdicts.map(Some).ok_or_else(|| output.into_crash())
    }
}

/// `None` unless the campaign came to its closing summary. A failure is printed twice, and the later one counts.
pub fn verdicts(text: &str) -> Option<Vec<Verdict>> {
    let text = crate::checks::without_colours(text);
    let (text, _) = text.rsplit_once("Test summary: ")?;
    let mut results: BTreeMap<&str, TestResult> = BTreeMap::new();
    let mut current = "";
    for line in text.lines() {
        if let Some((status, test)) = line.split_once("] Property Test: ") {
            current = test.split_once('.')?.1;
            let result = match status.rsplit('[').next()? {
                "PASSED" => TestResult::Held(format!("over at most {CALLS} random calls")),
                "FAILED" => TestResult::Failed { reason: "it does not hold".to_owned(), calls: Vec::new() },
                other => TestResult::Undecided(format!("its status is {other}")),
            };
            results.insert(current, result);
        } else if let Some((number, call)) = line.split_once(") ")
            && number.parse::<u32>().is_ok()
            && let Some(TestResult::Failed { calls, .. }) = results.get_mut(current)
        {
            // The arguments follow the whole signature, as in `Bank.pay(uint256)(5) (block=2, ...)`.
            let name = call.split('(').next()?;
            calls.extend(call.split_once(")(").and_then(|(_, args)| testing::parse_call(&format!("{name}({args}"))));
        }
    }
    Some(results.into_iter().map(|(test, result)| Verdict::new(test, result)).collect())
}
