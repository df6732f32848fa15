//! Aderyn. Written from its source, and never run against the real tool.

use std::fs;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::Observation;
use miesc_findings::Severity::{Informational, Low, Medium};
use miesc_syntax::FileId;
use miesc_toolchain::{Error, Package, Program, Published, Registry, Release, Result, Sources, Unit};
use semver::Version;
use serde::Deserialize;

use crate::checks::{self, maps};
use crate::session::{NO_OUTPUT, Refused, Session, since};
use crate::{Adapter, Mapping, Profile, forge, shim};

const REPORT: &str = "report.json";
const CONFIDENCE: f32 = 0.4;

const RELEASE: Release = Release {
    repository: "Cyfrin/aderyn",
    tag: "aderyn-v0.6.8",
    archives: &[
        ("linux", "x86_64", "aderyn-x86_64-unknown-linux-gnu.tar.xz"),
        ("linux", "aarch64", "aderyn-aarch64-unknown-linux-gnu.tar.xz"),
        ("macos", "x86_64", "aderyn-x86_64-apple-darwin.tar.xz"),
        ("macos", "aarch64", "aderyn-aarch64-apple-darwin.tar.xz"),
    ],
    hash: Published::Checksum,
    with: &[],
};

/// Every detector of the pinned version. Most see syntax alone, so they rank below the catalog's default.
pub const CHECKS: &[Mapping] = &[
    maps("abi-encode-packed-hash-collision", "hash-collision").at_most(Low),
    maps("arbitrary-transfer-from", "arbitrary-transfer-from").at_most(Medium),
    maps("assert-state-change", "assert-violation"),
    maps("block-timestamp-deadline", "missing-deadline"),
    maps("boolean-equality", "style"),
    maps("builtin-symbol-shadowing", "shadowed-name"),
    maps("centralization-risk", "centralization"),
    maps("constant-function-changes-state", "incorrect-interface"),
    maps("constant-function-contains-assembly", "incorrect-interface").at_most(Informational),
    maps("contract-locks-ether", "locked-ether"),
    maps("costly-loop", "gas"),
    maps("dangerous-unary-operator", "typographical-error"),
    maps("dead-code", "no-effect").at_most(Informational),
    maps("delegate-call-unchecked-address", "untrusted-delegatecall").at_most(Medium),
    maps("delegatecall-in-loop", "msg-value-reuse").at_most(Low),
    maps("delete-nested-mapping", "incomplete-deletion"),
    maps("deprecated-oz-function", "deprecated-feature"),
    maps("division-before-multiplication", "precision-loss").at_most(Low),
    maps("dynamic-array-length-assignment", "arbitrary-storage-write").at_most(Low),
    maps("ecrecover", "signature-malleability").at_most(Low),
    maps("empty-block", "style"),
    maps("empty-require-revert", "style"),
    maps("enumerable-loop-removal", "logic-error").at_most(Low),
    maps("eth-send-unchecked-address", "unprotected-withdrawal").at_most(Low),
    maps("experimental-encoder", "compiler-bug").at_most(Informational),
    maps("function-initializing-state", "style"),
    maps("function-pointer-in-constructor", "compiler-bug").at_most(Low),
    maps("function-selector-collision", "incorrect-interface"),
    maps("inconsistent-type-names", "style"),
    maps("incorrect-caret-operator", "typographical-error").at_most(Low),
    maps("incorrect-erc20-interface", "incorrect-interface"),
    maps("incorrect-erc721-interface", "incorrect-interface"),
    maps("incorrect-shift-order", "incorrect-assembly").at_most(Low),
    maps("incorrect-use-of-modifier", "logic-error").at_most(Low),
    maps("internal-function-used-once", "style"),
    maps("large-numeric-literal", "style"),
    maps("literal-instead-of-constant", "style"),
    maps("local-variable-shadowing", "shadowed-name"),
    maps("missing-inheritance", "style"),
    maps("misused-boolean", "constant-condition"),
    maps("modifier-used-only-once", "style"),
    maps("msg-value-in-loop", "msg-value-reuse").at_most(Medium),
    maps("multiple-constructors", "compiler-bug"),
    maps("multiple-placeholders", "logic-error").at_most(Low),
    maps("nested-struct-in-mapping", "compiler-bug"),
    maps("non-reentrant-not-first", "style"),
    maps("out-of-order-retryable", "order-dependence"),
    maps("pre-declared-local-variable-usage", "style"),
    maps("push-zero-opcode", "style"),
    maps("redundant-statement", "no-effect").at_most(Informational),
    maps("reentrancy-state-change", "reentrancy").at_most(Low),
    maps("require-revert-in-loop", "failed-call-dos").at_most(Informational),
    maps("return-bomb", "gas-griefing"),
    maps("reused-contract-name", "shadowed-name").at_most(Informational),
    maps("rtlo", "direction-override"),
    maps("selfdestruct", "unprotected-selfdestruct").at_most(Low),
    maps("signed-integer-storage-array", "compiler-bug"),
    maps("solmate-safe-transfer-lib", "incompatible-token").at_most(Informational),
    maps("state-change-without-event", "missing-event"),
    maps("state-no-address-check", "missing-zero-check"),
    maps("state-variable-could-be-constant", "gas"),
    maps("state-variable-could-be-immutable", "gas"),
    maps("state-variable-init-order", "uninitialized-state").at_most(Low),
    maps("state-variable-read-external", "gas"),
    maps("state-variable-shadowing", "shadowed-state"),
    maps("storage-array-length-not-cached", "gas"),
    maps("storage-array-memory-edit", "lost-storage-write"),
    maps("strict-equality-contract-balance", "strict-balance"),
    maps("tautological-compare", "constant-condition"),
    maps("tautology-or-contradiction", "constant-condition"),
    maps("todo", "style"),
    maps("tx-origin-used-for-auth", "tx-origin"),
    maps("unchecked-low-level-call", "unchecked-call"),
    maps("unchecked-return", "unused-return"),
    maps("unchecked-send", "unchecked-call"),
    maps("uninitialized-local-variable", "uninitialized-state").at_most(Informational),
    maps("unprotected-initializer", "unprotected-initializer").at_most(Low),
    maps("unsafe-casting", "unsafe-cast").at_most(Low),
    maps("unsafe-erc20-operation", "incompatible-token").at_most(Low),
    maps("unsafe-oz-erc721-mint", "style"),
    maps("unspecific-solidity-pragma", "floating-pragma"),
    maps("unused-error", "no-effect").at_most(Informational),
    maps("unused-import", "style"),
    maps("unused-public-function", "gas"),
    maps("unused-state-variable", "unused-variable"),
    maps("void-constructor", "no-effect"),
    maps("weak-randomness", "weak-randomness").at_most(Medium),
    maps("yul-return", "incorrect-assembly").at_most(Low),
];

