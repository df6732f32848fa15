//! Python environments. Bytecode is compiled at once, because the store is read-only to a confined tool.

use std::path::{Path, PathBuf};

use crate::program::find_on_path;
use crate::{Error, Process, Result, Stop};

pub(super) fn interpreter(environment: &Path) -> PathBuf {
    environment.join("bin/python")
}

/// `versions` is a requirement such as `>=3.10`. Without uv, the Python on `PATH` has to do.
pub(super) fn install(versions: &str, requirements: &[&str], dir: &Path, stop: Stop) -> Result<()> {
    let create = match find_on_path("uv") {
        Some(uv) => Process::trusted(&uv, dir).args(["venv", "--no-project", "--python", versions]),
        None => {
            let python = find_on_path("python3").ok_or(Error::Missing("Python 3.11, or uv,"))?;
            Process::trusted(&python, dir).args(["-m", "venv"])
        }
    };
    create.arg(dir).run(stop)?.success()?;
    fill(requirements, dir, stop)
}

pub(super) fn install_on_conda(version: &str, requirements: &[&str], dir: &Path, stop: Stop) -> Result<()> {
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
    create.arg(dir).args([&format!("python={version}"), "pip"]).run(stop)?.success()?;
    fill(requirements, dir, stop)
}

fn fill(requirements: &[&str], dir: &Path, stop: Stop) -> Result<()> {
    let install = match find_on_path("uv") {
        Some(uv) => {
            Process::trusted(&uv, dir).args(["pip", "install", "--compile-bytecode", "--python"]).arg(interpreter(dir))
        }
        None => Process::trusted(&interpreter(dir), dir).args([
            "-m",
            "pip",
            "install",
            "--no-input",
            "--disable-pip-version-check",
        ]),
    };
    install.args(requirements).run(stop)?.success().map(drop)
}
