//! `miesc lsp`: a language server on standard input and output.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use miesc_driver::settings::Source;

#[derive(Args)]
pub(crate) struct LspArgs {
    /// Changes nothing; some editors always pass it
    #[arg(long)]
    stdio: bool,
}

pub(crate) fn run() -> Result<ExitCode> {
    miesc_driver::start_threads(Source::variables()?.settings.scan.jobs)?;
    // The protocol asks for 1 if the editor left with no `shutdown`.
    Ok(if miesc_lsp::serve()? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
