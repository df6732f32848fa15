//! npm's solc-js, presented as a `solc` executable by the script in `js/`.

use std::fs;
use std::path::Path;

use semver::Version;

use crate::package::npm;
use crate::program::{find_on_path, has_node, node, write_executable};
use crate::{Error, Process, Program, Result, Stop, Store};

pub(super) const ENTRY: &str = "solc-js";
/// One recent package's bindings drive every older compiler, so each of those is a single file.
const BINDINGS_ENTRY: &str = "solc-js-bindings";
const BINDINGS_VERSION: Version = Version::new(0, 8, 39);
const SCRIPT: &str = include_str!("../../js/solc.js");
/// Releases whose first package was broken, and was published again as `-fixed`.
const REPUBLISHED: [Version; 3] = [Version::new(0, 8, 7), Version::new(0, 8, 14), Version::new(0, 8, 23)];

pub(super) fn installed(store: &Store) -> Vec<Version> {
    let can_run = store.get(BINDINGS_ENTRY, &BINDINGS_VERSION).is_some() && has_node();
    if can_run { store.versions(ENTRY) } else { Vec::new() }
}

/// Fetches only what the store lacks.
pub(super) fn install(store: &Store, version: &Version, stop: Stop) -> Result<Program> {
    node()?;
    let bindings = store.get_or_install(BINDINGS_ENTRY, &BINDINGS_VERSION, stop, |dir| {
        npm("install", &format!("solc@{BINDINGS_VERSION}"), dir, stop)
    })?;
    let dir = store.get_or_install(ENTRY, version, stop, |dir| {
        unpack_compiler(version, dir, stop)?;
        let program = facade(dir, &bindings)?;
        super::expect_version(&program, version)?;
        // Tools ask for the version again and again, and loading the compiler takes a second.
        let answer = program.process(crate::scratch_dir()?.path()).arg("--version").run(stop)?.success()?;
        fs::write(dir.join("version.txt"), answer.stdout).map_err(Error::at(dir))
    })?;
    facade(&dir, &bindings)
}

fn unpack_compiler(version: &Version, dir: &Path, stop: Stop) -> Result<()> {
    let release = if REPUBLISHED.contains(version) { format!("{version}-fixed") } else { version.to_string() };
    npm("pack", &format!("solc@{release}"), dir, stop)?;
    let archive = dir.join(format!("solc-{release}.tgz"));
    let tar = Process::trusted(&find_on_path("tar").ok_or(Error::Missing("tar"))?, dir);
    tar.arg("-xzf").arg(&archive).args(["--strip-components=1", "package/soljson.js"]).run(stop)?.success()?;
    // Otherwise a `package.json` above the store could make Node read the scripts as ES modules.
    fs::write(dir.join("package.json"), r#"{"type":"commonjs"}"#).map_err(Error::at(dir))?;
    fs::remove_file(&archive).map_err(Error::at(&archive))
}

/// The script belongs to this build of MIESC rather than to the install, so a stale one is replaced.
fn facade(dir: &Path, bindings: &Path) -> Result<Program> {
    let path = dir.join("solc");
    let script =
        SCRIPT.replace("solc/wrapper", &format!("../../{BINDINGS_ENTRY}/{BINDINGS_VERSION}/node_modules/solc/wrapper"));
    if !fs::read(&path).is_ok_and(|present| present == script.as_bytes()) {
        write_executable(&path, script.as_bytes())?;
    }
    Ok(Program::script(path, node()?).reading(dir).reading(bindings))
}
