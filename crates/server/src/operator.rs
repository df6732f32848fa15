//! The settings of whoever runs the server, and how far a request can change them.

use std::time::Duration;

use anyhow::Result;
use miesc_driver::settings::{AuditSettings, ScanSettings, Settings, Source};
use miesc_driver::{Depth, Input, Request, Run};
use miesc_engine::{Availability, Info, Selected};
use miesc_findings::AnalyzerEntry;

use crate::request::{AuditOptions, Subject};

const AUDIT: Depth = Depth::AUDIT;

pub struct Operator {
    settings: Source,
    trusts_trees: bool,
    /// No request can lengthen it.
    budget: Option<Duration>,
}

impl Operator {
    /// Starts the threads too, so a process calls it once.
    pub fn start(settings: Source, trusts_trees: bool) -> Result<Self> {
        // A wrong setting should stop the server now, and not fail every audit.
        let trial =
            Run::prepare(Request { depth: AUDIT, ..Request::scan(Input::Upload(String::new()), settings.clone()) })?;
        miesc_driver::start_threads(trial.resolved.settings.scan.jobs)?;
        Ok(Self { settings, trusts_trees, budget: trial.plan.budget })
    }

    /// A scan, unless there are options for an audit. The request's settings come first, and the operator's next.
    pub(crate) fn prepare(&self, subject: Subject, audit: Option<&AuditOptions>) -> Result<Run> {
        let Subject { input, include, exclude, no_project_config } = subject;
        let asked = Settings {
            scan: ScanSettings { include, exclude, ..ScanSettings::default() },
            audit: audit.map(|options| self.audit_settings(options)).unwrap_or_default(),
        };
        let settings = Source::new(asked, |_| "the request".to_owned()).or(self.settings.clone());
        let scan = Request { trusts_tree: self.trusts_trees && !no_project_config, ..Request::scan(input, settings) };
        if audit.is_none() {
            return Run::prepare(scan);
        }
        let run = Run::prepare(Request { depth: AUDIT, ..scan })?;
        // It may wait for long, so what is wrong with it is said now.
        run.options.check()?;
        Ok(run)
    }

    fn audit_settings(&self, options: &AuditOptions) -> AuditSettings {
        let AuditOptions { layers, only, skip, budget_seconds, seed, fuzz_runs } = options.clone();
        let asked = budget_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        let budget = asked.map(|asked| self.budget.map_or(asked, |most| asked.min(most)));
        AuditSettings { layers, only, skip, budget, seed, fuzz_runs, ..AuditSettings::default() }
    }

    /// The analyzers that an audit runs if neither the request nor the project chooses. Asking the tools takes seconds.
    pub(crate) fn planned(&self) -> Result<Vec<Info>> {
        let request = Request { depth: AUDIT, ..Request::scan(Input::Upload(String::new()), self.settings.clone()) };
        let will_run = |selected: &&Selected| {
            (selected.named || !selected.analyzer.info().on_request)
                && matches!(selected.analyzer.availability(), Availability::Ready { .. })
        };
        Ok(Run::prepare(request)?.plan.analyzers.iter().filter(will_run).map(|it| it.analyzer.info()).collect())
    }

    pub(crate) fn analyzers(&self) -> Result<Vec<AnalyzerEntry>> {
        miesc_driver::tools::analyzers(&self.settings.clone().resolve(None)?.settings)
    }
}
