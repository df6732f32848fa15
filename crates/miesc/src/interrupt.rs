//! Ctrl-C, and the system's request to end.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use miesc_engine::Cancellation;
use signal_hook::consts::{SIGINT, SIGTERM};

/// From now on either signal cancels the result instead of ending the process. A hang-up is left alone, for `nohup`.
pub(crate) fn watch() -> Result<Cancellation> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&signalled)).context("cannot watch for Ctrl-C")?;
    }
    Ok(signalled.into())
}
