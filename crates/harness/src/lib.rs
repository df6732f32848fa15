//! The audited contracts as code that runs, for any analyzer.
//!
//! `miesc-evm` deploys, searches and judges, and knows nothing of source. This crate gives it compiled contracts with
//! hints from `sema` and from earlier findings, and turns what comes back into observations and Solidity.
//!
//! - [`with_search`] searches every contract in scope, in a world from the project's own fixtures or else a guessed one.
//!   [`emit_tests`] writes the proofs as Foundry tests.
//! - [`with_targets`] gives each contract as a [`Target`], which has a harness for other tools and replays their calls.
//! - [`Prover`] judges a Foundry test that a person or a model has written.

mod artifacts;
mod assumptions;
mod checks;
mod compile;
mod emitted;
mod encodings;
mod fixtures;
mod generated;
mod hints;
mod names;
mod narrate;
mod needs;
mod observe;
mod properties;
mod prove;
mod search;
mod subject;
mod suspects;
mod target;
mod verdict;

pub use crate::artifacts::SELECTION;
pub use crate::checks::CHECKS;
pub use crate::compile::compile;
pub use crate::emitted::emit_tests;
pub use crate::fixtures::Setup;
pub use crate::fixtures::own_tests::{TestOutcome, run_project_tests};
pub use crate::generated::{Code, Move};
pub use crate::observe::Discovery;
pub use crate::properties::{Checker, Counterexample, Flaw, Property};
pub use crate::prove::{FixtureText, ProveError, Prover, TestFile, TestFiles};
pub use crate::search::{Search, SearchOptions, Searched, with_search};
pub use crate::subject::Subject;
pub use crate::target::{Caller, RawCall, Target, with_staged_targets, with_targets};
pub use crate::verdict::{TestResult, Tools, Verdict};
