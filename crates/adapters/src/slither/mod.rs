//! Slither.
//!
//! We compile, and give Slither the syntax trees in crytic-compile's export format. So it never looks for a framework
//! or runs a compiler, compile errors reach the user with their places, and no time goes on code generation.

mod checks;
mod export;
mod normalise;

use std::fs;

pub use checks::CHECKS;
use miesc_engine::{Cost, Info, Layer, Technique, Yield};
use miesc_findings::GapKind;
use miesc_syntax::FileId;
use miesc_toolchain::{Error, Package, Program, Registry, Result, Selection, Unit};
pub use normalise::{Report, gaps};
use semver::Version;
use serde_json::json;

use crate::session::{Refused, Session, since};
use crate::{Adapter, Mapping, Profile};

/// crytic-compile knows the format by the end of the name.
const EXPORT: &str = "miesc_export.json";
const CONFIG: &str = "slither.config.json";
const REPORT: &str = "report.json";

pub(crate) struct Slither;

impl Adapter for Slither {
    fn profile(&self) -> Profile {
        let info = Info::external("slither", Layer::Static, Technique::Static, Cost::Seconds, "AGPL-3.0-only");
        let registry =
            Registry::PyPi { project: "slither-analyzer", with: &[crate::crytic::COMPILE], python: ">=3.10" };
        let package = Package::new("slither", Version::new(0, 11, 6), registry);
        Profile { recommended: true, ..Profile::new(info.yielding(Yield::High), package) }
    }

    fn checks(&self) -> Vec<Mapping> {
        CHECKS.iter().map(|(row, _)| *row).collect()
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let analyze = |unit: Unit| session.in_batches(&unit.roots, &|roots| analyze(tool, session, &unit, roots));
        session.each_unit(&since(1, 0), |_| true, Selection { ast: true, per_contract: &[] }, analyze)
    }
}

fn analyze(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId]) -> Result<Refused> {
    let Session { cx, sources, .. } = session;
    let files = cx.project().import_closure(roots.iter().copied());
    let stage = sources.stage(&files)?;
    let config = json!({ "show_ignored_findings": true });
    let process = tool.process(stage.path()).env("PYTHONHASHSEED", "0").env("PYTHONUTF8", "1");
    let process = process.file(EXPORT, export::of(unit, sources, &files)).file(CONFIG, config.to_string());
    // With `--json -` Slither would swallow its own error messages.
    let process = process.args([EXPORT, "--config-file", CONFIG, "--json", REPORT, "--fail-none", "--disable-color"]);
    let output = session.run(process)?.success()?;
    let Ok(json) = fs::read_to_string(stage.path().join(REPORT)) else { return Err(output.into_crash()) };
    let report = Report::parse(&json).map_err(|source| Error::Unreadable { program: "slither", source })?;

    report.observations(sources, roots[0]).into_iter().for_each(|observation| session.report(observation));
    for (loc, detail) in [&output.stdout, &output.stderr].into_iter().flat_map(|log| gaps(log, sources)) {
        match loc {
            Some(loc) if roots.contains(&loc.file) => cx.gap(GapKind::FunctionNotExamined, loc, detail),
            Some(_) => {}
            None => cx.note(detail),
        }
    }
    Ok(Refused::new())
}
