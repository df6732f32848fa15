//! Timing whole processes.

use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::Result;

pub(crate) struct Summary {
    pub(crate) wall_ms: f64,
    pub(crate) fastest_ms: f64,
    pub(crate) slowest_ms: f64,
    pub(crate) cpu_ms: f64,
    pub(crate) peak_mb: f64,
}

struct Sample {
    wall_ms: f64,
    cpu_ms: f64,
    peak_mb: f64,
}

/// Runs each command once a round, so that a change in the machine's load touches all alike.
pub(crate) fn measure_in_turn<const N: usize>(mut commands: [Command; N], rounds: usize) -> Result<[Summary; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            samples.push(sample(command)?);
        }
    }
    Ok(samples.map(|samples| summarise(&samples)))
}

fn sample(command: &mut Command) -> Result<Sample> {
    let started = Instant::now();
    let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    let wall_ms = started.elapsed().as_secs_f64() * 1e3;
    if !ended.status.success() {
        return Err(format!("{command:?} ended with {}", ended.status).into());
    }
    let cpu_ms = (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3;
    Ok(Sample { wall_ms, cpu_ms, peak_mb: ended.rusage.maxrss as f64 / 1e6 })
}

fn summarise(samples: &[Sample]) -> Summary {
    let ranked = |measure: fn(&Sample) -> f64, rank: usize| {
        let mut values: Vec<f64> = samples.iter().map(measure).collect();
        values.sort_by(f64::total_cmp);
        values[rank]
    };
    let (median, last) = (samples.len() / 2, samples.len() - 1);
    Summary {
        wall_ms: ranked(|sample| sample.wall_ms, median),
        fastest_ms: ranked(|sample| sample.wall_ms, 0),
        slowest_ms: ranked(|sample| sample.wall_ms, last),
        cpu_ms: ranked(|sample| sample.cpu_ms, median),
        peak_mb: ranked(|sample| sample.peak_mb, last),
    }
}
