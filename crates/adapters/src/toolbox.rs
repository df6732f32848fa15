//! What the adapters of one run share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use miesc_engine::Context;
use miesc_harness::{Target, Tools, Verdict};
use miesc_project::Project;
use miesc_toolchain::{Compilers, Result, Store};

use crate::refute::Refutations;

/// It serves one project.
pub struct Toolbox {
    pub(crate) store: Store,
    pub(crate) compilers: Arc<Compilers>,
    pub(crate) options: Options,
    refutations: OnceLock<Refutations>,
    suite: OnceLock<Option<Project>>,
}

/// What the user asked of external tools.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Files and folders of Semgrep rules, to run beside ours.
    pub semgrep_rules: Vec<PathBuf>,
    /// The services to which source may be sent.
    pub allow_remote: Vec<String>,
    /// The user's remappings, which the project's tests need too.
    pub remaps: Vec<String>,
}

impl Toolbox {
    pub fn new(store: Store, compilers: Arc<Compilers>, options: Options) -> Self {
        Self { store, compilers, options, refutations: OnceLock::new(), suite: OnceLock::new() }
    }

    /// The project's own tests in Solidity, if it has any.
    pub(crate) fn suite(&self, project: &Project) -> Option<&Project> {
        self.suite.get_or_init(|| crate::suite::load(project, &self.options.remaps)).as_ref()
    }

    /// `None` if `cx` says to stop first. No tool waits for another's attempt, whose deadline may be later.
    pub(crate) fn refutations(&self, cx: &Context) -> Option<&Refutations> {
        if let Some(known) = self.refutations.get() {
            return Some(known);
        }
        let found = Refutations::of(cx.model(), || cx.should_stop())?;
        Some(self.refutations.get_or_init(|| found))
    }
}

impl Tools for Toolbox {
    fn compilers(&self) -> &Compilers {
        &self.compilers
    }

    fn run_symbolically(&self, cx: &Context, target: &Target, harness: &str) -> Result<Vec<Verdict>> {
        crate::halmos::check(self, cx, target, harness)
    }
}
