//! `miesc cache`

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use miesc_driver::cache::{CacheFolder, SIZE_VARIABLE};
use miesc_render::one_line;

use crate::output;

#[derive(Args)]
pub(crate) struct CacheArgs {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Delete all cached results, and any scratch folders that killed runs left. Tools and compilers stay.
    Clean,
}

pub(crate) fn run(CacheArgs { action }: CacheArgs) -> Result<ExitCode> {
    let cache = CacheFolder::from_env()?.context("cannot find your home folder; set MIESC_HOME")?;
    let path = one_line(&cache.path.to_string_lossy());
    output::print(&match action {
        None => {
            let (size, limit) = (HumanBytes(cache.bytes()), HumanBytes(cache.limit));
            format!("{path} holds {size}. Its limit is {limit}, which {SIZE_VARIABLE} changes.\n")
        }
        Some(Action::Clean) => {
            miesc_toolchain::sweep_scratch();
            format!("Removed {} from {path}.\n", HumanBytes(cache.clean()?))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}
