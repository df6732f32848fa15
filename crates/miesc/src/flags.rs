//! Flags that several commands share, and their way into the driver's settings.

use std::path::PathBuf;

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use miesc_driver::settings::{self, MODEL_HEADING, ModelChoice, Settings, Source};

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
