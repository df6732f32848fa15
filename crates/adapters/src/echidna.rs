//! Echidna. Written from its source, and never run against the real tool.
//!
//! Its JSON does not say which test failed, so we read its text.

use miesc_harness::{TestResult, Verdict};
use miesc_toolchain::{Output, Package, Process, Published, Registry, Release};
use semver::Version;
use serde_json::json;

use crate::crytic::{self, CALLS, PropertyFuzzer};
use crate::testing::{self, Trial};

const CONFIG: &str = ".echidna.yaml";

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
}

/// `None` unless the campaign came to its closing summary.
pub fn verdicts(text: &str) -> Option<Vec<Verdict>> {
    let text = crate::checks::without_colours(text);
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
