//! `miesc scan` and `miesc audit`, which differ in the analyzers that they run.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{ArgMatches, Args};
use miesc_engine::{Plan, Registry, Selection};
use miesc_findings::{Report, Severity};
use miesc_project::{LoadOptions, Project};
use miesc_render::{json, sarif, text};

use crate::output::{self, Destination};
use crate::settings::{self, AuditSettings, FailOn, Format, Resolved, ScanSettings, Settings};
use crate::{interrupt, progress, registry};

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
    /// Ignore the audited project's miesc.toml, and comments in its code that silence a tool
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    #[command(flatten)]
    settings: ScanSettings,
}

#[derive(Args)]
pub(crate) struct AuditArgs {
    #[command(flatten)]
    scan: ScanArgs,
    #[command(flatten)]
    settings: AuditSettings,
}

impl ScanArgs {
    fn resolve(&self, audit: AuditSettings, matches: &ArgMatches) -> Result<Resolved> {
        let project = (!self.no_project_config).then_some(self.paths.as_slice());
        settings::resolve(Settings { scan: self.settings.clone(), audit }, matches, project)
    }
}

pub(crate) fn scan(args: ScanArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let resolved = args.resolve(AuditSettings::default(), matches)?;
    let registry = registry::built_in();
    let plan = Plan { analyzers: registry.instant(), offline: true, ..Plan::default() };
    run(args, resolved, &registry, plan)
}

pub(crate) fn audit(AuditArgs { scan: args, settings }: AuditArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let resolved = args.resolve(settings, matches)?;
    let Settings { scan, audit } = &resolved.settings;
    let registry = registry::all(resolved.settings.compiler_options(), !args.no_project_config)?;
    let selection = Selection { layers: audit.layers.clone(), only: audit.only.clone(), skip: audit.skip.clone() };
    let plan = Plan {
        analyzers: registry.select(&selection)?,
        budget: audit.budget,
        seed: audit.seed.unwrap_or_default(),
        offline: scan.offline == Some(true),
        ..Plan::default()
    };
    run(args, resolved, &registry, plan)
}

fn run(args: ScanArgs, resolved: Resolved, registry: &Registry, plan: Plan) -> Result<ExitCode> {
    let Resolved { settings: Settings { scan: settings, .. }, scope_origins, files } = resolved;
    rayon::ThreadPoolBuilder::new()
        .num_threads(settings.jobs.map_or(0, usize::from))
        .stack_size(miesc_syntax::STACK_BYTES)
        .build_global()
        .context("cannot start threads; try a smaller --jobs")?;

    let options = LoadOptions {
        paths: args.paths,
        include: settings.include,
        exclude: settings.exclude,
        scope_file: settings.scope,
        remaps: settings.remap,
        working_dir: None,
    };
    // Freeing the syntax trees just before the process ends would only cost time.
    let project = ManuallyDrop::new(Arc::new(rayon::scope(|_| Project::load(&options))?));
    let destination = Destination::open(args.output.as_deref(), &options)?;

    let cache = settings::cache_folder().filter(|_| settings.no_cache != Some(true)).map(miesc_engine::Cache::new);
    let plan = Plan { cache, cancellation: interrupt::watch()?, scope_origins, settings_files: files, ..plan };
    let mut report = miesc_engine::run(&project, &plan, &progress::for_standard_error());

    report.retain_from(settings.min_severity.unwrap_or(Severity::Informational));
    let format = settings.format.or_else(|| Format::of_file(args.output.as_deref()?)).unwrap_or(Format::Text);
    let in_full = if destination.is_file() { Severity::Informational } else { Severity::Medium };
    let is_on_screen = format == Format::Text && destination.is_terminal();
    let is_file = destination.is_file();
    match format {
        Format::Text => destination.write_styled(&text::render(&report, settings.min_severity.unwrap_or(in_full))),
        Format::Json => destination.write(&json::render(&report)),
        Format::Sarif => destination.write(&sarif::render(&report, &registry.checks(), &from_repository(&project))),
    }?;
    if !is_on_screen {
        tell_trouble(&report);
    }
    if is_file {
        anstream::eprint!("{}", text::verdict(&report));
    }
    let FailOn(fail_on) = settings.fail_on.unwrap_or(FailOn(Some(Severity::High)));
    Ok(ExitCode::from(report.outcome(fail_on) as u8))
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

/// Code scanning wants paths from the root of the repository, wherever in it the command was run.
fn from_repository(project: &Project) -> impl Fn(&str) -> String {
    let root = project.base.ancestors().find(|folder| folder.join(".git").exists());
    move |path| {
        let inside = || -> Option<&Path> { project.file_at(path)?.disk_path.as_ref()?.strip_prefix(root?).ok() };
        inside()
            .map_or_else(|| path.to_owned(), |inside| inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }
}
