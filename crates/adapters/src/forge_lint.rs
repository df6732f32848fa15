//! `forge lint`.

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_findings::Observation;
use miesc_findings::Severity::{Informational, Low};
use miesc_syntax::FileId;
use miesc_toolchain::{Error, Program, Result, Sources, Unit};
use serde::Deserialize;

use crate::checks::{self, maps};
use crate::session::{NO_OUTPUT, Refused, Session, since};
use crate::{Adapter, Mapping, Profile, forge};

const CONFIDENCE: f32 = 0.5;

/// Every lint of the pinned version. Those of its `info`, `gas` and `code-size` ranks are not run.
pub const CHECKS: &[Mapping] = &[
    maps("asm-keccak256", "gas"),
    maps("block-timestamp", "time-dependence").at_most(Informational),
    maps("custom-errors", "gas"),
    maps("divide-before-multiply", "precision-loss").at_most(Low),
    maps("erc20-unchecked-transfer", "unchecked-token-result"),
    maps("incorrect-erc20-interface", "incorrect-interface"),
    maps("incorrect-erc721-interface", "incorrect-interface"),
    maps("incorrect-shift", "typographical-error").at_most(Informational),
    maps("interface-file-naming", "style"),
    maps("interface-naming", "style"),
    maps("mixed-case-function", "style"),
    maps("mixed-case-variable", "style"),
    maps("multi-contract-file", "style"),
    maps("named-struct-fields", "style"),
    maps("pascal-case-struct", "style"),
    maps("screaming-snake-case-const", "style"),
    maps("screaming-snake-case-immutable", "style"),
    maps("unaliased-plain-import", "style"),
    maps("unchecked-call", "unchecked-call"),
    maps("unsafe-cheatcode", "style"),
    maps("unsafe-typecast", "unsafe-cast").at_most(Informational),
    maps("unused-import", "style"),
    maps("unwrapped-modifier-logic", "gas"),
];

pub(crate) struct ForgeLint;

impl Adapter for ForgeLint {
    fn profile(&self) -> Profile {
        let info = Info::external("forge-lint", Layer::Static, Technique::Static, Cost::Seconds, "MIT OR Apache-2.0");
        Profile { recommended: true, ..Profile::new(info, forge::package()) }
    }

    fn checks(&self) -> Vec<Mapping> {
        CHECKS.to_vec()
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let analyze = |unit: Unit| session.in_batches(&unit.roots, &|roots| lint(tool, session, &unit, roots));
        session.each_unit(&since(8, 0), |_| true, NO_OUTPUT, analyze)
    }
}

fn lint(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId]) -> Result<Refused> {
    let sources = &session.sources;
    let stage = sources.stage(&session.project().import_closure(roots.iter().copied()))?;
    let mut process = tool.clone().using(&unit.solc.program).process(stage.path());
    process = process
        .file(forge::CONFIG, forge::config(&unit.solc, &unit.settings, toml::Table::new()))
        .args(["lint", "--json"]);
    for &file in roots {
        process = process.arg(sources.name(file));
        // No option turns these comments off. The length stays, and with it every position.
        process = process.file(sources.name(file), sources.staged_text(file).replace("forge-lint:", "forge_lint:"));
    }
    let output = session.run(process.args(["--severity", "high", "med", "low"]))?.success()?;
    observations(&output.stderr, sources)?.into_iter().for_each(|observation| session.report(observation));
    Ok(Refused::new())
}

/// A line of its standard error, in the form of rustc's.
#[derive(Deserialize)]
struct Diagnostic {
    message: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Place>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Place {
    file_name: String,
    byte_start: i64,
    byte_end: i64,
}

pub fn observations(log: &str, sources: &Sources) -> Result<Vec<Observation>> {
    let mut observations = Vec::new();
    for line in log.lines().filter(|line| !line.is_empty() && !line.starts_with("Warning:")) {
        let Diagnostic { message, level, code, spans } =
            serde_json::from_str(line).map_err(|source| Error::Unreadable { program: "forge lint", source })?;
        let (Some(Code { code }), Some(place)) = (code, spans.first()) else {
            if level == "error" {
                return Err(Error::unreadable("forge lint", format!("it reports an error: {message}")));
            }
            continue;
        };
        let loc = sources.file_named(&place.file_name).and_then(|it| sources.loc(it, place.byte_start, place.byte_end));
        let loc =
            loc.ok_or_else(|| Error::unreadable("forge lint", format!("no such place in `{}`", place.file_name)))?;
        observations.push(checks::row(CHECKS, &code).observe(&code, loc, &message, &level).with_confidence(CONFIDENCE));
    }
    Ok(observations)
}
