//! Flags that several commands share, and their way into the driver's settings.

use std::path::PathBuf;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use miesc_driver::settings::{self, MODEL_HEADING, ModelChoice, ScanSettings, Settings, Source};
use miesc_driver::{Input, Request, Run};

/// `settings` are as clap read them, from flags or else from variables.
pub(crate) fn source(settings: Settings, matches: &ArgMatches) -> Source {
    Source::new(settings, |key| match matches.value_source(key) {
        Some(ValueSource::CommandLine) => format!("--{key}"),
        _ => settings::variable_name(key),
    })
}

#[derive(Args, Default)]
pub(crate) struct TriageFile {
    /// The triage file [default: the project's miesc-triage.jsonl]
    #[arg(long = "triage", env = "MIESC_TRIAGE", value_name = "FILE", global = true)]
    pub named: Option<PathBuf>,
}

/// For a command that uses a model, and has no flags for the rest of an audit's settings.
#[derive(Args)]
pub(crate) struct ModelArgs {
    #[command(flatten)]
    choice: ModelChoice,
    /// Let the model's server be on another machine
    #[arg(long, value_name = "NAME", value_parser = ["model"], help_heading = MODEL_HEADING)]
    allow_remote: Vec<String>,
}

impl ModelArgs {
    /// These flags, over the variables and the files.
    pub(crate) fn resolve(self, project: Option<&[PathBuf]>) -> Result<Settings> {
        let mut settings = settings::ambient(project)?;
        settings.audit.model.choice = self.choice.or(std::mem::take(&mut settings.audit.model.choice));
        settings.audit.allow_remote.extend(self.allow_remote);
        Ok(settings)
    }
}

/// For a command that reads code as a scan does, and has no flags for the rest of a scan's settings.
#[derive(Args)]
pub(crate) struct ScopeArgs {
    /// Ignore the project's miesc.toml
    #[arg(long, env = "MIESC_NO_PROJECT_CONFIG", value_parser = clap::builder::FalseyValueParser::new())]
    no_project_config: bool,
    /// Take only files that match; may be repeated
    #[arg(long, env = "MIESC_INCLUDE", value_name = "GLOB", help_heading = "Scope")]
    include: Vec<String>,
    /// Leave out files that match; may be repeated
    #[arg(long, env = "MIESC_EXCLUDE", value_name = "GLOB", help_heading = "Scope")]
    exclude: Vec<String>,
    /// Take only the paths that FILE lists, one a line
    #[arg(long, env = "MIESC_SCOPE", value_name = "FILE", help_heading = "Scope")]
    scope: Option<PathBuf>,
    /// Add an import remapping; may be repeated
    #[arg(long, env = "MIESC_REMAP", value_name = "PREFIX=FOLDER", help_heading = "Scope")]
    remap: Vec<String>,
}

impl ScopeArgs {
    pub(crate) fn prepare(self, paths: Vec<PathBuf>, matches: &ArgMatches) -> Result<Run> {
        let Self { no_project_config, include, exclude, scope, remap } = self;
        let scan = ScanSettings { include, exclude, scope, remap, ..ScanSettings::default() };
        let settings = source(Settings { scan, ..Settings::default() }, matches).or(Source::variables()?);
        let run =
            Run::prepare(Request { trusts_tree: !no_project_config, ..Request::scan(Input::Paths(paths), settings) })?;
        miesc_driver::start_threads(run.resolved.settings.scan.jobs)?;
        Ok(run)
    }
}
