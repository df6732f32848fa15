//! Which analyzers can run on this machine, and what it takes to install the others.

use std::sync::Arc;

use anyhow::Result;
use miesc_adapters::{Profile, Toolbox, Trouble};
use miesc_ai::Assistant;
use miesc_engine::{Analyzer, Availability, Cancellation};
use miesc_findings::{AnalyzerEntry, Measurement};
use miesc_render::tools::Machine;
use miesc_toolchain::{CompilerOptions, Compilers, Confinement, Package, Store};

use crate::plan;
use crate::settings::Settings;

/// The external tools that can be installed.
pub fn names() -> impl Iterator<Item = &'static str> {
    miesc_adapters::profiles().map(|profile| profile.info.name)
}

/// Each tool comes after what it needs. A package that two tools need comes twice.
pub fn packages_to_install(names: &[String], recommended: bool) -> impl Iterator<Item = Package> {
    let wanted =
        miesc_adapters::profiles().filter(move |tool| is_among(tool, names) || recommended && tool.recommended);
    wanted.flat_map(|tool| [tool.needs, vec![tool.package], tool.extras].concat())
}

/// What a tool needs stays, since another may need it too.
pub fn packages_to_remove(names: &[String]) -> impl Iterator<Item = Package> {
    let named = miesc_adapters::profiles().filter(|tool| is_among(tool, names));
    named.flat_map(|tool| [vec![tool.package], tool.extras].concat())
}

fn is_among(tool: &Profile, names: &[String]) -> bool {
    names.iter().any(|name| name == tool.info.name)
}

/// Asks every tool for its version, which takes seconds.
pub fn analyzers(settings: &Settings) -> Result<Vec<AnalyzerEntry>> {
    let (store, registry) = (Store::from_env()?, plan::all_analyzers(settings, miesc_fuzz::Outputs::default())?);
    Ok(registry.analyzers().iter().map(|analyzer| entry(&**analyzer, &store)).collect())
}

fn entry(analyzer: &dyn Analyzer, store: &Store) -> AnalyzerEntry {
    let info = analyzer.info();
    let profile = miesc_adapters::profiles().find(|profile| profile.info.name == info.name);
    let (version, reason, remedy) = match profile.as_ref().map(|profile| profile.find(store)) {
        Some(Ok(tool)) => (Some(tool.version.to_string()), None, None),
        Some(Err(Trouble { reason, remedy, .. })) => (None, Some(reason), Some(remedy)),
        None => match analyzer.availability() {
            Availability::Ready { version } => (Some(version), None, None),
            Availability::Missing { reason, remedy } => (None, Some(reason), Some(remedy)),
        },
    };
    AnalyzerEntry {
        name: info.name,
        layer: info.layer.number(),
        technique: info.technique,
        licence: info.licence,
        built_in: info.built_in,
        available: version.is_some(),
        recommended: profile.as_ref().is_some_and(|profile| profile.recommended),
        tried: profile.is_none_or(|profile| profile.tried),
        version,
        reason,
        remedy,
    }
}

pub fn machine() -> Result<Machine> {
    let store = Store::from_env()?;
    let installed = Compilers::new(store.clone(), CompilerOptions::default()).installed();
    Ok(Machine {
        compilers: installed.iter().map(ToString::to_string).collect(),
        why_unconfined: Confinement::available().why_unconfined().map(ToString::to_string),
        store: store.root().to_owned(),
    })
}

/// Measures whether the language model of `settings` tells bugs from their fixes. `tell` gets progress and warnings.
pub fn check_model(
    settings: &Settings,
    cancellation: &Cancellation,
    tell: &(dyn Fn(String) + Sync),
) -> Result<Measurement> {
    let store = Store::from_env()?;
    let compilers = Arc::new(Compilers::new(store.clone(), settings.compiler_options()));
    let assistant =
        Assistant::new(settings.model_options(), Arc::new(Toolbox::new(store, compilers, settings.tool_options())))?;
    // The pool's threads have the stack that walking a syntax tree needs.
    Ok(rayon::scope(|_| miesc_ai::check::measure(&assistant, cancellation, tell))?)
}
