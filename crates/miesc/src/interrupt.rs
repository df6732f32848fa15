//! Ctrl-C, the system's request to end, and a terminal that is closed.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use miesc_engine::Cancellation;
use signal_hook::consts::{SIGINT, SIGTERM};

/// From now on each of them cancels the result instead of ending the process.
pub(crate) fn watch() -> Result<Cancellation> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up()) {
        signal_hook::flag::register(signal, Arc::clone(&signalled)).context("cannot watch for Ctrl-C")?;
    }
    Ok(signalled.into())
}

/// `None` under `nohup`, which has the signal ignored so that the run goes on.
#[cfg(unix)]
fn hang_up() -> Option<i32> {
    use std::io::IsTerminal;

    use signal_hook::consts::SIGHUP;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Without `/proc`, go by the other thing that `nohup` does: it leads standard error away from the terminal.
    let is_ignored = ignored.map_or(!std::io::stderr().is_terminal(), |mask| mask & (1 << (SIGHUP - 1)) != 0);
    (!is_ignored).then_some(SIGHUP)
}

#[cfg(not(unix))]
fn hang_up() -> Option<i32> {
    None
}
