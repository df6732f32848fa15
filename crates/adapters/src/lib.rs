//! External tools as analyzers, and `mutation`, which drives one of them.
//!
//! An adapter runs its tool on a staged copy with our own settings, and normalises what it prints. Normalising is
//! pure, and goes by a table that has a row for every check of the pinned version.

mod adapter;
pub mod aderyn;
pub mod certora;
mod checks;
mod crytic;
pub mod echidna;
mod focus;
mod forge;
pub mod forge_lint;
pub mod foundry;
pub mod halmos;
pub mod import;
mod legacy;
pub mod manticore;
pub mod medusa;
mod mutation;
pub mod mythril;
pub mod oyente;
mod precision;
mod refute;
mod scribble;
pub mod securify2;
pub mod semgrep;
mod session;
mod shim;
pub mod slither;
pub mod smtchecker;
pub mod solhint;
mod suite;
mod targets;
mod testing;
mod toolbox;
pub mod vertigo;
pub mod wake;

use std::sync::Arc;

use adapter::{Adapter, External};
pub use adapter::{Profile, Trouble};
pub use checks::Mapping;
use miesc_engine::Analyzer;
pub use miesc_harness::{TestResult, Verdict};
pub use mutation::Mutation;
pub use toolbox::{Options, Toolbox};

const ADAPTERS: &[&dyn Adapter] = &[
    &slither::Slither,
    &solhint::Solhint,
    &semgrep::Semgrep,
    &forge_lint::ForgeLint,
    &securify2::Securify2,
    &foundry::Foundry,
    &crytic::Crytic(echidna::Echidna),
    &crytic::Crytic(medusa::Medusa),
    &vertigo::Vertigo,
    &mythril::Mythril,
    &manticore::Manticore,
    &oyente::Oyente,
    &scribble::Scribble,
    &halmos::Halmos,
    &certora::Certora,
    &aderyn::Aderyn,
    &wake::Wake,
];

pub fn analyzers(toolbox: &Arc<Toolbox>) -> impl Iterator<Item = Arc<dyn Analyzer>> {
    let programs = ADAPTERS.iter().map(|&adapter| Arc::new(External::new(adapter, Arc::clone(toolbox))) as _);
    let mutation: Arc<dyn Analyzer> = Arc::new(Mutation(Arc::clone(toolbox)));
    [mutation].into_iter().chain(programs).chain([Arc::new(smtchecker::SmtChecker(Arc::clone(toolbox))) as _])
}

/// The tools that `miesc tools install` knows.
pub fn profiles() -> impl Iterator<Item = Profile> {
    ADAPTERS.iter().map(|adapter| adapter.profile())
}

/// Every check that a tool reports by name, with the name of the tool, whether or not it is installed.
pub fn checks() -> impl Iterator<Item = (&'static str, Mapping)> {
    ADAPTERS.iter().flat_map(|adapter| {
        let tool = adapter.profile().info.name;
        adapter.checks().into_iter().map(move |row| (tool, row))
    })
}
