//! `miesc merge`: saved reports, ours or other tools', as one list.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use miesc_driver::settings::{self, FailOn, format_among};
use miesc_findings::{Outcome, Severity};
use miesc_project::LoadOptions;
use miesc_render::Format;

use crate::output::Destination;

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// Reports: MIESC's JSON, Slither's JSON, or any tool's SARIF
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The folder that holds the source of the reports
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// The format to write [default: by the ending of --output, else text]
    #[arg(short, long, env = "MIESC_FORMAT", value_parser = format_among(Format::OF_REPORTS), ignore_case = true)]
    format: Option<Format>,
    /// Write to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// List findings from critical, high, medium, low or informational up [default: medium in text, else all]
    #[arg(long, env = "MIESC_MIN_SEVERITY", value_name = "SEVERITY")]
    min_severity: Option<Severity>,
    /// Exit with 1 on a finding at least this severe, or `never`
    #[arg(long, env = "MIESC_FAIL_ON", value_name = "SEVERITY", default_value = "high")]
    fail_on: FailOn,
}

pub(crate) fn run(args: MergeArgs) -> Result<ExitCode> {
    miesc_driver::start_threads(None)?;
    let inputs = LoadOptions { paths: args.files.clone(), ..LoadOptions::default() };
    let destination = Destination::open(args.output.as_deref(), &inputs)?;
    let format = Format::choose(args.format, args.output.as_deref(), Format::OF_REPORTS)?;
    let mut report = miesc_driver::merge::merge(&args.files, &args.root)?;
    // With no result there may be no file to speak of, and yet the tools ran.
    let outcome = match report.outcome(args.fail_on.0) {
        Outcome::NothingAnalysed if report.complete => Outcome::Passed,
        outcome => outcome,
    };
    destination.write_report(&mut report, format, args.min_severity, settings::ambient(None)?.scan.cover)?;
    Ok(ExitCode::from(outcome as u8))
}
