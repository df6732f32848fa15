//! The calls a second of `fuzz`, beside those of `forge test`'s invariant runner. `docs/fuzzing.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench fuzz [-- PATH_TO_MIESC]`

#[path = "../tools.rs"]
mod tools;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use serde_json::Value;
use tools::{FORGE, Result, SOLC};

const ROUNDS: usize = 5;
const CALLS_PER_CORE: usize = 200_000;
const DEPTH: usize = 500;
const LEAST_RATIO: f64 = 3.0;

fn main() -> Result<ExitCode> {
    let miesc = tools::miesc()?;
    let mut cores = vec![1, std::thread::available_parallelism()?.get()];
    cores.dedup();
    println!("| Cores | `forge test`, calls a second | `fuzz`, calls a second | Ratio | At least | Met |");
    println!("|--:|--:|--:|--:|--:|---|");
    let mut is_met = true;
    for cores in cores {
        let scratch = tempfile::tempdir()?;
        let project = scratch.path().join("project");
        lay_out(&project, cores)?;
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            theirs.push(forge_rate(&project, cores)?);
            ours.push(our_rate(&miesc, &project, cores)?);
        }
        let (theirs, ours) = (median(theirs), median(ours));
        let verdict = if ours / theirs >= LEAST_RATIO { "yes" } else { "no" };
        println!("| {cores} | {theirs:.0} | {ours:.0} | {:.1} | {LEAST_RATIO} | {verdict} |", ours / theirs);
        is_met &= ours / theirs >= LEAST_RATIO;
    }
    println!("\n{FORGE}, solc {SOLC}.");
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// forge runs each invariant test on one core, so it gets a test for each.
fn lay_out(project: &Path, cores: usize) -> Result<()> {
    let config = format!("[profile.default]\n[invariant]\ndepth = {DEPTH}\nruns = {}\n", CALLS_PER_CORE / DEPTH);
    let test = |core| {
        format!(
            "contract Test{core} {{ Ledger ledger; function setUp() public {{ ledger = new Ledger(); }} \
             function invariant_holds() public view {{ require(ledger.property_covered()); }} }}\n"
        )
    };
    let tests = format!(
        "pragma solidity ^0.8.19;\nimport \"../src/Ledger.sol\";\n{}",
        (0..cores).map(test).collect::<String>()
    );
    for (name, text) in
        [("foundry.toml", &config[..]), ("src/Ledger.sol", include_str!("Ledger.sol")), ("test/Ledger.t.sol", &tests)]
    {
        fs::create_dir_all(project.join(name).parent().ok_or("a file has no folder")?)?;
        fs::write(project.join(name), text)?;
    }
    Ok(())
}

/// By forge's own count and clock, which leave compiling out.
fn forge_rate(project: &Path, cores: usize) -> Result<f64> {
    let suites = json_of(tools::forge("test", project)?.args(["--json", "--threads", &cores.to_string()]))?;
    let (mut calls, mut longest) = (0.0, Duration::ZERO);
    for suite in suites.as_object().ok_or("forge ran no tests")?.values() {
        let test = &suite["test_results"]["invariant_holds()"];
        calls += test["kind"]["Invariant"]["calls"].as_f64().ok_or("forge counted no calls")?;
        longest = longest.max(humantime::parse_duration(suite["duration"].as_str().ok_or("forge gave no time")?)?);
    }
    Ok(calls / longest.as_secs_f64())
}

/// By the analyzer's note, whose time runs from the end of compiling to the end of the search.
fn our_rate(miesc: &Path, project: &Path, cores: usize) -> Result<f64> {
    let mut audit = Command::new(miesc);
    audit.args([
        "audit",
        "--only",
        "fuzz",
        "--format",
        "json",
        "--solc",
        &SOLC.to_string(),
        "--jobs",
        &cores.to_string(),
    ]);
    audit
        .args(["--no-cache", "--fuzz-runs", &(cores * CALLS_PER_CORE).to_string()])
        .env("MIESC_HOME", tools::downloads());
    let report = json_of(audit.current_dir(project))?;
    let words: Vec<_> = report["analyzers"][0]["notes"][0].as_str().unwrap_or_default().split(' ').collect();
    let before = |unit| words.windows(2).find(|pair| pair[1] == unit).ok_or("the note gives no calls or no time");
    Ok(before("calls")?[0].parse::<f64>()? / before("s")?[0].parse::<f64>()?)
}

/// Both programs succeed only if the invariant held throughout.
fn json_of(command: &mut Command) -> Result<Value> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn median(mut rates: Vec<f64>) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}
