//! Echidna. Written from its source, and never run against the real tool.
//!
//! Its JSON does not say which test failed, so we read its text.

use miesc_harness::{TestResult, Verdict};
use miesc_toolchain::{Error, Output, Package, Process, Published, Registry, Release};
use semver::Version;
use serde_json::json;

use crate::crytic::{self, CALLS, PropertyFuzzer};
use crate::testing::{self, Trial};

const CONFIG: &str = ".echidna.yaml";

/// A worker's last words in the log. Echidna goes on to list every property that it had not broken as `passing`.
const WORKER_DIED: [&str; 2] = ["] Crashed:", "] Killed ("];

const RELEASE: Release = Release {
    repository: "crytic/echidna",
    tag: "v2.3.2",
    archives: &[
        ("linux", "x86_64", "echidna-2.3.2-x86_64-linux.tar.gz"),
        ("linux", "aarch64", "echidna-2.3.2-aarch64-linux.tar.gz"),
        ("macos", "x86_64", "echidna-2.3.2-x86_64-macos.tar.gz"),
        ("macos", "aarch64", "echidna-2.3.2-aarch64-macos.tar.gz"),
    ],
    hash: Published::Sigstore,
    with: &[crytic::COMPILE],
};

pub(crate) struct Echidna;

impl PropertyFuzzer for Echidna {
    const PREFIX: &str = "echidna_";

    fn package() -> Package {
        Package::new("echidna", Version::new(2, 3, 2), Registry::Release(RELEASE))
    }

    fn campaign(trial: &Trial) -> Process {
        // JSON is YAML.
        let config = json!({
            "testMode": "property", "format": "text", "testLimit": CALLS, "timeout": trial.seconds(), "workers": 1,
            "seed": trial.session.cx.seed() as i64, "allowFFI": false, "disableSlither": true,
            "disableOnchainSources": true, "cryticArgs": crytic::arguments(trial),
        });
        let process = trial.process().file(CONFIG, config.to_string());
        process.args([trial.file, "--contract", trial.contract, "--config", CONFIG])
    }

    fn read(output: &Output) -> Option<Vec<Verdict>> {
        // It exits with 1 for a failed test and for an error alike.
        verdicts(&output.stdout)
    }

    fn failures(log: &str) -> Vec<Verdict> {
        failures(log)
    }

    fn crash(mut output: Output) -> Error {
        if let Some(words) = last_words_of_worker(&output.stdout) {
            output.stderr = format!("a worker died: {words}");
        }
        output.into_crash()
    }
}

fn last_words_of_worker(log: &str) -> Option<&str> {
    let (_, rest) = WORKER_DIED.into_iter().find_map(|mark| log.split_once(mark))?;
    Some(rest.trim_start().lines().next().unwrap_or_default())
}

/// Each failure as it is logged when it is found, before its calls are shrunk.
pub fn failures(log: &str) -> Vec<Verdict> {
    let log = crate::checks::without_colours(log);
    let mut lines = log.lines().peekable();
    let mut failures = Vec::new();
    while let Some(line) = lines.next() {
        let name = line.split_once("] Test ").and_then(|(_, rest)| rest.trim_end().strip_suffix(" falsified!"));
        let Some(name) = name else { continue };
        let sequence = std::iter::from_fn(|| lines.next_if(|line| !line.is_empty() && !line.starts_with('[')));
        let calls = sequence.filter_map(testing::parse_call).collect();
        failures.push(Verdict::new(name, TestResult::Failed { reason: "it does not hold".to_owned(), calls }));
    }
    failures
}

/// `None` unless the campaign came to its closing summary with its worker alive.
pub fn verdicts(text: &str) -> Option<Vec<Verdict>> {
    let text = crate::checks::without_colours(text);
    if last_words_of_worker(&text).is_some() {
        return None;
    }
    let calls = text.lines().rev().find_map(|line| line.strip_prefix("Total calls: "))?;
    let mut lines = text.lines().peekable();
    let mut verdicts = Vec::new();
    while let Some(line) = lines.next() {
        let Some((name, status)) = line.split_once(": ").filter(|(name, _)| name.starts_with(Echidna::PREFIX)) else {
            continue;
        };
        let details: Vec<_> = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(' '))).collect();
        let result = match status.split_whitespace().next()? {
            "passing" | "passed!" | "verified" => TestResult::Held(format!("over {calls} random calls")),
            "failed" => TestResult::Failed { reason: "it is false before any call".to_owned(), calls: Vec::new() },
            word if word.starts_with("failed!") => {
                let reason = details.iter().find_map(|line| line.trim().strip_prefix("Reason: "));
                let calls =
                    details.iter().filter(|line| line.starts_with("    ")).filter_map(|line| testing::parse_call(line));
                TestResult::Failed { reason: reason.unwrap_or("it does not hold").to_owned(), calls: calls.collect() }
            }
            _ => TestResult::Undecided(crate::checks::one_line(&format!("{status} {}", details.concat()))),
        };
        verdicts.push(Verdict::new(name, result));
    }
    Some(verdicts)
}
