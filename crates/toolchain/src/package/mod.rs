//! External tools at pinned versions: finding one, and installing it without root.

mod container;
mod npm;
mod python;
mod release;

use std::path::Path;

pub(crate) use npm::npm;
pub use release::{Published, RELEASE_SITE, Release};
use semver::Version;

use crate::program::{Habits, find_on_path, node};
use crate::{Error, Program, Result, Stop, Store};

/// A tool as its makers publish it.
#[derive(Clone, Debug)]
pub struct Package {
    /// The name of its folder in the store.
    pub name: &'static str,
    pub executable: &'static str,
    pub version: Version,
    pub registry: Registry,
    pub habits: Habits,
}

#[derive(Clone, Copy, Debug)]
pub enum Registry {
    /// Installed in an environment of its own, along with the further requirements in `with`.
    PyPi {
        project: &'static str,
        with: &'static [&'static str],
        python: &'static str,
    },
    /// As `PyPi`, on a Python so old that it has to come from conda-forge.
    CondaPyPi {
        project: &'static str,
        with: &'static [&'static str],
        python: &'static str,
    },
    /// Installed without running any install script.
    Npm {
        package: &'static str,
    },
    /// A native executable, in the package `PREFIX-OS-ARCH`.
    NpmBinary {
        prefix: &'static str,
    },
    Release(Release),
    /// An image that Docker or Podman builds from a repository at a commit, and whose entry point is the tool.
    Container {
        context: &'static str,
    },
    /// In no registry. `how` tells the user what to do.
    Manual {
        how: &'static str,
    },
}

/// A tool that can run.
#[derive(Clone, Debug)]
pub struct Installed {
    pub program: Program,
    pub version: Version,
}

impl Package {
    pub fn new(name: &'static str, version: Version, registry: Registry) -> Self {
        Self { name, executable: name, version, registry, habits: Habits::default() }
    }

    /// The pinned version from the store, or else any version on `PATH`.
    pub fn find(&self, store: &Store) -> Result<Option<Installed>> {
        if let Some(dir) = store.get(self.name, &self.version) {
            return self.installed_in(&dir).map(Some);
        }
        let Some(path) = find_on_path(self.executable) else { return Ok(None) };
        let (program, version) = Program::new(path).with_habits(self.habits).adopted()?;
        Ok(Some(Installed { program, version }))
    }

    /// Puts the pinned version into the store, unless it is there already and its interpreter still exists.
    /// Release archives come from `release_site`, if there is one.
    pub fn install(&self, store: &Store, release_site: Option<&str>, stop: Stop) -> Result<Installed> {
        if store.get(self.name, &self.version).is_some_and(|dir| self.installed_in(&dir).is_err()) {
            store.remove(self.name, stop)?;
        }
        let dir = store.get_or_install(self.name, &self.version, stop, |dir| {
            self.fetch(store, dir, release_site, stop)?;
            // An interpreter that is too old shows only once the tool starts.
            self.installed_in(dir)?.program.version().map(drop)
        })?;
        self.installed_in(&dir)
    }

    fn fetch(&self, store: &Store, dir: &Path, release_site: Option<&str>, stop: Stop) -> Result<()> {
        let version = &self.version;
        match self.registry {
            Registry::PyPi { project, with, python } => {
                python::install(store, python, &[&[format!("{project}=={version}").as_str()], with].concat(), dir, stop)
            }
            Registry::CondaPyPi { project, with, python } => python::install_on_conda(
                store,
                python,
                &[&[format!("{project}=={version}").as_str()], with].concat(),
                dir,
                stop,
            ),
            Registry::Npm { package } => npm("install", &format!("{package}@{version}"), dir, stop),
            Registry::NpmBinary { prefix } => {
                npm("install", &format!("{}@{version}", npm::for_this_machine(prefix)), dir, stop)
            }
            Registry::Release(release) => release.install(store, self.executable, release_site, dir, stop),
            Registry::Container { context } => {
                release_site.ok_or(Error::DownloadsOff)?;
                container::build(&self.image(), context, dir, stop)
            }
            Registry::Manual { how } => Err(Error::NotInstallable(how)),
        }
    }

    fn installed_in(&self, dir: &Path) -> Result<Installed> {
        let in_bin = dir.join("bin").join(self.executable);
        let under_python =
            || Ok::<_, Error>(Program::script(in_bin.clone(), &Program::adopt(python::interpreter(dir))?.0));
        let program = match self.registry {
            Registry::PyPi { .. } | Registry::CondaPyPi { .. } => under_python()?,
            Registry::Release(Release { with: [_, ..], .. }) => under_python()?,
            Registry::Release(_) | Registry::Manual { .. } => Program::new(in_bin),
            Registry::Npm { .. } => Program::script(dir.join("node_modules/.bin").join(self.executable), node()?),
            Registry::NpmBinary { prefix } => Program::new(
                dir.join("node_modules").join(npm::for_this_machine(prefix)).join("bin").join(self.executable),
            ),
            Registry::Container { .. } => container::program(self.image(), dir)?,
        };
        Ok(Installed { program: program.reading(dir).with_habits(self.habits), version: self.version.clone() })
    }

    fn image(&self) -> String {
        format!("localhost/miesc-{}:{}", self.name, self.version)
    }
}
