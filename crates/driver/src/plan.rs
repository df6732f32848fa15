//! Chooses the analyzers of a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_engine::{Cache, Plan, Registry, Selection};

use crate::registry;
use crate::settings::{self, Resolved, Settings};

#[derive(Clone, Debug, Default)]
pub enum Depth {
    /// The built-in static analyzers, which need no compiler, network or other program.
    #[default]
    Scan,
    /// Every analyzer that the settings select.
    Audit {
        /// The folder in which each proof is written as a Foundry test.
        emit_tests: Option<PathBuf>,
    },
}

pub(crate) fn scan(resolved: &Resolved) -> Plan {
    Plan { analyzers: registry::built_in().instant(), offline: true, ..without_analyzers(resolved) }
}

pub(crate) fn audit(resolved: &Resolved, emit_tests: Option<&Path>) -> Result<Plan> {
    let Settings { scan, audit } = &resolved.settings;
    let selection = Selection { layers: audit.layers.clone(), only: audit.only.clone(), skip: audit.skip.clone() };
    let plan = Plan {
        analyzers: all_analyzers(&resolved.settings, emit_tests)?.select(&selection)?,
        budget: audit.budget,
        seed: audit.seed.unwrap_or_default(),
        offline: scan.offline == Some(true),
        ..without_analyzers(resolved)
    };
    if let Some(folder) = emit_tests {
        ensure!(
            names(&plan).contains(&"fuzz"),
            "--emit-tests needs the analyzer `fuzz`, which is left out; select it too"
        );
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {} for --emit-tests", folder.display()))?;
    }
    Ok(plan)
}

pub(crate) fn all_analyzers(settings: &Settings, emit_tests: Option<&Path>) -> Result<Registry> {
    let fuzzing = miesc_fuzz::Options { runs: settings.audit.fuzz_runs, emit_tests: emit_tests.map(Path::to_owned) };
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
