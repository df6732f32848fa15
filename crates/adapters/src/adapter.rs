//! What all external tools have in common as analyzers.

use std::sync::{Arc, OnceLock};

use miesc_engine::{Analyzer, Availability, Context, Error, Info};
use miesc_project::Project;
use miesc_toolchain::{Compilers, Installed, Package, Program, Store};

use crate::batch::Batches;

/// What the adapters of one run share.
#[derive(Debug)]
pub struct Toolbox {
    pub store: Store,
    pub compilers: Arc<Compilers>,
    /// Whether comments such as `slither-disable-next-line` have their effect.
    pub obey_suppressions: bool,
}

pub(crate) trait Adapter: Sync {
    fn info(&self) -> Info;

    fn package(&self) -> Package;

    /// Whether the result depends on the compilers chosen.
    fn compiles(&self) -> bool;

    /// Hands every file in scope to `batches`, to be run or left out.
    fn analyze(&self, tool: &Program, toolbox: &Toolbox, batches: &mut Batches) -> miesc_toolchain::Result<()>;
}

pub(crate) struct External {
    adapter: &'static dyn Adapter,
    toolbox: Arc<Toolbox>,
    tool: OnceLock<Result<Installed, Trouble>>,
}

impl External {
    pub(crate) fn new(adapter: &'static dyn Adapter, toolbox: Arc<Toolbox>) -> Self {
        Self { adapter, toolbox, tool: OnceLock::new() }
    }

    fn tool(&self) -> Result<&Installed, &Trouble> {
        self.tool.get_or_init(|| find(&self.adapter.package(), &self.toolbox.store)).as_ref()
    }
}

/// Why a tool cannot run.
#[derive(Debug)]
pub struct Trouble {
    /// Whether the tool is there, but does not start.
    pub is_broken: bool,
    pub reason: String,
    pub remedy: String,
}

pub fn find(package: &Package, store: &Store) -> Result<Installed, Trouble> {
    let (is_broken, reason) = match package.find(store) {
        Ok(Some(tool)) => return Ok(tool),
        Ok(None) => (false, "not installed".to_owned()),
        Err(error) => (true, format!("installed, but does not start: {error}")),
    };
    Err(Trouble { is_broken, reason, remedy: format!("run `miesc tools install {}`", package.name) })
}

impl Analyzer for External {
    fn info(&self) -> Info {
        self.adapter.info()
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
        let program = &self.tool().ok()?.program;
        let plan = if self.adapter.compiles() { self.toolbox.compilers.plan(project).ok()? } else { Vec::new() };
        Some(format!("{:?}", (program.path(), program.confinement(), self.toolbox.obey_suppressions, plan)))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let tool =
            self.tool().map_err(|Trouble { reason, remedy, .. }| Error::Failed(format!("{reason}; {remedy}")))?;
        let mut batches = Batches::new(cx, self.info().name);
        batches.note_confinement(self.info().name, &tool.program);
        match self.adapter.analyze(&tool.program, &self.toolbox, &mut batches) {
            Ok(()) => batches.finish(),
            Err(miesc_toolchain::Error::Stopped) => Err(Error::Stopped),
            Err(error) => Err(Error::Failed(error.to_string())),
        }
    }
}
