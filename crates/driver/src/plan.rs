//! Chooses the analyzers of a run.

use anyhow::{Context, Result, ensure};
use miesc_engine::{Cache, Plan, Registry, Selection};
use miesc_fuzz::Outputs;
use miesc_harness::Setup;
use miesc_project::whole_file;

use crate::registry;
use crate::settings::{self, Resolved, Settings};

#[derive(Clone, Debug, Default)]
pub enum Depth {
    /// The built-in static analyzers, which need no compiler, network or other program.
    #[default]
    Scan,
    /// Every analyzer that the settings select.
    Audit(Outputs),
}

impl Depth {
    /// An audit that writes no files of the fuzzer's.
    pub const AUDIT: Self = Self::Audit(Outputs { emit_tests: None, coverage: None });
}

pub(crate) fn scan(resolved: &Resolved) -> Result<Plan> {
    let analyzers = with_policies(&registry::built_in(), &resolved.settings)?.instant();
    Ok(Plan { analyzers, offline: true, ..without_analyzers(resolved) })
}

fn with_policies(registry: &Registry, settings: &Settings) -> Result<Registry> {
    let policies = settings.scan.policies.as_deref().map(crate::policies::read).transpose()?;
    Ok(Registry::new(registry.analyzers().iter().cloned().chain(policies).collect()))
}

pub(crate) fn audit(resolved: &Resolved, outputs: &Outputs) -> Result<Plan> {
    let Settings { scan, audit } = &resolved.settings;
    let selection = Selection { layers: audit.layers.clone(), only: audit.only.clone(), skip: audit.skip.clone() };
    let plan = Plan {
        analyzers: with_policies(&all_analyzers(&resolved.settings, outputs.clone())?, &resolved.settings)?
            .select(&selection)?,
        budget: audit.budget,
        seed: audit.seed.unwrap_or_default(),
        offline: scan.offline == Some(true),
        ..without_analyzers(resolved)
    };
    for (flag, path) in [("--emit-tests", &outputs.emit_tests), ("--coverage", &outputs.coverage)] {
        ensure!(
            path.is_none() || names(&plan).contains(&"fuzz"),
            "{flag} needs the analyzer `fuzz`, which is left out; select it too"
        );
    }
    if let Some(Setup::Named { file, .. }) = &audit.setup {
        ensure!(file.is_file(), "there is no file {} for --setup", file.display());
    }
    if let Some(file) = &outputs.coverage {
        whole_file::check(file).with_context(|| format!("cannot write {} for --coverage", file.display()))?;
    }
    if let Some(folder) = &outputs.emit_tests {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {} for --emit-tests", folder.display()))?;
    }
    Ok(plan)
}

pub(crate) fn all_analyzers(settings: &Settings, outputs: Outputs) -> Result<Registry> {
    let fuzzing = miesc_fuzz::Options { search: settings.search_options(), outputs };
    registry::all(settings.compiler_options(), fuzzing, settings.tool_options(), settings.model_options())
}

pub(crate) fn names(plan: &Plan) -> Vec<&'static str> {
    plan.analyzers.iter().map(|selected| selected.analyzer.info().name).collect()
}

pub(crate) fn log(plan: &Plan) {
    let Plan { budget, seed, offline, cache, .. } = plan;
    tracing::info!(analyzers = %names(plan).join(","), ?budget, seed, offline, cache = cache.is_some(), "planned");
}

fn without_analyzers(Resolved { settings, scope_origins, files, .. }: &Resolved) -> Plan {
    let cache = if settings.scan.no_cache == Some(true) { None } else { settings::cache_folder().map(Cache::new) };
    Plan { cache, scope_origins: scope_origins.clone(), settings_files: files.clone(), ..Plan::default() }
}
