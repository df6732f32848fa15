//! External tools as analyzers.
//!
//! An adapter runs its tool on a staged copy with our own settings, and normalises what it prints. Normalising is
//! pure, and goes by a table that has a row for every check of the pinned version.

mod adapter;
mod batch;
mod checks;
mod focus;
pub mod slither;
pub mod solhint;

use std::sync::Arc;

use adapter::{Adapter, External};
pub use adapter::{Toolbox, Trouble, find};
pub use checks::Mapping;
use miesc_engine::Analyzer;
use miesc_toolchain::Package;

const ADAPTERS: &[&dyn Adapter] = &[&slither::Slither, &solhint::Solhint];

pub fn analyzers(toolbox: &Arc<Toolbox>) -> impl Iterator<Item = Arc<dyn Analyzer>> {
    ADAPTERS.iter().map(|&adapter| Arc::new(External::new(adapter, Arc::clone(toolbox))) as _)
}

/// The tools that `miesc tools install` knows, each under the name of its analyzer.
pub fn packages() -> impl Iterator<Item = Package> {
    ADAPTERS.iter().map(|adapter| adapter.package())
}
