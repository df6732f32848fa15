//! `miesc threat-model`: a scan that shows its threat model in place of its findings.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgMatches, Args};
use miesc_driver::settings::format_among;
use miesc_findings::Outcome;
use miesc_render::{Format, threat_model};

use crate::flags::ScopeArgs;
use crate::output::{self, Destination};
use crate::{interrupt, progress};

#[derive(Args)]
pub(crate) struct ThreatModelArgs {
    /// Files, folders, projects or verified-source bundles [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// [default: by the ending of --output, else text]
    #[arg(short, long, value_parser = format_among(threat_model::FORMATS), ignore_case = true)]
    format: Option<Format>,
    /// Write the model to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) fn run(args: ThreatModelArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let ThreatModelArgs { paths, format, output, scope } = args;
    let mut run = scope.prepare(paths, matches)?;
    run.plan.analyzers.retain(|selected| selected.analyzer.info().name != "policies");
    let loaded = run.load()?;

    run.plan.cancellation = interrupt::watch()?;
    let report = loaded.analyse(&run.plan, &progress::for_standard_error()).report;
    for problem in report.coverage.problems.iter().filter(|problem| problem.incomplete) {
        output::tell_error(&miesc_render::problem_line(problem));
    }
    let format = Format::choose(format, output.as_deref(), threat_model::FORMATS)?;
    let text = threat_model::render(&report, format).context("there is no code to make a threat model of")?;
    Destination::open(output.as_deref(), &run.options)?.write_as(format, &text)?;
    Ok(ExitCode::from(if report.complete { Outcome::Passed } else { Outcome::Incomplete } as u8))
}
