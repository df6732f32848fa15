//! The analyzer that proves findings by running them.
//!
//! `miesc-harness` compiles, deploys and searches. This crate reports what that finds, and how far it went.

mod coverage;
mod lcov;

use std::path::PathBuf;
use std::sync::Arc;

use miesc_engine::{Analyzer, Context, Cost, Error, Info, Layer, Technique};
use miesc_findings::Check;
pub use miesc_harness::CHECKS;
use miesc_harness::{Search, SearchOptions};
use miesc_project::whole_file;
use miesc_toolchain::Compilers;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub search: SearchOptions,
    pub outputs: Outputs,
}

/// The files that the user asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outputs {
    /// An existing folder in which to write each proof as a Foundry test.
    pub emit_tests: Option<PathBuf>,
    /// A file in which to write the lines reached, as LCOV.
    pub coverage: Option<PathBuf>,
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
        if self.options.outputs != Outputs::default() {
            return None;
        }
        Some(format!("{:?} {}", self.compilers.plan(project).ok()?, self.options.search.cache_key(project)?))
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        miesc_harness::with_search(&self.compilers, cx, &self.options.search, |search| self.report(search, cx))
    }
}

impl Fuzzer {
    pub fn new(compilers: Arc<Compilers>, options: Options) -> Self {
        Self { compilers, options }
    }

    fn report(&self, search: &Search, cx: &Context) -> Result<(), Error> {
        for discovery in &search.discoveries {
            cx.report(discovery.observation_with_test());
        }
        let execution = coverage::record(cx, search);
        let lcov = self.options.outputs.coverage.as_ref().map(|path| (path, lcov::render(&execution.files)));
        cx.report_execution(execution);
        if let Some((path, text)) = lcov {
            let failure =
                |error| format!("cannot write {}: {error}; name another file with --coverage", path.display());
            whole_file::replace(path, &text).map_err(|error| Error::Failed(failure(error)))?;
        }
        if let Some(folder) = &self.options.outputs.emit_tests {
            let count = miesc_harness::emit_tests(folder, &search.discoveries).map_err(Error::Failed)?;
            let plural = if count == 1 { "" } else { "s" };
            cx.note(format!("wrote {count} Foundry test{plural} to {}", folder.display()));
        }
        Ok(())
    }
}
