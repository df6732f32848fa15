//! These tests run the real tools and solc, which they install on first use.
#![cfg(unix)]

mod refuting;
mod samples;
mod scanners;
mod searchers;
mod slither;
mod solhint;
mod unfinished;
mod untrusted;

use std::path::Path;
use std::sync::Arc;

use miesc_adapters::{Mapping, Options, Profile, Toolbox};
use miesc_engine::{Context, Error, Output};
use miesc_findings::{Observation, catalog};
use miesc_project::Project;
use miesc_toolchain::{CompilerOptions, Compilers, Installed, Store};

const BANK: &str = include_str!("../../../../examples/VulnerableBank.sol");
const FIXED_BANK: &str = include_str!("../../../../examples/FixedBank.sol");
const SHOP: &str = include_str!("recorded/Shop.sol");

/// A store that outlives the test run.
fn store() -> Store {
    Store::under(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap()
}

fn install(name: &str) -> Installed {
    let profile = profile(name);
    for package in profile.needs.iter().chain([&profile.package]).chain(&profile.extras) {
        package.install(&store(), None, &|| false).unwrap();
    }
    profile.find(&store()).unwrap()
}

fn profile(name: &str) -> Profile {
    miesc_adapters::profiles().find(|profile| profile.info.name == name).unwrap()
}

fn toolbox() -> Toolbox {
    toolbox_with(store(), Options::default())
}

/// Takes tools from `tools`, and compilers from the store that outlives the test run.
fn toolbox_with(tools: Store, options: Options) -> Toolbox {
    Toolbox::new(tools, Arc::new(compilers()), options)
}

fn compilers() -> Compilers {
    Compilers::new(store(), CompilerOptions::default())
}

struct Run {
    project: Arc<Project>,
    result: Result<(), Error>,
    output: Output,
}

impl Run {
    fn of(name: &str, project: Project) -> Self {
        install(name);
        Self::with(toolbox(), name, project)
    }

    fn with(toolbox: Toolbox, name: &str, project: Project) -> Self {
        Self::in_context(toolbox, name, project, |cx| cx)
    }

    fn in_context(toolbox: Toolbox, name: &str, project: Project, change: impl FnOnce(Context) -> Context) -> Self {
        let project = Arc::new(project);
        let cx = change(Context::new(Arc::clone(&project)));
        let analyzer = miesc_adapters::analyzers(&Arc::new(toolbox)).find(|analyzer| analyzer.info().name == name);
        Self { result: analyzer.unwrap().analyze(&cx), output: cx.take_output(), project }
    }

    /// The summary of a run that left nothing out.
    fn complete(&self) -> Vec<String> {
        assert_eq!((&self.result, &self.output.files_not_examined[..]), (&Ok(()), &[][..]));
        summary(&self.project, &self.output.observations)
    }

    fn left_out(&self) -> Vec<String> {
        let line = |(file, reason): &(_, String)| format!("{}: {reason}", self.project.file(*file).path);
        self.output.files_not_examined.iter().map(line).collect()
    }
}

/// A line for each observation, in order of place: `LINE SEVERITY WEAKNESS CHECK: CODE`.
fn summary(project: &Project, observations: &[Observation]) -> Vec<String> {
    let mut observations: Vec<_> = observations.iter().collect();
    observations.sort_by_key(|o| (o.loc, &o.check));
    let line = |o: &Observation| {
        let source = &project.file(o.loc.file).source;
        let severity = o.severity.unwrap_or(catalog::get(o.weakness).unwrap().severity);
        let code = source.slice(o.loc.span).lines().next().unwrap_or_default();
        format!("{} {severity} {} {}: {code}", source.line(o.loc.span.start), o.weakness, o.check)
    };
    observations.into_iter().map(line).collect()
}

fn assert_table_matches<'a>(table: impl Iterator<Item = &'a Mapping>, mut real_checks: Vec<&str>) {
    let mut checks = Vec::new();
    for row in table {
        let entry = catalog::get(row.weakness).unwrap_or_else(|| panic!("{row:?} names no catalog entry"));
        assert!(row.severity.is_none_or(|severity| severity < entry.severity), "{row:?} does not lower the severity");
        checks.push(row.check);
    }
    checks.sort_unstable();
    real_checks.sort_unstable();
    assert_eq!(checks, real_checks);
}
