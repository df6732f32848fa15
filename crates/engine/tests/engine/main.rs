mod budget;
mod cache;
mod schedule;
mod selection;
mod statuses;

use std::sync::Arc;

use miesc_engine::{
    Analyzer, Availability, Context, Cost, Error, Info, Layer, Needs, Plan, Progress, Registry, Selection, Silent,
    Technique,
};
use miesc_findings::{Observation, Report};
use miesc_project::Project;
use miesc_syntax::{FileId, Loc, Span};

const SOURCE: &str = "contract C { function f() external { msg.sender.call(''); } }";
const CALL: Loc = Loc { file: FileId(0), span: Span { start: 37, end: 56 } };

type Script = dyn Fn(&Context) -> Result<(), Error> + Send + Sync;

/// An analyzer that does what a test tells it to.
struct Scripted {
    info: Info,
    availability: Availability,
    cache_key: Option<String>,
    script: Box<Script>,
}

impl Scripted {
    fn new(name: &'static str, script: impl Fn(&Context) -> Result<(), Error> + Send + Sync + 'static) -> Self {
        Self {
            info: Info::built_in(name, Layer::Static, Technique::Static, Cost::Seconds),
            availability: Availability::Ready { version: "1".into() },
            cache_key: None,
            script: Box::new(script),
        }
    }

    fn in_layer(mut self, layer: Layer) -> Self {
        self.info = Info { layer, ..self.info }.needing(Needs::EarlierFindings);
        self
    }
}

impl Analyzer for Scripted {
    fn info(&self) -> Info {
        self.info
    }

    fn availability(&self) -> Availability {
        self.availability.clone()
    }

    fn cache_key(&self, _: &Project) -> Option<String> {
        self.cache_key.clone()
    }

    fn analyze(&self, cx: &Context) -> Result<(), Error> {
        (self.script)(cx)
    }
}

fn find(cx: &Context) -> Result<(), Error> {
    cx.report(Observation::new("reentrancy", "check", CALL, "found"));
    Ok(())
}

fn registry(analyzers: impl IntoIterator<Item = Scripted>) -> Registry {
    Registry::new(analyzers.into_iter().map(|analyzer| Arc::new(analyzer) as _).collect())
}

fn plan(analyzers: impl IntoIterator<Item = Scripted>) -> Plan {
    Plan { analyzers: registry(analyzers).select(&Selection::default()).unwrap(), ..Plan::default() }
}

fn run(source: &str, plan: &Plan) -> Report {
    let progress: Arc<dyn Progress> = Arc::new(Silent);
    miesc_engine::run(&Arc::new(Project::from_sources([("C.sol", source)])), plan, &progress)
}
