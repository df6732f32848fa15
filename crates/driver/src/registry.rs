//! Every analyzer.

use std::sync::Arc;

use anyhow::Result;
use miesc_adapters::{Mutation, Toolbox};
use miesc_engine::{Analyzer, Registry};
use miesc_findings::Check;
use miesc_findings::suppress::Term;
use miesc_toolchain::{CompilerOptions, Compilers, Store};

/// These checks fire on every plain `token.transfer(…)`, so whoever silences one has also judged its ignored result.
const UNSAFE_TOKEN_CALLS: [(&str, &str); 2] = [("aderyn", "unsafe-erc20-operation"), ("wake", "unsafe-erc20-call")];

fn our_own() -> Vec<Arc<dyn Analyzer>> {
    miesc_rules::ANALYZERS.iter().map(|&analyzer| Arc::new(analyzer) as _).collect()
}

/// The analyzers that need no tool store.
pub(crate) fn built_in() -> Registry {
    Registry::new(our_own())
}

pub(crate) fn all(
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
pub(crate) fn terms() -> Vec<Term> {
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
    let others = miesc_adapters::checks().map(|(analyzer, row)| Term {
        analyzer,
        check: row.check,
        weakness: row.weakness,
        at_most: row.severity,
    });
    let also_meant = UNSAFE_TOKEN_CALLS.map(|(analyzer, check)| Term {
        analyzer,
        check,
        weakness: "unchecked-token-result",
        at_most: None,
    });
    ours.chain(others).chain(also_meant).collect()
}
