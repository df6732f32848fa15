//! `miesc tools`: which analyzers can run, and installing those that cannot.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish};
use miesc_adapters::Trouble;
use miesc_engine::{Analyzer, Availability, Cancellation, Technique};
use miesc_render::one_line;
use miesc_toolchain::{CompilerOptions, Compilers, Confinement, Error, Package, Stop, Store};
use serde::Serialize;

use crate::{output, registry};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct ToolsArgs {
    #[command(subcommand)]
    action: Option<Action>,
    /// The list's format
    #[arg(short, long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Subcommand)]
enum Action {
    /// Put pinned versions of tools into MIESC's own store, without root
    Install {
        #[arg(value_name = "NAME", value_parser = tool_names(), required_unless_present = "recommended")]
        names: Vec<String>,
        /// Install every tool that we recommend
        #[arg(long)]
        recommended: bool,
    },
    /// Delete tools from the store
    Remove {
        #[arg(value_name = "NAME", value_parser = tool_names(), required = true)]
        names: Vec<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

fn tool_names() -> PossibleValuesParser {
    PossibleValuesParser::new(miesc_adapters::packages().map(|package| package.name))
}

pub(crate) fn run(ToolsArgs { action, format }: ToolsArgs) -> Result<ExitCode> {
    match action {
        None => list(format),
        Some(Action::Install { recommended: true, .. }) => change(miesc_adapters::packages(), install),
        Some(Action::Install { names, .. }) => change(named(&names), install),
        Some(Action::Remove { names }) => change(named(&names), remove),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn named(names: &[String]) -> impl Iterator<Item = Package> {
    miesc_adapters::packages().filter(|package| names.iter().any(|name| name == package.name))
}

/// Applies `action` to each tool. One that fails does not stop the rest.
fn change(packages: impl Iterator<Item = Package>, action: fn(&Package, &Store, Stop) -> Result<String>) -> Result<()> {
    let store = Store::from_env()?;
    let cancellation = Cancellation::default();
    let handle = cancellation.clone();
    ctrlc::set_handler(move || handle.cancel()).context("cannot watch for Ctrl-C")?;

    let mut failed = Vec::new();
    for package in packages {
        match action(&package, &store, &|| cancellation.is_cancelled()) {
            Ok(done) => output::print(&format!("{done}\n"))?,
            Err(error) if matches!(error.downcast_ref(), Some(Error::Stopped)) => bail!("interrupted"),
            Err(error) => {
                output::tell_error(&format!("{}: {error}", package.name));
                failed.push(package.name);
            }
        }
    }
    ensure!(failed.is_empty(), "correct that, then run the command again for {}", failed.join(" and "));
    Ok(())
}

fn install(package: &Package, store: &Store, stop: Stop) -> Result<String> {
    let Package { name, version, .. } = package;
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message(format!("installing {name} {version}"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    package.install(store, stop)?;
    Ok(format!("{name} {version} is installed"))
}

fn remove(Package { name, .. }: &Package, store: &Store, stop: Stop) -> Result<String> {
    Ok(if store.remove(name, stop)? { format!("removed {name}") } else { format!("{name} is not in the store") })
}

/// An entry of `--format json`.
#[derive(Serialize)]
struct Entry {
    name: &'static str,
    layer: u8,
    technique: Technique,
    licence: &'static str,
    built_in: bool,
    available: bool,
    version: Option<String>,
    reason: Option<String>,
    remedy: Option<String>,
}

impl Entry {
    fn of(analyzer: &dyn Analyzer, store: &Store) -> Self {
        let info = analyzer.info();
        let package = miesc_adapters::packages().find(|package| package.name == info.name);
        let (version, reason, remedy) = match package.map(|package| miesc_adapters::find(&package, store)) {
            Some(Ok(tool)) => (Some(tool.version.to_string()), None, None),
            Some(Err(Trouble { reason, remedy, .. })) => (None, Some(reason), Some(remedy)),
            None => match analyzer.availability() {
                Availability::Ready { version } => (Some(version), None, None),
                Availability::Missing { reason, remedy } => (None, Some(reason), Some(remedy)),
            },
        };
        Self {
            name: info.name,
            layer: info.layer.number(),
            technique: info.technique,
            licence: info.licence,
            built_in: info.built_in,
            available: version.is_some(),
            version,
            reason,
            remedy,
        }
    }

    fn row(&self) -> [String; 5] {
        let status = match (&self.reason, &self.remedy) {
            (Some(reason), Some(remedy)) => one_line(&format!("{reason}; {remedy}")),
            _ if self.built_in => "built in".to_owned(),
            _ => "ready".to_owned(),
        };
        let version = self.version.as_deref().unwrap_or("-");
        [self.name.to_owned(), self.layer.to_string(), version.to_owned(), self.licence.to_owned(), status]
    }
}

fn list(format: Format) -> Result<()> {
    let store = Store::from_env()?;
    let registry = registry::all(CompilerOptions::default(), miesc_fuzz::Options::default(), true)?;
    let entries: Vec<_> = registry.analyzers().iter().map(|analyzer| Entry::of(&**analyzer, &store)).collect();
    if let Format::Json = format {
        return output::print(&(serde_json::to_string_pretty(&entries)? + "\n"));
    }
    let header = ["ANALYZER", "LAYER", "VERSION", "LICENCE", "STATUS"].map(str::to_owned);
    let table = table([header].into_iter().chain(entries.iter().map(Entry::row)).collect());

    let installed = Compilers::new(store.clone(), CompilerOptions::default()).installed();
    let versions: Vec<_> = installed.iter().map(ToString::to_string).collect();
    let compilers = if versions.is_empty() { "none yet".to_owned() } else { versions.join(", ") };
    let confinement = match Confinement::available().why_unconfined() {
        None => "bubblewrap".to_owned(),
        Some(reason) => one_line(&format!("none, because {reason}")),
    };
    let store = store.root().display();
    output::print(&format!(
        "{table}\nCompilers    {compilers} (`miesc audit` fetches those that it needs)\nConfinement  {confinement}\nStore        {store}\n"
    ))
}

fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
