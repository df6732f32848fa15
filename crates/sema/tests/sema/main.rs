//! Names, lowering, traces and facts, seen through the printers.

mod evaluation;
mod facts;
mod lowering;
mod names;
mod numbers;
mod words;

use miesc_project::Project;
use miesc_sema::{Facts, Model};

const PRAGMA: &str = "pragma solidity ^0.8.20;";

fn project(files: &[(&str, &str)]) -> Project {
    let project = Project::from_sources(files.iter().copied());
    assert!(project.files.iter().all(|file| file.errors.is_empty()));
    project
}

/// Runs a query on the facts of the contract `Main`.
fn with_facts<T>(files: &[(&str, &str)], query: impl FnOnce(&Facts) -> T) -> T {
    let project = project(files);
    let model = Model::build(&project);
    let contract = model.contracts.iter().find(|contract| contract.name() == "Main").unwrap();
    query(&Facts::of(&model, contract.id))
}

/// What `Main.run` writes, in order.
fn writes(files: &[(&str, &str)]) -> Vec<String> {
    with_facts(files, |facts| {
        let show = |term| facts.show_in_full(facts.model, term);
        let writes = facts.writes().filter(|(event, _)| facts.name(event.entry) == "run");
        writes.map(|(_, write)| format!("{} = {}", show(write.place), show(write.value))).collect()
    })
}

fn writes_of(code: &str) -> Vec<String> {
    writes(&[("Main.sol", &format!("{PRAGMA}{code}"))])
}
