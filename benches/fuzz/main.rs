//! The calls a second of `fuzz`, beside those of `forge test`'s invariant runner. `docs/measurements.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench fuzz [-- PATH_TO_MIESC]`

#[path = "../tools.rs"]
mod tools;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use semver::Version;
use serde_json::Value;
use tools::{FORGE, Result, SOLC};

const ROUNDS: usize = 5;
const DEPTH: usize = 500;
const MORPHO: &str = "@morpho-org/morpho-blue@1.0.0";

struct Case {
    name: &'static str,
    solc: Version,
    calls_per_core: usize,
    least_ratio: f64,
    /// Writes the sources, and gives the text of the test file.
    lay_out: fn(&Path, usize) -> Result<String>,
    flags: &'static [&'static str],
}

const CASES: [Case; 2] = [
    Case {
        name: "Ledger",
        solc: SOLC,
        calls_per_core: 200_000,
        least_ratio: 4.0,
        lay_out: ledger,
        flags: &["--setup", "none"],
    },
    Case {
        name: "Morpho Blue",
        solc: Version::new(0, 8, 19),
        calls_per_core: 20_000,
        least_ratio: 2.0,
        lay_out: lending,
        flags: &["test/Bench.t.sol", "--setup", "test/Bench.t.sol:Test0"],
    },
];

fn main() -> Result<ExitCode> {
    let miesc = tools::miesc()?;
    let mut cores = vec![1, std::thread::available_parallelism()?.get()];
    cores.dedup();
    println!("| Contract | Cores | `forge test`, calls a second | `fuzz`, calls a second | Ratio | At least | Met |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    let mut is_met = true;
    for case in &CASES {
        for &cores in &cores {
            let (theirs, ours) = rates(case, &miesc, cores)?;
            let (name, ratio, least) = (case.name, ours / theirs, case.least_ratio);
            let verdict = if ratio >= least { "yes" } else { "no" };
            println!("| {name} | {cores} | {theirs:.0} | {ours:.0} | {ratio:.1} | {least} | {verdict} |");
            is_met &= ratio >= least;
        }
    }
    println!("\n{FORGE}, {MORPHO}.");
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// forge's, and then ours.
fn rates(case: &Case, miesc: &Path, cores: usize) -> Result<(f64, f64)> {
    let scratch = tempfile::tempdir()?;
    let project = scratch.path().join("project");
    let runs = case.calls_per_core / DEPTH;
    let config = format!("[profile.default]\n[invariant]\nfail_on_revert = true\ndepth = {DEPTH}\nruns = {runs}\n");
    write(&project.join("foundry.toml"), &config)?;
    write(&project.join("test/Bench.t.sol"), &(case.lay_out)(&project, cores)?)?;
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        theirs.push(forge_rate(case, &project, cores)?);
        ours.push(our_rate(case, miesc, &project, cores)?);
    }
    Ok((median(theirs), median(ours)))
}

/// forge runs each invariant test on one core, so it gets a test for each.
fn tests(cores: usize, definition: &str) -> String {
    (0..cores).map(|core| format!("contract Test{core} {definition}\n")).collect()
}

fn ledger(project: &Path, cores: usize) -> Result<String> {
    write(&project.join("src/Ledger.sol"), include_str!("Ledger.sol"))?;
    let definition = "{ Ledger ledger; function setUp() public { ledger = new Ledger(); } \
                      function invariant_holds() public view { require(ledger.property_covered()); } }";
    Ok(format!("pragma solidity ^0.8.19;\nimport \"../src/Ledger.sol\";\n{}", tests(cores, definition)))
}

fn lending(project: &Path, cores: usize) -> Result<String> {
    let package = tools::npm_install(MORPHO)?.join("@morpho-org/morpho-blue/src");
    for entry in walkdir::WalkDir::new(&package) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let copy = project.join("lib/morpho").join(entry.path().strip_prefix(&package)?);
            write(&copy, &fs::read_to_string(entry.path())?)?;
        }
    }
    write(&project.join("remappings.txt"), "morpho/=lib/morpho/\n")?;
    Ok(include_str!("Lending.t.sol").to_owned() + &tests(cores, "is Lending {}"))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().ok_or("a file has no folder")?)?;
    Ok(fs::write(path, text)?)
}

/// By forge's own count and clock, which leave compiling out.
fn forge_rate(case: &Case, project: &Path, cores: usize) -> Result<f64> {
    let suites = json_of(tools::forge("test", project, &case.solc)?.args(["--json", "--threads", &cores.to_string()]))?;
    let (mut calls, mut longest) = (0.0, Duration::ZERO);
    for suite in suites.as_object().ok_or("forge ran no tests")?.values() {
        let test = &suite["test_results"]["invariant_holds()"];
        calls += test["kind"]["Invariant"]["calls"].as_f64().ok_or("forge counted no calls")?;
        longest = longest.max(humantime::parse_duration(suite["duration"].as_str().ok_or("forge gave no time")?)?);
    }
    Ok(calls / longest.as_secs_f64())
}

/// By the analyzer's note, whose time runs from the end of compiling to the end of the search.
fn our_rate(case: &Case, miesc: &Path, project: &Path, cores: usize) -> Result<f64> {
    let mut audit = Command::new(miesc);
    audit.args(["audit", "--only", "fuzz", "--format", "json", "--no-cache"]).args(case.flags);
    audit.args(["--solc", &case.solc.to_string(), "--jobs", &cores.to_string()]);
    audit.args(["--fuzz-runs", &(cores * case.calls_per_core).to_string()]).env("MIESC_HOME", tools::downloads());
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
