//! Each rule against its fixtures: `fixtures/RULE.sol`, and any `fixtures/RULE.VARIANT.sol`.

mod examples;
mod execution;
mod fixtures;
mod libraries;
mod messages;
#[path = "../../../views/tests/views/npm.rs"]
mod npm;
mod probes;
mod renaming;
mod reviews;
mod rewriting;
mod robustness;
mod savings;
mod scanned;
mod shapes;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use miesc_engine::{Analyzer, Context, Output};
use miesc_findings::{Observation, Severity, catalog};
use miesc_project::Project;
use miesc_rules::STATIC;

struct Fixture {
    name: String,
    text: String,
}

impl Fixture {
    fn all() -> Vec<Self> {
        let read = |path: PathBuf| Self {
            name: path.file_name().unwrap().display().to_string(),
            text: fs::read_to_string(path).unwrap(),
        };
        scanned::fixtures_in("").into_iter().map(read).collect()
    }

    fn rule(&self) -> &str {
        self.name.split('.').next().unwrap()
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    line: u32,
    rule: String,
    severity: Severity,
}

fn severity(found: &Observation) -> Severity {
    found.severity.unwrap_or(catalog::get(found.weakness).unwrap().severity)
}

/// With the stack that the command line gives its threads.
fn on_analysis_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(miesc_syntax::STACK_BYTES).build().unwrap().install(work)
}

fn analyze(text: &str) -> (Arc<Project>, Output) {
    on_analysis_thread(|| {
        let project = Arc::new(Project::from_sources([("Fixture.sol", text)]));
        let cx = Context::new(Arc::clone(&project));
        STATIC.analyze(&cx).unwrap();
        (project, cx.take_output())
    })
}

fn scan(text: &str) -> Vec<Found> {
    let (project, output) = analyze(text);
    assert_eq!(project.files[0].errors.len(), 0, "{:?} in\n{text}", project.files[0].errors);
    assert_eq!(output.files_not_examined, []);
    let found = output.observations.into_iter().map(|observation| Found {
        line: project.files[0].source.line(observation.loc.span.start),
        severity: severity(&observation),
        rule: observation.check,
    });
    let mut found: Vec<_> = found.collect();
    found.sort();
    found
}
