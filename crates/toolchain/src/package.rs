//! External tools at pinned versions: finding one, and installing it without root.

use std::path::{Path, PathBuf};

use semver::Version;

use crate::program::{find_on_path, node};
use crate::{Error, Process, Program, Result, Stop, Store};

/// A tool as its registry publishes it.
#[derive(Clone, Debug)]
pub struct Package {
    /// The name of its executable, and of its folder in the store.
    pub name: &'static str,
    pub version: Version,
    pub registry: Registry,
}

#[derive(Clone, Copy, Debug)]
pub enum Registry {
    /// Installed in an environment of its own, along with the further requirements in `with`.
    PyPi { project: &'static str, with: &'static [&'static str] },
    /// Installed without running any install script.
    Npm { package: &'static str },
}

/// A tool that can run.
#[derive(Clone, Debug)]
pub struct Installed {
    pub program: Program,
    pub version: Version,
}

impl Package {
    /// The pinned version from the store, or else any version on `PATH`.
    pub fn find(&self, store: &Store) -> Result<Option<Installed>> {
        if let Some(dir) = store.get(self.name, &self.version) {
            return self.installed_in(&dir).map(Some);
        }
        let adopted = find_on_path(self.name).map(Program::adopt).transpose()?;
        Ok(adopted.map(|(program, version)| Installed { program, version }))
    }

    /// Puts the pinned version into the store, unless it is there already and its interpreter still exists.
    pub fn install(&self, store: &Store, stop: Stop) -> Result<Installed> {
        if store.get(self.name, &self.version).is_some_and(|dir| self.installed_in(&dir).is_err()) {
            store.remove(self.name, stop)?;
        }
        let dir = store.get_or_install(self.name, &self.version, stop, |dir| {
            match self.registry {
                Registry::PyPi { project, with } => {
                    pip_install(&format!("{project}=={}", self.version), with, dir, stop)
                }
                Registry::Npm { package } => npm("install", &format!("{package}@{}", self.version), dir, stop),
            }?;
            // An interpreter that is too old shows only once the tool starts.
            self.installed_in(dir)?.program.version().map(drop)
        })?;
        self.installed_in(&dir)
    }

    fn installed_in(&self, dir: &Path) -> Result<Installed> {
        let program = match self.registry {
            Registry::PyPi { .. } => {
                Program::script(dir.join("bin").join(self.name), &Program::adopt(python_in(dir))?.0)
            }
            Registry::Npm { .. } => Program::script(dir.join("node_modules/.bin").join(self.name), node()?),
        };
        Ok(Installed { program: program.reading(dir), version: self.version.clone() })
    }
}

fn python_in(environment: &Path) -> PathBuf {
    environment.join("bin/python")
}

/// Bytecode is compiled now, because the store is read-only to a confined tool.
fn pip_install(requirement: &str, with: &[&str], dir: &Path, stop: Stop) -> Result<()> {
    let (create, install) = if let Some(uv) = find_on_path("uv") {
        let install = Process::trusted(&uv, dir).args(["pip", "install", "--compile-bytecode", "--python"]);
        (Process::trusted(&uv, dir).args(["venv", "--no-project", "--python", ">=3.10"]), install.arg(python_in(dir)))
    } else {
        let python = find_on_path("python3").ok_or(Error::Missing("Python 3.10 or later, or uv,"))?;
        let install = Process::trusted(&python_in(dir), dir).args(["-m", "pip", "install", "--no-input"]);
        (Process::trusted(&python, dir).args(["-m", "venv"]), install.arg("--disable-pip-version-check"))
    };
    create.arg(dir).run(stop)?.success()?;
    install.arg(requirement).args(with).run(stop)?.success().map(drop)
}

/// Runs `npm install` or `npm pack`, kept to `dir` so that it reads no project's `.npmrc`.
pub(crate) fn npm(verb: &str, spec: &str, dir: &Path, stop: Stop) -> Result<()> {
    let npm = find_on_path("npm").ok_or(Error::Missing("npm, which comes with Node.js,"))?;
    let options = ["--json", "--ignore-scripts", "--no-audit", "--no-update-notifier", "--prefix"];
    let mut output = Process::trusted(&npm, dir).args([verb, spec]).args(options).arg(dir).run(stop)?;
    // Its log ends in general advice, whereas this is the cause.
    let answer: serde_json::Value = serde_json::from_str(&output.stdout).unwrap_or_default();
    if let Some(cause) = answer["error"]["summary"].as_str() {
        output.stderr = cause.to_owned();
    }
    output.success().map(drop)
}
