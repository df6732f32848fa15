//! `miesc batch` on as many contracts as a study of Ethereum had. `docs/batch.md` gives the method.
//!
//! `cargo bench -p miesc-benches --bench batch -- FOLDER... [PATH_TO_MIESC]`

mod corpus;
#[path = "../rename.rs"]
mod rename;
#[path = "../tools.rs"]
#[expect(dead_code, reason = "this benchmark has no peer")]
mod tools;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use corpus::Corpus;
use tools::Result;
use wait4::Wait4;

/// Durieux, Ferreira, Abreu and Cruz, ICSE 2020.
const CONTRACTS: usize = 47_587;
const JOBS: &str = "2";

struct Measure {
    lines: f64,
    complete: u64,
    wall_s: f64,
    cpu_s: f64,
    peak_mb: f64,
    load: String,
}

fn main() -> Result<ExitCode> {
    let folders: Vec<_> = std::env::args().skip(1).map(PathBuf::from).filter(|path| path.is_dir()).collect();
    let corpus = Corpus::read(&folders)?;
    let miesc = tools::miesc()?;
    println!("Varied from {} files. {JOBS} jobs on {} cores.\n", corpus.len(), thread::available_parallelism()?);
    println!("| Contracts | Complete | Mean lines | Time, s | CPU time, s | Peak memory, MB | Load average |");
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    let run = |count: usize| -> Result<Measure> {
        let scratch = tempfile::tempdir()?;
        corpus.write_variants(&scratch.path().join("in"), count)?;
        let measure = measure(&miesc, scratch.path(), count)?;
        let Measure { lines, complete, wall_s, cpu_s, peak_mb, load } = &measure;
        println!("| {count} | {complete} | {lines:.0} | {wall_s:.1} | {cpu_s:.1} | {peak_mb:.0} | {load} |");
        Ok(measure)
    };
    let (tenth, all) = (run(CONTRACTS / 10)?, run(CONTRACTS)?);
    let targets = [
        ("At least 250 lines on average", all.lines >= 250.0),
        ("All complete", all.complete == CONTRACTS as u64),
        ("Under 3 minutes", all.wall_s < 180.0),
        ("Under 500 MB", all.peak_mb < 500.0),
        ("At most 1.25 times the memory of a tenth", all.peak_mb <= 1.25 * tenth.peak_mb),
    ];
    println!("\n| Target | Met |\n|---|---|");
    for (name, is_met) in targets {
        println!("| {name} | {} |", if is_met { "yes" } else { "no" });
    }
    Ok(if targets.iter().all(|(_, is_met)| *is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure(miesc: &Path, folder: &Path, count: usize) -> Result<Measure> {
    let mut command = Command::new(miesc);
    command.args(["batch", "in", "--out", "out", "--no-cache", "--fail-on", "never", "--jobs", JOBS]);
    let started = Instant::now();
    let batch = command.current_dir(folder).env("MIESC_HOME", "home").stdout(Stdio::null()).spawn()?;
    let id = batch.id();
    let waiter = thread::spawn(move || (batch.wait4(), started.elapsed()));
    let mut peak_kb = 0;
    while !waiter.is_finished() {
        peak_kb = peak_kb.max(peaks_kb(&id.to_string()));
        thread::sleep(Duration::from_millis(100));
    }
    let (ended, wall) = waiter.join().map_err(|_| "waiting failed")?;
    let usage = ended?.rusage;

    // A batch that skips or gives up on targets would look fast.
    let summary: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("out/summary.json"))?)?;
    let number = |key: &str| summary[key].as_u64().ok_or_else(|| format!("the summary has no {key}"));
    if number("distinct")? != count as u64 || number("failed")? + number("resumed")? > 0 {
        return Err(format!("the batch did not analyse {count} distinct contracts: {summary}").into());
    }
    Ok(Measure {
        lines: number("lines")? as f64 / count as f64,
        complete: number("complete")?,
        wall_s: wall.as_secs_f64(),
        cpu_s: (usage.utime + usage.stime).as_secs_f64(),
        peak_mb: peak_kb as f64 * 1024.0 / 1e6,
        load: fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default().to_owned(),
    })
}

/// The sum of the largest resident sets so far of a process and its descendants. `wait4` gives only the largest one.
fn peaks_kb(id: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    let own = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: String = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    own.unwrap_or(0) + children.split_whitespace().map(peaks_kb).sum::<u64>()
}