pub(crate) struct Aderyn;

impl Adapter for Aderyn {
    fn profile(&self) -> Profile {
        let info = Info::external("aderyn", Layer::Property, Technique::Static, Cost::Seconds, "GPL-3.0-only");
        let package = Package::new("aderyn", Version::new(0, 6, 8), Registry::Release(RELEASE));
        Profile { recommended: true, tried: false, ..Profile::new(info, package) }
    }

    fn checks(&self) -> Vec<Mapping> {
        CHECKS.to_vec()
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let analyze = |unit: Unit| session.in_batches(&unit.roots, &|roots| detect(tool, session, &unit, roots));
        session.each_unit(&since(4, 12), |_| true, NO_OUTPUT, analyze)
    }
}

fn detect(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId]) -> Result<Refused> {
    let sources = &session.sources;
    let stage = sources.stage(&session.project().import_closure(roots.iter().copied()))?;
    // It takes the compiler from svm's folder, whatever `foundry.toml` says.
    let place = format!(".svm/{0}/solc-{0}", unit.solc.version);
    let mut process = shim::process(tool, &unit.solc, stage.path(), &place)?;
    process = process.file(forge::CONFIG, forge::config(&unit.solc, &unit.settings, toml::Table::new()));
    for &file in roots {
        process = process.file(sources.name(file), sources.staged_text(file).replace("aderyn-", "aderyn_"));
    }
    let output = session.run(process.args([".", "--output", REPORT, "--skip-update-check"]))?.success()?;
    let Ok(json) = fs::read_to_string(stage.path().join(REPORT)) else { return Err(output.into_crash()) };
    let report = Report::parse(&json).map_err(|source| Error::Unreadable { program: "aderyn", source })?;
    let found = report.observations(sources)?.into_iter().filter(|it| roots.contains(&it.loc.file));
    found.for_each(|observation| session.report(observation));
    let unread = roots.iter().filter(|&&file| !report.has_read(sources.name(file)));
    Ok(unread.map(|&file| (file, "aderyn passed it over".to_owned())).collect())
}

/// What `aderyn --output FILE.json` writes.
#[derive(Debug, Deserialize)]
pub struct Report {
    files_details: Files,
    high_issues: Issues,
    low_issues: Issues,
}

#[derive(Debug, Deserialize)]
struct Files {
    files_details: Vec<FileDetail>,
}

#[derive(Debug, Deserialize)]
struct FileDetail {
    file_path: String,
}

#[derive(Debug, Deserialize)]
struct Issues {
    issues: Vec<Issue>,
}

#[derive(Debug, Deserialize)]
struct Issue {
    title: String,
    detector_name: String,
    instances: Vec<Instance>,
}

#[derive(Debug, Deserialize)]
struct Instance {
    contract_path: String,
    line_no: u32,
    /// `offset:length`, in bytes.
    src: String,
    hint: Option<String>,
}

impl Report {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn has_read(&self, name: &str) -> bool {
        self.files_details.files_details.iter().any(|file| file.file_path == name)
    }

    pub fn observations(&self, sources: &Sources) -> Result<Vec<Observation>> {
        let mut observations = Vec::new();
        for (severity, Issues { issues }) in [("High", &self.high_issues), ("Low", &self.low_issues)] {
            for (issue, instance) in issues.iter().flat_map(|issue| issue.instances.iter().map(move |it| (issue, it))) {
                let stranger = || Error::unreadable("aderyn", format!("it was not given `{}`", instance.contract_path));
                let file = sources.file_named(&instance.contract_path).ok_or_else(stranger)?;
                let exact = instance.src.split_once(':').and_then(|(start, length)| {
                    let start: i64 = start.parse().ok()?;
                    sources.loc(file, start, start.checked_add(length.parse().ok()?)?)
                });
                let loc = exact.unwrap_or_else(|| crate::focus::line(sources.project().file(file), instance.line_no));
                let message = [Some(&issue.title), instance.hint.as_ref()].into_iter().flatten().cloned();
                let (check, message) = (&issue.detector_name, message.collect::<Vec<_>>().join(": "));
                let observation = checks::row(CHECKS, check).observe(check, loc, &message, severity);
                observations.push(observation.with_confidence(CONFIDENCE));
            }
        }
        Ok(observations)
    }
}
