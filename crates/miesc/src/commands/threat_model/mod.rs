//! `miesc threat-model`: a scan that shows its threat model in place of its findings.

mod markdown;
mod sections;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use miesc_engine::Plan;
use miesc_findings::threats::ThreatModel;
use miesc_findings::{Finding, Outcome};
use serde::Serialize;

use super::analyze;
use crate::output::{self, Destination};
use crate::{interrupt, progress, registry, settings};

const SCHEMA_VERSION: u32 = 1;

#[derive(Args)]
pub(crate) struct ThreatModelArgs {
    /// Files, folders, projects or verified-source bundles [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// [default: by the ending of --output, else text]
    #[arg(short, long, value_enum, ignore_case = true)]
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

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Serialize)]
struct Document<'r> {
    schema_version: u32,
    complete: bool,
    #[serde(flatten)]
    model: &'r ThreatModel,
    /// Those that a threat refers to.
    findings: Vec<&'r Finding>,
}

pub(crate) fn run(args: ThreatModelArgs) -> Result<ExitCode> {
    let mut scan = settings::ambient((!args.no_project_config).then_some(&args.paths))?.settings.scan;
    for (setting, given) in
        [(&mut scan.include, args.include), (&mut scan.exclude, args.exclude), (&mut scan.remap, args.remap)]
    {
        if !given.is_empty() {
            *setting = given;
        }
    }
    scan.scope = args.scope.or(scan.scope);
    let options = analyze::load_options(args.paths, &scan);
    let project = analyze::load(&options, &scan)?;

    let plan = Plan {
        analyzers: registry::built_in().instant(),
        offline: true,
        cancellation: interrupt::watch()?,
        ..Plan::default()
    };
    let report = miesc_engine::run(&project, &plan, &progress::for_standard_error());
    for problem in report.coverage.problems.iter().filter(|problem| problem.incomplete) {
        output::tell_error(&miesc_render::text::problem_line(problem));
    }
    let Some(model) = &report.threat_model else { bail!("there is no code to make a threat model of") };

    let is_cited = |finding: &&Finding| model.threats.iter().any(|threat| threat.findings.contains(&finding.id));
    let findings = report.findings.iter().filter(is_cited).collect();
    let document = Document { schema_version: SCHEMA_VERSION, complete: report.complete, model, findings };
    let by_ending = || Format::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let destination = Destination::open(args.output.as_deref(), &options)?;
    match args.format.or_else(by_ending).unwrap_or(Format::Text) {
        Format::Text => destination.write_styled(&text::render(&document)),
        Format::Json => destination.write(&(serde_json::to_string_pretty(&document)? + "\n")),
        Format::Markdown => destination.write(&markdown::render(&document)),
    }?;
    Ok(ExitCode::from(if report.complete { Outcome::Passed } else { Outcome::Incomplete } as u8))
}
