//! `miesc scan` and `miesc audit`, which differ in the analyzers that they run.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, Args};
use miesc_driver::settings::{AuditSettings, ScanSettings, Settings};
use miesc_driver::{Audited, Baseline, Depth, Input, Request, Run, SourceLine};
use miesc_findings::Report;
use miesc_render::{Format, ending, problem_line, text, why};

use crate::flags::{self, TriageFile};
use crate::output::{self, Destination};
use crate::{interrupt, progress};

/// How many problems standard error repeats when the report is not on the screen.
const MAX_PROBLEMS_TOLD: usize = 10;

#[derive(Args)]
pub(crate) struct ScanArgs {
    #[command(flatten)]
    common: CommonArgs,
    /// In place of a report, tell who can reach this line, what the rules report there, and why they let the rest pass
    #[arg(long, value_name = "FILE:LINE", conflicts_with_all = ["output", "baseline", "diff"])]
    why: Option<SourceLine>,
}

#[derive(Args)]
struct CommonArgs {
    /// Files, folders, projects or verified-source bundles [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the report to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Ignore the audited project's miesc.toml, its triage file, and comments in its code that suppress findings
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    #[command(flatten)]
    settings: ScanSettings,
    #[command(flatten)]
    review: ReviewArgs,
}

#[derive(Args)]
pub(crate) struct AuditArgs {
    #[command(flatten)]
    common: CommonArgs,
    #[command(flatten)]
    settings: AuditSettings,
    /// Write each proof to DIR as a Foundry test, which fails until the bug is fixed
    #[arg(long, value_name = "DIR", help_heading = "Analyzers")]
    emit_tests: Option<PathBuf>,
    /// Write the lines that `fuzz` reached to FILE, as LCOV
    #[arg(long, value_name = "FILE", help_heading = "Analyzers")]
    coverage: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Triage and baseline")]
struct ReviewArgs {
    /// Fail only on findings that this earlier JSON report lacks
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// Fail only on findings that the code did not have when it branched from this git reference
    #[arg(long, value_name = "GIT_REF", conflicts_with = "baseline")]
    diff: Option<String>,
    #[command(flatten)]
    triage: TriageFile,
}

pub(crate) fn scan(ScanArgs { common, why }: ScanArgs, matches: &ArgMatches) -> Result<ExitCode> {
    match why {
        Some(line) => tell_why(common, &line, matches),
        None => analyse(common, AuditSettings::default(), &Depth::Scan, matches),
    }
}

pub(crate) fn audit(args: AuditArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let AuditArgs { common, settings, emit_tests, coverage } = args;
    analyse(common, settings, &Depth::Audit(miesc_driver::Outputs { emit_tests, coverage }), matches)
}

fn prepare(args: CommonArgs, audit: AuditSettings, depth: &Depth, matches: &ArgMatches) -> Result<Run> {
    let CommonArgs { paths, output, no_project_config, settings: mut scan, review } = args;
    // The ending of --output beats a settings file's format.
    scan.format = scan.format.or_else(|| Format::of_file(output.as_ref()?, Format::OF_REPORTS));
    scan.format = scan.format.or_else(|| scan.cover.format_of_template(output.as_deref()));
    let run = Run::prepare(Request {
        input: Input::Paths(paths),
        depth: depth.clone(),
        settings: flags::source(Settings { scan, audit }, matches),
        trusts_tree: !no_project_config,
        baseline: review.baseline.map(Baseline::Report).or(review.diff.map(Baseline::Reference)),
        triage_file: review.triage.named,
    })?;
    miesc_driver::start_threads(run.resolved.settings.scan.jobs)?;
    Ok(run)
}

fn tell_why(args: CommonArgs, line: &SourceLine, matches: &ArgMatches) -> Result<ExitCode> {
    let run = prepare(args, AuditSettings::default(), &Depth::Scan, matches)?;
    Destination::open(None, &run.options)?.write_styled(&why::render(&run.why(line)?))?;
    Ok(ExitCode::SUCCESS)
}

fn analyse(args: CommonArgs, audit: AuditSettings, depth: &Depth, matches: &ArgMatches) -> Result<ExitCode> {
    let output = args.output.clone();
    let mut run = prepare(args, audit, depth, matches)?;
    let ScanSettings { format, min_severity, cover, .. } = run.resolved.settings.scan.clone();
    // Freeing the syntax trees just before the process ends would only cost time.
    let loaded = ManuallyDrop::new(run.load()?);
    let mut inputs = run.options.clone();
    inputs.paths.extend(loaded.home().map(|home| home.triage_file.clone()));
    let destination = Destination::open(output.as_deref(), &inputs)?;
    let format = Format::choose(format, output.as_deref(), Format::OF_REPORTS)?;
    let publisher = destination.publisher(format, min_severity, cover)?;

    run.plan.cancellation = interrupt::watch()?;
    let Audited { mut report, warnings, .. } = loaded.analyse(&run.plan, &progress::for_standard_error());
    warnings.iter().for_each(|warning| output::tell_warning(warning));
    if let Some(home) = loaded.home()
        && run.plan.cache.is_some()
    {
        home.remember(depth, &report);
    }

    if format == Format::Json || format.is_for_client() {
        loaded.add_commit(&mut report);
    }
    let is_on_screen = format == Format::Text && destination.is_terminal();
    let is_file = destination.is_file();
    destination.publish(&publisher, &mut report)?;
    if !is_on_screen {
        tell_trouble(&report);
    }
    if is_file {
        output::tell(text::verdict(&report).trim_end());
    }
    Ok(ExitCode::from(run.resolved.outcome(&report) as u8))
}

/// Says on standard error why a run is incomplete, since nobody may be reading the report.
fn tell_trouble(report: &Report) {
    let mut problems = report.coverage.problems.iter().filter(|problem| problem.incomplete);
    for problem in problems.by_ref().take(MAX_PROBLEMS_TOLD) {
        output::tell_error(&problem_line(problem));
    }
    if let more @ 1.. = problems.count() {
        output::tell_error(&format!("and {more} more, which the JSON report lists"));
    }
    for run in report.analyzers.iter().filter(|run| !run.is_complete() && report.summary.files_in_scope > 0) {
        output::tell_error(&ending(run));
    }
}
