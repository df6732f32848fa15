//! Echidna. Written from its source, and never run against the real tool.
//!
//! Its JSON does not say which test failed, so we read its text.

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

const PREFIX: &str = "echidna_";
const CONFIG: &str = ".echidna.yaml";
const CALLS: u64 = 50_000;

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

impl Adapter for Echidna {
    fn profile(&self) -> Profile {
        let info = Info::external("echidna", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes, "AGPL-3.0-only");
        let package = Package::new("echidna", Version::new(2, 3, 2), Registry::Release(RELEASE));
        Profile { recommended: true, tried: false, ..Profile::new(info, package) }
    }

    fn inputs(&self, project: &Project, toolbox: &Toolbox) -> Option<String> {
        Some(suite::content(toolbox.suite(project)))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        testing::analyze::<Self>(tool, session)
    }
}

impl Tester for Echidna {
    const ALLOWANCE: Duration = Duration::from_mins(2);

    fn is_test(name: &str, function: &Function) -> bool {
        name.starts_with(PREFIX) && function.params.is_empty() && suite::is_public(function)
    }

    fn entry(target: &str) -> String {
        format!("{target}Harness")
    }

    fn run(trial: &Trial) -> Result<Option<Vec<Verdict>>> {
        // JSON is YAML.
        let config = json!({
            "testMode": "property", "format": "text", "testLimit": CALLS, "timeout": trial.seconds(), "workers": 1,
            "seed": trial.session.cx.seed() as i64, "allowFFI": false, "disableSlither": true,
            "disableOnchainSources": true, "cryticArgs": crytic::arguments(trial),
        });
        let process = trial.process().file(CONFIG, config.to_string());
        let Some(output) = trial.run(process.args([trial.file, "--contract", trial.contract, "--config", CONFIG]))?
        else {
            return Ok(None);
        };
        // It exits with 1 for a failed test and for an error alike.
        verdicts(&output.stdout).map(Some).ok_or_else(|| output.into_crash())
    }
}

/// `None` unless the campaign came to its closing summary.
pub fn verdicts(text: &str) -> Option<Vec<Verdict>> {
    let text = crate::checks::without_colours(text);
    let calls = text.lines().rev().find_map(|line| line.strip_prefix("Total calls: "))?;
    let mut lines = text.lines().peekable();
    let mut verdicts = Vec::new();
    while let Some(line) = lines.next() {
        let Some((name, status)) = line.split_once(": ").filter(|(name, _)| name.starts_with(PREFIX)) else { continue };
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
