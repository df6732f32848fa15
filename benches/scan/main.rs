//! `miesc scan` beside `forge lint` on OpenZeppelin Contracts. `docs/measurements.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench scan [-- PATH_TO_MIESC]`

mod measure;
#[path = "../rename.rs"]
mod rename;
mod setup;
#[path = "../tools.rs"]
mod tools;

use std::path::Path;
use std::process::{Command, ExitCode};

use measure::{Summary, measure_in_turn};
use setup::{Corpus, OPENZEPPELIN};
use tools::{FORGE, Result};

const ROUNDS: usize = 21;
const COPIES: usize = 10;

fn main() -> Result<ExitCode> {
    let miesc = tools::miesc()?;
    let scratch = tempfile::tempdir()?;
    let [published, single, tenfold] = ["published", "single", "tenfold"].map(|name| scratch.path().join(name));

    let corpus = Corpus::fetch()?;
    corpus.write(&published)?;
    corpus.write_distinct_copies(&single, 1)?;
    corpus.write_distinct_copies(&tenfold, COPIES)?;
    let mut forge_lint = tools::forge("lint", &published, &tools::SOLC)?;
    check_forge(&mut forge_lint)?;

    let scan = |project: &Path| {
        let mut command = Command::new(&miesc);
        command.args(["scan", "--no-cache", "--fail-on", "never"]).current_dir(project);
        command.env("MIESC_HOME", scratch.path().join("home"));
        command
    };
    for (project, copies) in [(&published, 1), (&single, 1), (&tenfold, COPIES)] {
        check_scan(scan(project), copies * corpus.files())?;
    }

    let [forge, ours, one, ten] =
        measure_in_turn([forge_lint, scan(&published), scan(&single), scan(&tenfold)], ROUNDS)?;
    let cores = std::thread::available_parallelism()?;
    println!("{OPENZEPPELIN}: {} files, {} lines. {FORGE}. {cores} cores.\n", corpus.files(), corpus.lines());
    print_runs(&[
        ("`forge lint`, warm", &forge),
        ("`miesc scan --no-cache`", &ours),
        ("the same, one renamed copy", &one),
        ("the same, ten renamed copies", &ten),
    ]);
    let targets = [
        ("Time, as a multiple of `forge lint`'s", ours.wall_ms / forge.wall_ms, 0.5),
        ("Peak memory, MB", ours.peak_mb, 300.0),
        ("Time for ten copies, as a multiple of one's", ten.wall_ms / one.wall_ms, 12.0),
    ];
    println!("\n| Target | Measured | At most | Met |\n|---|--:|--:|---|");
    for (name, measured, limit) in targets {
        println!("| {name} | {measured:.2} | {limit} | {} |", if measured <= limit { "yes" } else { "no" });
    }
    Ok(if targets.iter().all(|(_, measured, limit)| measured <= limit) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print_runs(runs: &[(&str, &Summary)]) {
    println!(
        "| Command | Median time, ms | Range, ms | Median CPU time, ms | Peak memory, MB |\n|---|--:|--:|--:|--:|"
    );
    for (name, Summary { wall_ms, fastest_ms, slowest_ms, cpu_ms, peak_mb }) in runs {
        println!("| {name} | {wall_ms:.0} | {fastest_ms:.0} to {slowest_ms:.0} | {cpu_ms:.0} | {peak_mb:.0} |");
    }
}

/// Fills forge's build cache, and makes sure that it really lints once the cache is warm.
fn check_forge(lint: &mut Command) -> Result<()> {
    lint.output()?;
    let warm = lint.output()?;
    let diagnostics = String::from_utf8_lossy(&warm.stderr);
    let has_linted = warm.status.success() && diagnostics.contains("warning[");
    if has_linted { Ok(()) } else { Err(format!("forge lint reported nothing:\n{diagnostics}").into()) }
}

/// A scan that gives up early would look fast.
fn check_scan(mut scan: Command, files: usize) -> Result<()> {
    let report: serde_json::Value = serde_json::from_slice(&scan.args(["--format", "json"]).output()?.stdout)?;
    let is_whole = report["complete"] == true && report["summary"]["files_in_scope"] == files;
    if is_whole { Ok(()) } else { Err(format!("the scan did not cover all {files} files").into()) }
}
