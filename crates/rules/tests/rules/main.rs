//! Each rule against its fixtures: `fixtures/RULE.sol`, and any `fixtures/RULE.VARIANT.sol`.

mod fixtures;
mod renaming;
mod reviews;
mod rewriting;
mod robustness;
mod savings;
mod shapes;

use std::fs;
use std::sync::Arc;

use miesc_engine::{Analyzer, Context, Output};
use miesc_findings::{Severity, catalog};
use miesc_project::Project;
use miesc_rules::STATIC;

struct Fixture {
    name: String,
    text: String,
}

impl Fixture {
    fn all() -> Vec<Self> {
        let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap();
        let read = |entry: fs::DirEntry| Self {
            name: entry.file_name().into_string().unwrap(),
            text: fs::read_to_string(entry.path()).unwrap(),
        };
        folder.map(Result::unwrap).filter(|entry| entry.path().is_file()).map(read).collect()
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
        severity: observation.severity.unwrap_or(catalog::get(observation.weakness).unwrap().severity),
        rule: observation.check,
    });
    let mut found: Vec<_> = found.collect();
    found.sort();
    found
}
