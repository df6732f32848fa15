//! What a batch does to each target.

use std::collections::BTreeMap;
use std::env;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use miesc_engine::{Cost, Plan, Progress, Silent};
use miesc_findings::{Report, Severity};
use miesc_project::{LoadOptions, Project};
use miesc_toolchain::CompilerChoice;

use crate::plan;
use crate::settings::{self, FailOn, Resolved, Settings, Source};

/// Time for the analyzers to stop at the end of `--budget`, and to hand over what they found.
const WIND_DOWN: Duration = Duration::from_mins(1);

pub struct BatchPlan {
    resolved: Resolved,
    plan: Plan,
    /// All but the paths.
    pub options: LoadOptions,
}

impl BatchPlan {
    pub fn new(given: Source) -> Result<Self> {
        let resolved = given.resolve(None)?;
        let Settings { scan, audit } = &resolved.settings;
        ensure!(scan.policies.is_none(), "policies are written for one project, so a batch takes none");
        if let Some((kept, failing)) = scan.min_severity.zip(FailOn::least(scan.fail_on)) {
            ensure!(kept <= failing, "--min-severity would drop findings that --fail-on counts; raise --fail-on");
        }
        let mut plan = plan::audit(&resolved, &miesc_fuzz::Outputs::default())?;
        if audit.layers.is_empty() && audit.only.is_empty() {
            plan.analyzers.clear();
        }
        for built_in in plan::scan(&resolved)?.analyzers {
            let name = built_in.analyzer.info().name;
            let is_chosen = plan::names(&plan).contains(&name);
            if !is_chosen && !audit.skip.iter().any(|skipped| skipped == name) {
                plan.analyzers.push(built_in);
            }
        }
        // A batch keeps only findings, of which that one has none.
        plan.analyzers.retain(|selected| selected.named || selected.analyzer.info().name != "threat-model");
        ensure!(!plan.analyzers.is_empty(), "--skip leaves no analyzer to run; add one with --only");
        plan.analyzers.sort_by_key(|selected| selected.analyzer.info().layer);

        plan::log(&plan);

        let mut options = LoadOptions { scope_file: None, ..scan.load_options(Vec::new()) };
        // Each target is loaded from its own folder.
        settings::anchor_remaps(&mut options.remaps, &env::current_dir()?);
        // A bad glob or remapping is wrong usage now, and not a failure of every target later.
        options.check()?;
        crate::cache::CacheFolder::from_env()?;
        Ok(Self { resolved, plan, options })
    }

    pub fn settings(&self) -> &Settings {
        &self.resolved.settings
    }

    /// Whether an analyzer goes beyond a scan, and so may use more of a folder than its sources, such as its tests.
    pub fn is_deep(&self) -> bool {
        self.plan.analyzers.iter().any(|selected| selected.analyzer.info().cost != Cost::Instant)
    }

    pub fn usual_timeout(&self) -> Duration {
        let unbudgeted = if self.is_deep() { Duration::from_hours(2) } else { Duration::from_mins(2) };
        self.plan.budget.map_or(unbudgeted, |budget| budget + WIND_DOWN)
    }

    /// All that an analysis depends on besides its target, by name.
    /// The budget is not here, so that `--retry` can give more time to what ran out of it.
    pub fn describe(&self) -> BTreeMap<String, String> {
        let Settings { scan, audit } = self.settings();
        let mut names = plan::names(&self.plan);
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
            ("setup", audit.setup.as_ref().map(|setup| format!("{setup:?}"))),
            ("attacker", audit.attacker.clone()),
            ("solc", audit.solc.as_ref().map(compiler)),
            ("via-ir", audit.via_ir.map(|via_ir| via_ir.to_string())),
            ("model", audit.model.choice.model.clone()),
            ("semgrep-rules", (!audit.semgrep_rules.is_empty()).then(|| format!("{:?}", audit.semgrep_rules))),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// A target is a stranger's code, so its settings, triage file and suppressing comments have no say.
    pub fn analyse(&self, target: &Arc<Project>) -> Report {
        let silent: Arc<dyn Progress> = Arc::new(Silent);
        let mut report = miesc_engine::run(target, &self.plan, &silent);
        crate::cache::keep_within_limit(&self.plan);
        report.retain_from(self.settings().scan.min_severity.unwrap_or(Severity::Informational));
        report
    }
}
