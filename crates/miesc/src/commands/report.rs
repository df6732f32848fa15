//! `miesc report`: a saved JSON report in any format.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use miesc_driver::Home;
use miesc_driver::settings::{self, CoverSettings, FailOn, format_among};
use miesc_findings::triage::Trust;
use miesc_findings::{Outcome, Severity};
use miesc_project::LoadOptions;
use miesc_render::Format;

use crate::flags::TriageFile;
use crate::output::Destination;

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// A report written with --format json
    file: PathBuf,
    /// The format to write [default: by the ending of --output, else text]
    #[arg(short, long, env = "MIESC_FORMAT", value_parser = format_among(Format::OF_REPORTS), ignore_case = true)]
    format: Option<Format>,
    /// Write to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// List findings from critical, high, medium, low or informational up [default: medium in text, else all]
    #[arg(long, env = "MIESC_MIN_SEVERITY", value_name = "SEVERITY")]
    min_severity: Option<Severity>,
    /// Exit as a run with this --fail-on would [default: with 0 once the report is written]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<FailOn>,
    /// Ignore the project's miesc.toml and its triage file
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    #[command(flatten)]
    triage: TriageFile,
    #[command(flatten)]
    cover: CoverSettings,
}

pub(crate) fn run(args: ReportArgs) -> Result<ExitCode> {
    let mut report = miesc_driver::read_report(&args.file)?;
    let home = Home::of(&[], args.triage.named.as_deref())?;
    // The working directory's settings and decisions count only if the report is about its code.
    let is_here = |path: &String| home.has_file(&report.provenance.path_in_repository(path), None);
    let trusts_tree = !(args.no_project_config || report.provenance.no_project_config);
    let is_at_home = trusts_tree && report.coverage.files_examined.iter().any(is_here);
    if (is_at_home || home.trust == Trust::Named)
        && let Some(ledger) = home.existing_ledger()?
    {
        home.apply(&ledger, &mut report, None);
    }
    let asked = args.format.or_else(|| args.cover.format_of_template(args.output.as_deref()));
    let cover = args.cover.or(settings::ambient(is_at_home.then_some(&[]))?.scan.cover);

    let inputs = LoadOptions { paths: vec![args.file, home.triage_file], ..LoadOptions::default() };
    let destination = Destination::open(args.output.as_deref(), &inputs)?;
    let format = Format::choose(asked, args.output.as_deref(), Format::OF_REPORTS)?;
    destination.write_report(&mut report, format, args.min_severity, cover)?;
    Ok(ExitCode::from(args.fail_on.map_or(Outcome::Passed, |FailOn(least)| report.outcome(least)) as u8))
}
