//! How many of the tests that pass under `forge test` pass on our EVM too, and why each other one does not.
//!
//! `forge test --json > results.json` in a Foundry project, and then
//! `cargo bench -p miesc-benches --bench project_tests -- FOLDER results.json`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use miesc_evm::TestEnd;
use miesc_project::{LoadOptions, Project};
use miesc_sema::Model;
use miesc_toolchain::{CompilerOptions, Compilers, Store};
use serde_json::Value;

const LEAST_PERCENT: usize = 95;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).map(PathBuf::from).collect();
    let [folder, results] = &paths[..] else {
        eprintln!("Name a Foundry project, and a file with the output of `forge test --json` there.");
        return Ok(ExitCode::SUCCESS);
    };
    let suites: BTreeMap<String, Value> = serde_json::from_slice(&std::fs::read(results)?)?;
    let project = Project::load(&LoadOptions { working_dir: Some(folder.clone()), ..LoadOptions::default() })?;
    let cache = Some(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("project_tests"));
    let compilers = Compilers::new(Store::from_env()?, CompilerOptions { cache, ..CompilerOptions::default() });
    let mut ours = BTreeMap::new();
    for test in miesc_harness::run_project_tests(&compilers, &Model::build(&project), &|| false) {
        ours.insert((format!("{}:{}", test.file, test.contract), test.signature), test.end);
    }

    let (mut theirs, mut both) = (0, 0);
    for (suite, results) in &suites {
        let tests = results["test_results"].as_object().into_iter().flatten();
        for (signature, _) in tests.filter(|(_, test)| test["status"] == "Success") {
            theirs += 1;
            let end = |signature: &str| ours.get(&(suite.clone(), signature.to_owned()));
            match end(signature).or_else(|| end("setUp()")) {
                Some(TestEnd::Passed) => both += 1,
                Some(TestEnd::Failed(reason)) => println!("{suite} {signature}: {reason}"),
                Some(TestEnd::Skipped) => println!("{suite} {signature}: skips itself"),
                None => println!("{suite} {signature}: was not found"),
            }
        }
    }
    println!("{both} of the {theirs} tests that pass under forge pass here.");
    Ok(if theirs > 0 && 100 * both >= LEAST_PERCENT * theirs { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
