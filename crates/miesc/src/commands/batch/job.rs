//! What a batch does to each target.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use miesc_batch::worker::{self, Task};
use miesc_engine::{Cost, Plan, Progress, Silent};
use miesc_findings::Severity;
use miesc_project::{LoadOptions, Project};
use miesc_toolchain::CompilerChoice;

use crate::commands::analyze;
use crate::interrupt;
use crate::settings::{self, FailOn, Resolved, ScanSettings, Settings};

/// Time for the analyzers to stop at the end of `--budget`, and to hand over what they found.
const WIND_DOWN: Duration = Duration::from_mins(1);

pub(super) struct Job {
    resolved: Resolved,
    plan: Plan,
    options: LoadOptions,
}

impl Job {
    pub(super) fn new(resolved: Resolved) -> Result<Self> {
        let Settings { scan, audit } = &resolved.settings;
        if let Some((kept, failing)) = scan.min_severity.zip(FailOn::least(scan.fail_on)) {
            ensure!(kept <= failing, "--min-severity would drop findings that --fail-on counts; raise --fail-on");
        }
        let mut plan = analyze::audit_plan(&resolved, None)?;
        if audit.layers.is_empty() && audit.only.is_empty() {
            plan.analyzers.clear();
        }
        for built_in in analyze::scan_plan(&resolved).analyzers {
            let name = built_in.analyzer.info().name;
            let is_chosen = plan.analyzers.iter().any(|chosen| chosen.analyzer.info().name == name);
            if !is_chosen && !audit.skip.iter().any(|skipped| skipped == name) {
                plan.analyzers.push(built_in);
            }
        }
        // A batch keeps only findings, of which that one has none.
        plan.analyzers.retain(|selected| selected.named || selected.analyzer.info().name != "threat-model");
        ensure!(!plan.analyzers.is_empty(), "--skip leaves no analyzer to run; add one with --only");
        plan.analyzers.sort_by_key(|selected| selected.analyzer.info().layer);

        let mut options = LoadOptions { scope_file: None, ..analyze::load_options(Vec::new(), scan) };
        // Each target is loaded from its own folder.
        settings::anchor_remaps(&mut options.remaps, &env::current_dir()?);
        // A bad glob or remapping is wrong usage now, and not a failure of every target later.
        options.check()?;
        Ok(Self { resolved, plan, options })
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.resolved.settings
    }

    fn is_deep(&self) -> bool {
        self.plan.analyzers.iter().any(|selected| selected.analyzer.info().cost != Cost::Instant)
    }

    pub(super) fn usual_timeout(&self) -> Duration {
        let unbudgeted = if self.is_deep() { Duration::from_hours(2) } else { Duration::from_mins(2) };
        self.plan.budget.map_or(unbudgeted, |budget| budget + WIND_DOWN)
    }

    /// The budget is not here, so that `--retry` can give more time to what ran out of it.
    pub(super) fn describe(&self) -> miesc_batch::Settings {
        let Settings { scan, audit } = self.settings();
        let mut names: Vec<_> = self.plan.analyzers.iter().map(|selected| selected.analyzer.info().name).collect();
        names.sort_unstable();
        let compiler = |choice: &CompilerChoice| match choice {
            CompilerChoice::Version(version) => version.to_string(),
            CompilerChoice::Path(path) => path.display().to_string(),
        };
        let list = |values: &[String]| (!values.is_empty()).then(|| values.join(" "));
        let settings = [
            ("miesc", Some(env!("CARGO_PKG_VERSION").to_owned())),
            ("analyzers", Some(names.join(","))),
            ("seed", Some(self.plan.seed.to_string())),
            ("min-severity", scan.min_severity.map(|severity| severity.name().to_owned())),
            ("include", list(&scan.include)),
            ("exclude", list(&scan.exclude)),
            ("remap", list(&scan.remap)),
            ("allow-remote", list(&audit.allow_remote)),
            ("fuzz-runs", audit.fuzz_runs.map(|runs| runs.to_string())),
            ("solc", audit.solc.as_ref().map(compiler)),
            ("via-ir", audit.via_ir.map(|via_ir| via_ir.to_string())),
            ("model", audit.model.choice.model.clone()),
            ("semgrep-rules", (!audit.semgrep_rules.is_empty()).then(|| format!("{:?}", audit.semgrep_rules))),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// A target is a stranger's code, so its settings, triage file and suppressing comments have no say.
    pub(super) fn serve(&self) -> Result<()> {
        let scan = &self.settings().scan;
        analyze::start_threads(&ScanSettings { jobs: Some(1), ..scan.clone() })?;
        // A scheduler signals every process of a job. Only the supervisor is to act on that.
        interrupt::watch()?;
        let silent: Arc<dyn Progress> = Arc::new(Silent);
        let analyse = |project: &Arc<Project>| {
            let mut report = miesc_engine::run(project, &self.plan, &silent);
            report.retain_from(scan.min_severity.unwrap_or(Severity::Informational));
            report
        };
        worker::serve(&Task { options: self.options.clone(), reads_beyond_sources: self.is_deep(), analyse: &analyse })
    }
}
