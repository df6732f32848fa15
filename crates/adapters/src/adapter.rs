//! What all external tools have in common as analyzers.

use std::sync::{Arc, OnceLock};

use miesc_engine::{Analyzer, Availability, Context, Error, Info};
use miesc_project::Project;
use miesc_toolchain::{Installed, Package, Program, Registry, Store};

use crate::session::Session;
use crate::{Mapping, Toolbox};

pub(crate) trait Adapter: Sync {
    fn profile(&self) -> Profile;

    /// Its table, if the tool reports its checks by name.
    fn checks(&self) -> Vec<Mapping> {
        Vec::new()
    }

    /// The row for a check that the tool rated as `severity`. `None` if there is no table.
    fn mapping(&self, check: &str, _severity: &str) -> Option<Mapping> {
        let table = self.checks();
        (!table.is_empty()).then(|| crate::checks::row(&table, check))
    }

    /// All that the result depends on besides the files of the project, the tool and the compilers.
    /// `None` keeps the result out of the cache.
    fn inputs(&self, _project: &Project, _toolbox: &Toolbox) -> Option<String> {
        Some(String::new())
    }

    fn analyze(&self, tool: &Program, session: &Session) -> miesc_toolchain::Result<()>;
}

/// What there is to know of a tool without running it.
#[derive(Clone, Debug)]
pub struct Profile {
    pub info: Info,
    pub package: Package,
    /// Other packages that it runs.
    pub needs: Vec<Package>,
    /// Packages that come and go with it, and without which it does only part of its work.
    pub extras: Vec<Package>,
    /// Whether `--recommended` installs it.
    pub recommended: bool,
    /// Whether the adapter has been run against the real tool, and not only written from its source.
    pub tried: bool,
    /// Whether the result depends on the compilers chosen.
    pub(crate) compiles: bool,
}

impl Profile {
    pub(crate) fn new(info: Info, package: Package) -> Self {
        Self { info, package, needs: Vec::new(), extras: Vec::new(), recommended: false, tried: true, compiles: true }
    }

    pub fn find(&self, store: &Store) -> Result<Installed, Trouble> {
        let mut tool = self.find_package(&self.package, store)?;
        for other in &self.needs {
            tool.program = tool.program.using(&self.find_package(other, store)?.program);
        }
        Ok(tool)
    }

    fn find_package(&self, package: &Package, store: &Store) -> Result<Installed, Trouble> {
        let which = if package.name == self.package.name { String::new() } else { format!("{} is ", package.name) };
        let (is_broken, reason) = match package.find(store) {
            Ok(Some(tool)) => {
                tracing::debug!("{} {} is at {}", package.name, tool.version, tool.program.path().display());
                return Ok(tool);
            }
            Ok(None) => (false, format!("{which}not installed")),
            Err(error) => (true, format!("{which}installed, but does not start: {error}")),
        };
        let install = format!("run `miesc tools install {}`", self.info.name);
        let remedy = match package.registry {
            Registry::Manual { how } => how.to_owned(),
            Registry::Container { .. } => format!("{install}, which needs Docker or Podman"),
            Registry::CondaPyPi { .. } => format!("{install}, which needs micromamba or conda"),
            _ => install,
        };
        tracing::info!("{} cannot run: {reason}", self.info.name);
        Err(Trouble { is_broken, reason, remedy })
    }
}

/// Why a tool cannot run.
#[derive(Debug, thiserror::Error)]
#[error("{reason}; {remedy}")]
pub struct Trouble {
    /// Whether the tool is there, but does not start.
    pub is_broken: bool,
    pub reason: String,
    pub remedy: String,
}

pub(crate) struct External {
    adapter: &'static dyn Adapter,
    profile: Profile,
    toolbox: Arc<Toolbox>,
    tool: OnceLock<Result<Installed, Trouble>>,
}

impl External {
    pub(crate) fn new(adapter: &'static dyn Adapter, toolbox: Arc<Toolbox>) -> Self {
        Self { adapter, profile: adapter.profile(), toolbox, tool: OnceLock::new() }
    }

    fn tool(&self) -> Result<&Installed, &Trouble> {
        self.tool.get_or_init(|| self.profile.find(&self.toolbox.store)).as_ref()
    }
}

impl Analyzer for External {
    fn info(&self) -> Info {
        self.profile.info
    }

    fn availability(&self) -> Availability {
        match self.tool() {
            Ok(tool) => Availability::Ready { version: tool.version.to_string() },
            // It goes on to fail, since a skipped tool would leave the audit looking complete.
            Err(Trouble { is_broken: true, .. }) => Availability::Ready { version: "unknown".to_owned() },
            Err(Trouble { reason, remedy, .. }) => {
                Availability::Missing { reason: reason.clone(), remedy: remedy.clone() }
            }
        }
    }

    fn cache_key(&self, project: &Project) -> Option<String> {
        let (program, toolbox) = (&self.tool().ok()?.program, &self.toolbox);
        let plan = if self.profile.compiles { toolbox.compilers.plan(project).ok()? } else { Vec::new() };
        let inputs = self.adapter.inputs(project, toolbox)?;
        Some(format!("{:?}", (program.path(), program.confinement(), plan, inputs)))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let tool = self.tool().map_err(|trouble| Error::Failed(trouble.to_string()))?;
        let session = Session::new(cx, &self.toolbox, self.profile.info.name);
        session.note_confinement(self.profile.info.name, &tool.program);
        let outcome = self.adapter.analyze(&tool.program, &session);
        session.finish(outcome)
    }
}
