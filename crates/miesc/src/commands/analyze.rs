//! `miesc scan` and `miesc audit`, which differ in the analyzers that they run.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{ArgMatches, Args};
use miesc_engine::{Plan, Registry, Selection};
use miesc_findings::{Outcome, Report};
use miesc_project::{LoadOptions, Project};
use miesc_render::text;

use crate::output::{self, Destination};
use crate::present::Presentation;
use crate::review::{self, Review, ReviewArgs};
use crate::settings::{self, AuditSettings, FailOn, Format, Resolved, ScanSettings, Settings};
use crate::{interrupt, progress, registry};

pub(super) const SCAN: &str = "scan";
pub(super) const AUDIT: &str = "audit";
/// How many problems standard error repeats when the report is not on the screen.
const MAX_PROBLEMS_TOLD: usize = 10;

#[derive(Args)]
pub(crate) struct ScanArgs {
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
    scan: ScanArgs,
    #[command(flatten)]
    settings: AuditSettings,
    /// Write each proof to DIR as a Foundry test, which fails until the bug is fixed
    #[arg(long, value_name = "DIR", help_heading = "Analyzers")]
    emit_tests: Option<PathBuf>,
}

impl ScanArgs {
    fn resolve(&self, audit: AuditSettings, matches: &ArgMatches) -> Result<Resolved> {
        let project = (!self.no_project_config).then_some(self.paths.as_slice());
        let format = self.settings.format.or_else(|| Format::of_file(self.output.as_ref()?));
        settings::resolve(Settings { scan: ScanSettings { format, ..self.settings.clone() }, audit }, matches, project)
    }
}

pub(crate) fn scan(args: ScanArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let resolved = args.resolve(AuditSettings::default(), matches)?;
    let plan = scan_plan(&resolved);
    run(SCAN, args, resolved, plan)
}

pub(crate) fn scan_plan(resolved: &Resolved) -> Plan {
    Plan { analyzers: registry::built_in().instant(), offline: true, ..any_plan(resolved) }
}

pub(crate) fn audit(
    AuditArgs { scan: args, settings, emit_tests }: AuditArgs,
    matches: &ArgMatches,
) -> Result<ExitCode> {
    let resolved = args.resolve(settings, matches)?;
    let plan = audit_plan(&resolved, emit_tests)?;
    run(AUDIT, args, resolved, plan)
}

pub(crate) fn audit_plan(resolved: &Resolved, emit_tests: Option<PathBuf>) -> Result<Plan> {
    let Settings { scan, audit } = &resolved.settings;
    let registry = audit_registry(&resolved.settings, emit_tests.clone())?;
    let selection = Selection { layers: audit.layers.clone(), only: audit.only.clone(), skip: audit.skip.clone() };
    let plan = Plan {
        analyzers: registry.select(&selection)?,
        budget: audit.budget,
        seed: audit.seed.unwrap_or_default(),
        offline: scan.offline == Some(true),
        ..any_plan(resolved)
    };
    if let Some(folder) = emit_tests {
        let fuzzes = plan.analyzers.iter().any(|selected| selected.analyzer.info().name == "fuzz");
        ensure!(fuzzes, "--emit-tests needs the analyzer `fuzz`, which is left out; select it too");
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make {} for --emit-tests", folder.display()))?;
    }
    Ok(plan)
}

pub(crate) fn audit_registry(settings: &Settings, emit_tests: Option<PathBuf>) -> Result<Registry> {
    let fuzzing = miesc_fuzz::Options { runs: settings.audit.fuzz_runs, emit_tests };
    registry::all(settings.compiler_options(), fuzzing, settings.tool_options(), settings.model_options())
}

fn any_plan(Resolved { settings, scope_origins, files, .. }: &Resolved) -> Plan {
    let cache = settings::cache_folder().filter(|_| settings.scan.no_cache != Some(true)).map(miesc_engine::Cache::new);
    Plan { cache, scope_origins: scope_origins.clone(), settings_files: files.clone(), ..Plan::default() }
}

fn run(command: &str, args: ScanArgs, resolved: Resolved, plan: Plan) -> Result<ExitCode> {
    let Resolved { settings: Settings { scan: settings, .. }, own_fail_on, .. } = resolved;
    let mut options = load_options(args.paths, &settings);
    // Freeing the syntax trees just before the process ends would only cost time.
    let project = ManuallyDrop::new(load(&options, &settings)?);
    let mut review = Review::new(&args.review, !args.no_project_config, &project, &options)?;
    options.paths.push(review.home.triage_file.clone());
    let destination = Destination::open(args.output.as_deref(), &options)?;

    let plan = Plan { cancellation: interrupt::watch()?, ..plan };
    let mut report = review.run(&project, &plan, &progress::for_standard_error());
    if plan.cache.is_some() {
        review.home.remember(command, &report);
    }

    let presentation =
        Presentation::new(settings.format, args.output.as_deref(), settings.min_severity, settings.cover);
    if matches!(presentation.format, Format::Json | Format::Markdown | Format::Html) {
        review::add_commit(&mut report, &project, &review.home);
    }
    let is_on_screen = presentation.format == Format::Text && destination.is_terminal();
    let is_file = destination.is_file();
    presentation.write(&mut report, destination)?;
    if !is_on_screen {
        tell_trouble(&report);
    }
    if is_file {
        output::tell(text::verdict(&report).trim_end());
    }
    Ok(ExitCode::from(outcome(&report, settings.fail_on, own_fail_on) as u8))
}

pub(crate) fn load_options(paths: Vec<PathBuf>, settings: &ScanSettings) -> LoadOptions {
    let ScanSettings { include, exclude, scope, remap, .. } = settings.clone();
    LoadOptions { paths, include, exclude, scope_file: scope, remaps: remap, working_dir: None }
}

/// Starts the threads too, so a process calls it once.
pub(super) fn load(options: &LoadOptions, settings: &ScanSettings) -> Result<Arc<Project>> {
    start_threads(settings)?;
    // Finding the files takes only one core.
    rayon::spawn(|| _ = miesc_findings::catalog::all());
    Ok(Arc::new(rayon::scope(|_| Project::load(options))?))
}

pub(crate) fn start_threads(settings: &ScanSettings) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(settings.jobs.map_or(0, usize::from))
        .stack_size(miesc_syntax::STACK_BYTES)
        .build_global()
        .context("cannot start threads; try a smaller --jobs")
}

fn outcome(report: &Report, fail_on: Option<FailOn>, own_fail_on: Option<FailOn>) -> Outcome {
    let mut proven = report.findings.iter().filter(|finding| finding.is_proven() && finding.can_fail_run());
    if proven.any(|finding| FailOn::least(own_fail_on).is_some_and(|least| finding.severity >= least)) {
        return Outcome::Findings;
    }
    report.outcome(FailOn::least(fail_on))
}

/// Says on standard error why a run is incomplete, since nobody may be reading the report.
fn tell_trouble(report: &Report) {
    let mut problems = report.coverage.problems.iter().filter(|problem| problem.incomplete);
    for problem in problems.by_ref().take(MAX_PROBLEMS_TOLD) {
        output::tell_error(&text::problem_line(problem));
    }
    if let more @ 1.. = problems.count() {
        output::tell_error(&format!("and {more} more, which the JSON report lists"));
    }
    for run in report.analyzers.iter().filter(|run| !run.is_complete() && report.summary.files_in_scope > 0) {
        output::tell_error(&format!(
            "{} {}: {}",
            run.name,
            run.status.name(),
            run.reason.as_deref().unwrap_or_default()
        ));
    }
}
