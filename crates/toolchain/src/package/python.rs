//! Python environments, made and filled by uv. Older releases of pip cannot resolve some tools' dependencies.

use std::path::{Path, PathBuf};

use semver::Version;

use crate::program::find_on_path;
use crate::{Error, Process, Result, Stop, Store};

const UV: Version = Version::new(0, 13, 15);

pub(super) fn interpreter(environment: &Path) -> PathBuf {
    environment.join("bin/python")
}

/// The uv on `PATH`, or else one that pip puts into the store.
fn uv(store: &Store, stop: Stop) -> Result<PathBuf> {
    if let Some(uv) = find_on_path("uv") {
        return Ok(uv);
    }
    let dir = store.get_or_install("uv", &UV, stop, |dir| {
        let python = find_on_path("python3").ok_or(Error::Missing("Python 3, or uv,"))?;
        Process::trusted(&python, dir).args(["-m", "venv"]).arg(dir).run(stop)?.success()?;
        let pip = Process::trusted(&interpreter(dir), dir).args(["-m", "pip", "install", "--no-input"]);
        pip.arg(format!("uv=={UV}")).run(stop)?.success().map(drop)
    })?;
    Ok(dir.join("bin/uv"))
}

/// `versions` is a requirement such as `>=3.10`.
pub(super) fn install(store: &Store, versions: &str, requirements: &[&str], dir: &Path, stop: Stop) -> Result<()> {
    let create = Process::trusted(&uv(store, stop)?, dir).args(["venv", "--no-project", "--python", versions]);
    create.arg(dir).run(stop)?.success()?;
    fill(store, requirements, dir, stop)
}

pub(super) fn install_on_conda(
    store: &Store,
    version: &str,
    requirements: &[&str],
    dir: &Path,
    stop: Stop,
) -> Result<()> {
    let manager = ["micromamba", "mamba", "conda"].into_iter().find_map(find_on_path);
    let manager = manager.ok_or(Error::Missing("micromamba, mamba or conda"))?;
    // It refuses a folder that exists, even an empty one.
    std::fs::remove_dir(dir).map_err(Error::at(dir))?;
    let create = Process::trusted(&manager, dir.parent().unwrap_or(dir)).args([
        "create",
        "--yes",
        "--quiet",
        "--override-channels",
        "--channel",
        "conda-forge",
        "--prefix",
    ]);
    create.arg(dir).arg(format!("python={version}")).run(stop)?.success()?;
    fill(store, requirements, dir, stop)
}

/// Bytecode is compiled at once, because the store is read-only to a confined tool.
fn fill(store: &Store, requirements: &[&str], dir: &Path, stop: Stop) -> Result<()> {
    let install = Process::trusted(&uv(store, stop)?, dir).args(["pip", "install", "--compile-bytecode", "--python"]);
    install.arg(interpreter(dir)).args(requirements).run(stop)?.success().map(drop)
}
