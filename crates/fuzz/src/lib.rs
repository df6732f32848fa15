//! The analyzer that proves findings by running them.
//!
//! `miesc-harness` compiles, deploys and searches. This crate reports what that finds, and how far it went.

mod coverage;

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;

use miesc_engine::{Analyzer, Context, Cost, Error, Info, Layer, Technique};
use miesc_findings::Check;
pub use miesc_harness::CHECKS;
use miesc_harness::Search;
use miesc_toolchain::Compilers;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Exactly this many calls for each contract.
    pub runs: Option<NonZeroU64>,
    /// An existing folder in which to write each proof as a Foundry test.
    pub emit_tests: Option<PathBuf>,
}

pub struct Fuzzer {
    compilers: Arc<Compilers>,
    options: Options,
}

impl Analyzer for Fuzzer {
    fn info(&self) -> Info {
        Info::built_in("fuzz", Layer::Fuzzing, Technique::Fuzzing, Cost::Minutes)
    }

    fn checks(&self) -> Vec<Check> {
        CHECKS.to_vec()
    }

    fn cache_key(&self, project: &miesc_project::Project) -> Option<String> {
        let plan = self.compilers.plan(project).ok()?;
        self.options.emit_tests.is_none().then(|| format!("{:?}", (plan, self.options.runs)))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        miesc_harness::with_search(&self.compilers, cx, self.options.runs, |search| self.report(search, cx))
    }
}

impl Fuzzer {
    pub fn new(compilers: Arc<Compilers>, options: Options) -> Self {
        Self { compilers, options }
    }

    fn report(&self, search: &Search, cx: &Context) -> Result<(), Error> {
        for discovery in &search.discoveries {
            cx.report(discovery.observation.clone());
        }
        coverage::record(cx, search);
        if let Some(folder) = &self.options.emit_tests {
            let count = miesc_harness::emit_tests(folder, &search.discoveries).map_err(Error::Failed)?;
            let plural = if count == 1 { "" } else { "s" };
            cx.note(format!("wrote {count} Foundry test{plural} to {}", folder.display()));
        }
        Ok(())
    }
}
