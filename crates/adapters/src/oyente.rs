//! Oyente. Written from its source, and never run against the real tool.

use std::collections::BTreeMap;
use std::fs;

use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_findings::{GapKind, Observation};
use miesc_project::File;
use miesc_syntax::{Loc, Span};
use miesc_toolchain::{Error, Habits, Package, Program, Registry, Result, VersionQuery};
use semver::Version;
use serde::Deserialize;
use serde_json::Value;

use crate::checks::{self, maps};
use crate::session::Session;
use crate::{Adapter, Mapping, Profile, focus, legacy};

/// Its package on PyPI does not build, and the image of its Dockerfile lacks a module that it imports.
const HOW_TO_GET: &str =
    "put `oyente` on PATH yourself, from github.com/enzymefinance/oyente, with solc 0.4.19 and the `evm` of geth 1.7.3";
/// The newest that it supports.
const COMPILER: Version = Version::new(0, 4, 19);
const SOURCE: &str = "Source.sol";
const SECONDS_EACH: &str = "60";
const CONFIDENCE: f32 = 0.3;

/// Every check of the pinned commit.
pub const CHECKS: &[Mapping] = &[
    maps("assertion_failure", "assert-violation"),
    maps("callstack", "unchecked-call"),
    maps("integer_overflow", "integer-overflow").at_most(Low),
    maps("integer_underflow", "integer-overflow").at_most(Low),
    maps("money_concurrency", "order-dependence").at_most(Informational),
    maps("parity_multisig_bug_2", "unprotected-selfdestruct"),
    maps("reentrancy", "reentrancy").at_most(Medium),
    maps("time_dependency", "time-dependence"),
];

pub(crate) struct Oyente;

impl Adapter for Oyente {
    fn profile(&self) -> Profile {
        let info = Info::external("oyente", Layer::Symbolic, Technique::Symbolic, Cost::Minutes, "GPL-3.0-only");
        let registry = Registry::Manual { how: HOW_TO_GET };
        let habits = Habits { version: VersionQuery::Assumed(0, 2, 7), ..Habits::default() };
        let package = Package { habits, ..Package::new("oyente", Version::new(0, 2, 7), registry) };
        Profile { tried: false, compiles: false, ..Profile::new(info.yielding(Yield::Low).on_request(), package) }
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        legacy::each_file(session, &COMPILER, |file| search(tool, session, file))
    }
}

fn search(tool: &Program, session: &Session, file: &File) -> Result<()> {
    let dir = miesc_toolchain::scratch_dir()?;
    let process = tool.process(dir.path()).file(SOURCE, file.source.as_str());
    let process = process.arg("--source").arg(dir.path().join(SOURCE));
    // Its exit code is 1 both for a result and for a crash. Only its files, one for each contract, tell them apart.
    let output = session.run(process.args(["--json", "--assertion", "--global-timeout", SECONDS_EACH]))?;
    let paths = fs::read_dir(dir.path()).map_err(Error::at(dir.path()))?.flatten().map(|entry| entry.path());
    let reports: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect();
    if reports.is_empty() || output.stderr.contains("Traceback (") {
        return Err(output.into_crash());
    }
    for path in reports {
        let report = Report::parse(&fs::read_to_string(&path).map_err(Error::at(&path))?)?;
        report.observations(file)?.into_iter().for_each(|observation| session.report(observation));
        let covered = report.evm_code_coverage;
        let reason =
            format!("Oyente reached {covered}% of a contract's code, in one transaction and {SECONDS_EACH} s at most");
        session.cx.gap(GapKind::BoundedSearch, Loc::new(file.id, Span::default()), reason);
    }
    Ok(())
}

/// What `oyente --json` writes for one contract.
#[derive(Debug, Deserialize)]
pub struct Report {
    evm_code_coverage: String,
    /// Lists of warnings. For `money_concurrency`, a list of such lists.
    vulnerabilities: BTreeMap<String, Vec<Value>>,
}

impl Report {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|source| Error::Unreadable { program: "oyente", source })
    }

    pub fn observations(&self, file: &File) -> Result<Vec<Observation>> {
        let mut observations = Vec::new();
        for (check, entries) in &self.vulnerabilities {
            for warning in entries.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)) {
                let (line, message) = warning.as_str().and_then(place_and_words).ok_or_else(|| {
                    Error::unreadable("oyente", format!("a `{check}` warning does not start with its place"))
                })?;
                let observation =
                    checks::row(CHECKS, check).observe(check, focus::line(file, line), message, "Warning");
                observations.push(observation.with_confidence(CONFIDENCE));
            }
        }
        Ok(observations)
    }
}

/// From `FILE:LINE:COLUMN: Warning: Name.` and the quoted source after it.
fn place_and_words(warning: &str) -> Option<(u32, &str)> {
    let (place, words) = warning.lines().next()?.split_once(": Warning: ")?;
    Some((place.rsplit(':').nth(1)?.parse().ok()?, words))
}
