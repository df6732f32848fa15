//! What both targets need. libFuzzer aborts on any panic, also on one that the engine would catch.

use std::sync::{Arc, Once};

use miesc_engine::{Plan, Progress, Registry, Silent};
use miesc_findings::Report;
use miesc_project::Project;

/// Runs `work` with the stack that the executable gives it.
pub fn on_analysis_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(miesc_syntax::STACK_BYTES).build_global().unwrap();
    });
    rayon::scope(|_| work())
}

/// Runs every analyzer that needs no compiler. It waits for the analysis thread, so it must be called from another.
pub fn analyse(project: &Arc<Project>) -> Report {
    let registry = Registry::new(miesc_rules::ANALYZERS.iter().map(|&analyzer| Arc::new(analyzer) as _).collect());
    let plan = Plan { analyzers: registry.select(&Default::default()).unwrap(), ..Plan::default() };
    miesc_engine::run(project, &plan, &(Arc::new(Silent) as Arc<dyn Progress>))
}
