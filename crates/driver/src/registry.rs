//! Every analyzer.

use std::sync::Arc;

use anyhow::Result;
use miesc_adapters::{Mapping, Mutation, Toolbox, slither, solhint};
use miesc_engine::{Analyzer, Registry};
use miesc_findings::Check;
use miesc_findings::suppress::Term;
use miesc_toolchain::{CompilerOptions, Compilers, Store};

use crate::other_tools::OTHER_TOOLS;

fn our_own() -> Vec<Arc<dyn Analyzer>> {
    miesc_rules::ANALYZERS.iter().map(|&analyzer| Arc::new(analyzer) as _).collect()
}

/// The analyzers that need no tool store.
pub fn built_in() -> Registry {
    Registry::new(our_own())
}

pub fn all(
    compiling: CompilerOptions,
    fuzzing: miesc_fuzz::Options,
    tools: miesc_adapters::Options,
    model: miesc_ai::Options,
) -> Result<Registry> {
    let store = Store::from_env()?;
    let compilers = Arc::new(Compilers::new(store.clone(), compiling));
    let fuzzer: Arc<dyn Analyzer> = Arc::new(miesc_fuzz::Fuzzer::new(Arc::clone(&compilers), fuzzing));
    let toolbox = Arc::new(Toolbox::new(store, compilers, tools));
    let assistant = miesc_ai::Assistant::new(model, Arc::clone(&toolbox))?;
    let others = miesc_adapters::analyzers(&toolbox).chain(assistant.analyzers());
    Ok(Registry::new(our_own().into_iter().chain([fuzzer]).chain(others).collect()))
}

/// The checks of the built-in analyzers.
pub fn checks() -> Vec<Check> {
    [&built_in().checks(), miesc_fuzz::CHECKS, Mutation::CHECKS, &miesc_ai::logic_checks(), &[miesc_ai::PROPERTY_CHECK]]
        .concat()
}

/// Every name that a suppressing comment may use, whether or not its tool is installed.
pub fn terms() -> Vec<Term> {
    let checks = our_own()
        .into_iter()
        .map(|it| (it.info().name, it.checks()))
        .chain([("fuzz", miesc_fuzz::CHECKS.to_vec()), ("mutation", Mutation::CHECKS.to_vec())])
        .chain([("ai-logic", miesc_ai::logic_checks().to_vec()), ("ai-properties", vec![miesc_ai::PROPERTY_CHECK])]);
    let ours = checks.flat_map(|(analyzer, checks)| {
        checks.into_iter().map(move |Check { name, weakness, .. }| Term {
            analyzer,
            check: name,
            weakness,
            at_most: None,
        })
    });
    let term =
        |analyzer, row: &Mapping| Term { analyzer, check: row.check, weakness: row.weakness, at_most: row.severity };
    let slither = slither::CHECKS.iter().map(|(row, _)| term("slither", row));
    let solhint = solhint::ENABLED.iter().chain(solhint::DISABLED).map(|row| term("solhint", row));
    let others = OTHER_TOOLS.iter().flat_map(|&(analyzer, rows)| {
        rows.iter().map(move |&(check, weakness)| Term { analyzer, check, weakness, at_most: None })
    });
    ours.chain(slither).chain(solhint).chain(others).collect()
}
