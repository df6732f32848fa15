//! `miesc threat-model`: a scan that shows its threat model in place of its findings.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{ArgMatches, Args};
use miesc_driver::settings::{ScanSettings, Settings, Source, format_among};
use miesc_driver::{Input, Request, Run};
use miesc_findings::Outcome;
use miesc_render::{Format, threat_model};

use crate::output::{self, Destination};
use crate::{flags, interrupt, progress};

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
    /// Ignore the project's miesc.toml
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    /// Model only files that match; may be repeated
    #[arg(long, env = "MIESC_INCLUDE", value_name = "GLOB", help_heading = "Scope")]
    include: Vec<String>,
    /// Leave out files that match; may be repeated
    #[arg(long, env = "MIESC_EXCLUDE", value_name = "GLOB", help_heading = "Scope")]
    exclude: Vec<String>,
    /// Model only the paths that FILE lists, one a line
    #[arg(long, env = "MIESC_SCOPE", value_name = "FILE", help_heading = "Scope")]
    scope: Option<PathBuf>,
    /// Add an import remapping; may be repeated
    #[arg(long, env = "MIESC_REMAP", value_name = "PREFIX=FOLDER", help_heading = "Scope")]
    remap: Vec<String>,
}

pub(crate) fn run(args: ThreatModelArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let ThreatModelArgs { paths, format, output, no_project_config, include, exclude, scope, remap } = args;
    let scan = ScanSettings { include, exclude, scope, remap, ..ScanSettings::default() };
    let settings = flags::source(Settings { scan, ..Settings::default() }, matches).or(Source::variables()?);
    let mut run =
        Run::prepare(Request { trusts_tree: !no_project_config, ..Request::scan(Input::Paths(paths), settings) })?;
    miesc_driver::start_threads(run.resolved.settings.scan.jobs)?;
    let project = Arc::new(run.project()?);

    run.plan.cancellation = interrupt::watch()?;
    let report = run.unreviewed_report(&project, &progress::for_standard_error());
    for problem in report.coverage.problems.iter().filter(|problem| problem.incomplete) {
        output::tell_error(&miesc_render::problem_line(problem));
    }
    let format = Format::choose(format, output.as_deref(), threat_model::FORMATS)?;
    let text = threat_model::render(&report, format).context("there is no code to make a threat model of")?;
    Destination::open(output.as_deref(), &run.options)?.write_as(format, &text)?;
    Ok(ExitCode::from(if report.complete { Outcome::Passed } else { Outcome::Incomplete } as u8))
}
