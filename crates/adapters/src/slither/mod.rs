//! Slither.
//!
//! We compile, and give Slither the syntax trees in crytic-compile's export format. So it never looks for a framework
//! or runs a compiler, compile errors reach the user with their places, and no time goes on code generation.

mod checks;
mod export;
mod normalise;

use std::fs;

pub use checks::CHECKS;
use miesc_engine::{Context, Cost, Info, Layer, Technique};
use miesc_findings::GapKind;
use miesc_syntax::FileId;
use miesc_toolchain::{Error, Outcome, Package, Program, Registry, Result, Selection, Sources, Unit};
pub use normalise::{Report, gaps};
use semver::Version;
use serde_json::json;

use crate::batch::Batches;
use crate::{Adapter, Toolbox};

/// crytic-compile knows the format by the end of the name.
const EXPORT: &str = "miesc_export.json";
const CONFIG: &str = "slither.config.json";
const REPORT: &str = "report.json";

pub(crate) struct Slither;

impl Adapter for Slither {
    fn info(&self) -> Info {
        Info::external("slither", Layer::Static, Technique::Static, Cost::Seconds, "AGPL-3.0-only")
    }

    fn package(&self) -> Package {
        let registry = Registry::PyPi { project: "slither-analyzer", with: &["crytic-compile==0.4.2"] };
        Package { name: "slither", version: Version::new(0, 11, 6), registry }
    }

    fn compiles(&self) -> bool {
        true
    }

    fn analyze(&self, tool: &Program, toolbox: &Toolbox, batches: &mut Batches) -> Result<()> {
        let cx = batches.cx;
        let sources = Sources::new(cx.project());
        let (stop, notify) = (|| cx.should_stop(), |notice| cx.notify(notice));
        for outcome in
            toolbox.compilers.compile(&sources, Selection { ast: true, per_contract: &[] }, &stop, &notify)?
        {
            match outcome? {
                Outcome::Failed(file, reason) => batches.leave_out(file, reason),
                Outcome::Compiled(unit) => {
                    batches.note(format!("compiled with {}", unit.solc));
                    batches.note_confinement("solc", &unit.solc.program);
                    let run =
                        Run { cx, tool, sources: &sources, unit: &unit, obey_suppressions: toolbox.obey_suppressions };
                    batches.run(&unit.roots, &|roots| run.analyze(roots).map(|()| Vec::new()))?;
                }
            }
        }
        Ok(())
    }
}

struct Run<'a> {
    cx: &'a Context,
    tool: &'a Program,
    sources: &'a Sources<'a>,
    unit: &'a Unit,
    obey_suppressions: bool,
}

impl Run<'_> {
    fn analyze(&self, roots: &[FileId]) -> Result<()> {
        let files = self.cx.project().import_closure(roots.iter().copied());
        let stage = self.sources.stage(&files)?;
        let write = |name, text: &str| fs::write(stage.path().join(name), text).map_err(Error::at(stage.path()));
        write(EXPORT, &export::of(self.unit, self.sources, &files))?;
        write(CONFIG, &json!({ "show_ignored_findings": !self.obey_suppressions }).to_string())?;

        // With `--json -` Slither would swallow its own error messages.
        let process = self.tool.process(stage.path()).env("PYTHONHASHSEED", "0").env("PYTHONUTF8", "1");
        let process =
            process.args([EXPORT, "--config-file", CONFIG, "--json", REPORT, "--fail-none", "--disable-color"]);
        let output = process.run(&|| self.cx.should_stop())?.success()?;
        let Ok(json) = fs::read_to_string(stage.path().join(REPORT)) else { return Err(output.into_crash()) };
        let report = Report::parse(&json).map_err(|source| Error::Unreadable { program: "slither", source })?;

        report.observations(self.sources, roots[0]).into_iter().for_each(|observation| self.cx.report(observation));
        for (loc, detail) in [&output.stdout, &output.stderr].into_iter().flat_map(|log| gaps(log, self.sources)) {
            match loc {
                Some(loc) if roots.contains(&loc.file) => self.cx.gap(GapKind::FunctionNotExamined, loc, detail),
                Some(_) => {}
                None => self.cx.note(detail),
            }
        }
        Ok(())
    }
}
