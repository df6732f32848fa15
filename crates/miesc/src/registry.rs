//! Every analyzer.

use std::sync::Arc;

use anyhow::Result;
use miesc_adapters::Toolbox;
use miesc_engine::{Analyzer, Registry};
use miesc_toolchain::{CompilerOptions, Compilers, Store};

fn our_own() -> Vec<Arc<dyn Analyzer>> {
    vec![Arc::new(miesc_rules::StaticAnalyzer)]
}

/// The analyzers that need no tool store.
pub(crate) fn built_in() -> Registry {
    Registry::new(our_own())
}

/// `obey_suppressions` is whether external tools heed the comments in the audited code that silence them.
pub(crate) fn all(compiling: CompilerOptions, obey_suppressions: bool) -> Result<Registry> {
    let store = Store::from_env()?;
    let compilers = Arc::new(Compilers::new(store.clone(), compiling));
    let toolbox = Arc::new(Toolbox { store, compilers, obey_suppressions });
    Ok(Registry::new(our_own().into_iter().chain(miesc_adapters::analyzers(&toolbox)).collect()))
}
