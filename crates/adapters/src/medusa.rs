//! Medusa. Written from its source, and never run against the real tool.

use std::collections::BTreeMap;

use miesc_harness::{TestResult, Verdict};
use miesc_toolchain::{Output, Package, Process, Published, Registry, Release};
use semver::Version;
use serde_json::json;

use crate::crytic::{self, CALLS, PropertyFuzzer};
use crate::testing::{self, Trial};

const CONFIG: &str = ".medusa.json";
/// It exits with this if a test failed.
const FAILED: i32 = 7;

const RELEASE: Release = Release {
    repository: "crytic/medusa",
    tag: "v1.5.1",
    archives: &[("linux", "x86_64", "medusa-linux-x64.tar.gz"), ("macos", "aarch64", "medusa-mac-arm64.tar.gz")],
    hash: Published::Sigstore,
    with: &[crytic::COMPILE],
};

pub(crate) struct Medusa;

impl PropertyFuzzer for Medusa {
    const PREFIX: &str = "property_";

    fn package() -> Package {
        Package::new("medusa", Version::new(1, 5, 1), Registry::Release(RELEASE))
    }

    fn campaign(trial: &Trial) -> Process {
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
        process.args(["fuzz", "--config", CONFIG, "--no-color"])
    }

    fn read(output: &Output) -> Option<Vec<Verdict>> {
        if !matches!(output.status.code(), Some(0 | FAILED)) {
            return None;
        }
        verdicts(&output.stdout)
    }

    fn failures(log: &str) -> Vec<Verdict> {
        let mut verdicts = results(&crate::checks::without_colours(log)).unwrap_or_default();
        verdicts.retain(|verdict| matches!(verdict.result, TestResult::Failed { .. }));
        verdicts
    }
}

/// `None` unless the campaign came to its closing summary. A failure is printed twice, and the later one counts.
pub fn verdicts(text: &str) -> Option<Vec<Verdict>> {
    let text = crate::checks::without_colours(text);
    results(text.rsplit_once("Test summary: ")?.0)
}

fn results(text: &str) -> Option<Vec<Verdict>> {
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
