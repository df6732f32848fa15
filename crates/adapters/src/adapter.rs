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
    tool: OnceLock<Result<Installed, String>>,
}

impl External {
    pub(crate) fn new(adapter: &'static dyn Adapter, toolbox: Arc<Toolbox>) -> Self {
        Self { adapter, toolbox, tool: OnceLock::new() }
    }

    /// The tool, or why it cannot run.
    fn tool(&self) -> Result<&Installed, &String> {
        let find = || match self.adapter.package().find(&self.toolbox.store) {
            Ok(tool) => tool.ok_or_else(|| "not installed".to_owned()),
            Err(error) => Err(format!("installed, but does not start: {error}")),
        };
        self.tool.get_or_init(find).as_ref()
    }
}

impl Analyzer for External {
    fn info(&self) -> Info {
        self.adapter.info()
    }

    fn availability(&self) -> Availability {
        match self.tool() {
            Ok(tool) => Availability::Ready { version: tool.version.to_string() },
            Err(reason) => Availability::Missing {
                reason: reason.clone(),
                remedy: format!("run `miesc tools install {}`", self.info().name),
            },
        }
    }

    fn cache_key(&self, project: &Project) -> Option<String> {
        let program = &self.tool().ok()?.program;
        let plan = if self.adapter.compiles() { self.toolbox.compilers.plan(project).ok()? } else { Vec::new() };
        Some(format!("{:?}", (program.path(), program.confinement(), self.toolbox.obey_suppressions, plan)))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        let tool = self.tool().map_err(|reason| Error::NotApplicable(reason.clone()))?;
        let mut batches = Batches::new(cx, self.info().name);
        batches.note_confinement(self.info().name, &tool.program);
        match self.adapter.analyze(&tool.program, &self.toolbox, &mut batches) {
            Ok(()) => batches.finish(),
            Err(miesc_toolchain::Error::Stopped) => Err(Error::Stopped),
            Err(error) => Err(Error::Failed(error.to_string())),
        }
    }
}
