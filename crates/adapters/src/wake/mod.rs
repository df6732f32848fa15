//! Wake's detectors, and the project's Wake tests.

mod normalise;
mod pytest;

use std::fs;
use std::path::Path;

use miesc_engine::{Cost, Info, Layer, Technique};
use miesc_project::Project;
use miesc_syntax::FileId;
use miesc_toolchain::{Habits, Package, Process, Program, Registry, Result, Unit};
pub use normalise::{CHECKS, observations};
use semver::Version;
use serde_json::json;
use toml::toml;

use crate::session::{NO_OUTPUT, Refused, Session, Versions};
use crate::{Adapter, Mapping, Profile, Toolbox, shim};

const VERSIONS: Versions = Version::new(0, 6, 2)..=Version::new(0, 8, 34);
const REPORT: &str = ".wake/detections.json";
/// It exits with this if it detected something.
const FOUND: i32 = 3;

pub(crate) struct Wake;

impl Adapter for Wake {
    fn profile(&self) -> Profile {
        let info = Info::external("wake", Layer::Property, Technique::Static, Cost::Seconds, "ISC");
        // Its testing framework imports `pkg_resources`.
        let registry = Registry::PyPi { project: "eth-wake", with: &["setuptools<80"], python: ">=3.10" };
        let habits =
            Habits { env: &[("PYTHONHASHSEED", "0"), ("PYTHONUTF8", "1"), ("COLUMNS", "400")], ..Habits::default() };
        let package = Package { habits, ..Package::new("wake", Version::new(4, 22, 2), registry) };
        Profile { recommended: true, extras: vec![pytest::anvil()], ..Profile::new(info, package) }
    }

    fn inputs(&self, project: &Project, _: &Toolbox) -> Option<String> {
        pytest::suites(project).is_empty().then(String::new)
    }

    fn checks(&self) -> Vec<Mapping> {
        CHECKS.to_vec()
    }

    fn mapping(&self, check: &str, impact: &str) -> Option<Mapping> {
        Some(normalise::mapping(check, impact))
    }

    fn analyze(&self, tool: &Program, session: &Session) -> Result<()> {
        let analyze = |unit: Unit| session.in_batches(&unit.roots, &|roots| detect(tool, session, &unit, roots));
        session.each_unit(&VERSIONS, |_| true, NO_OUTPUT, analyze)?;
        pytest::run(tool, session)
    }
}

fn detect(tool: &Program, session: &Session, unit: &Unit, roots: &[FileId]) -> Result<Refused> {
    let stage = session.sources.stage(&session.project().import_closure(roots.iter().copied()))?;
    // By itself `detect` starts a compiler for each file and its imports, which takes many times as long.
    let compile = |optimise| {
        session.run(process(tool, unit, optimise, stage.path())?.args(["compile", "--no-incremental"]))?.success()
    };
    // It also generates code, which can run out of stack where our own run did not.
    let optimise = match compile(unit.settings.optimizer) {
        Err(error) if error.is_malfunction() && !unit.settings.optimizer => compile(true).map(|_| true)?,
        outcome => outcome.map(|_| unit.settings.optimizer)?,
    };
    let output =
        session.run(process(tool, unit, optimise, stage.path())?.args(["detect", "--export", "json", "all"]))?;
    let json =
        fs::read_to_string(stage.path().join(REPORT)).ok().filter(|_| matches!(output.status.code(), Some(0 | FOUND)));
    // It only warns of files that it would not compile, and then finds nothing in them.
    let skipped_some = [&output.stdout, &output.stderr].iter().any(|log| log.contains("Unable to compile"));
    let Some(json) = json.filter(|_| !skipped_some) else { return Err(output.into_crash()) };
    let found = observations(&json, &session.sources)?;
    found.into_iter().filter(|it| roots.contains(&it.loc.file)).for_each(|observation| session.report(observation));
    Ok(Refused::new())
}

/// It takes a compiler only from its own store. With a target version it does not ask the network for the list of compilers.
fn process(tool: &Program, unit: &Unit, optimise: bool, dir: &Path) -> Result<Process> {
    let version = unit.solc.version.to_string();
    let build = json!({
        "path": "solc", "version": version, "build": "", "longVersion": version, "urls": [],
        "sha256": shim::SHA256, "keccak256": shim::KECCAK256,
    });
    let list = json!({ "builds": [build], "releases": { &version: "solc" }, "latestRelease": version });

    let unused: Vec<_> = normalise::NOT_RUN.to_vec();
    let mut solc = toml! { target_version = version  exclude_paths = []  include_paths = [] };
    solc.extend(toml! { optimizer.enabled = optimise });
    solc.extend(unit.settings.via_ir.then(|| ("via_IR".to_owned(), true.into())));
    solc.extend(unit.settings.evm_version.clone().map(|name| ("evm_version".to_owned(), name.into())));
    let config = toml! { compiler.solc = solc  detectors.exclude = unused  detectors.ignore_paths = []  detectors.exclude_paths = [] };
    let process = shim::process(tool, &unit.solc, dir, ".data/wake/compilers/solc/solc")?;
    let process = process.env("XDG_DATA_HOME", dir.join(".data")).env("XDG_CONFIG_HOME", dir.join(".config"));
    Ok(process.file("wake.toml", config.to_string()).file(".data/wake/compilers/solc.json", list.to_string()))
}
