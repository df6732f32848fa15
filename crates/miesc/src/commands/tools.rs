//! `miesc tools`: which analyzers can run, and installing those that cannot.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish};
use miesc_adapters::{Options, Profile, Trouble};
use miesc_engine::{Analyzer, Availability, Registry};
use miesc_render::one_line;
use miesc_server::AnalyzerEntry;
use miesc_toolchain::{CompilerOptions, Compilers, Confinement, Error, Package, RELEASE_SITE, Stop, Store};

use crate::{interrupt, output, registry, settings};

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
        /// Where release archives come from; with `none`, only package registries are used
        #[arg(long, env = "MIESC_RELEASE_MIRROR", value_name = "URL|none", default_value = RELEASE_SITE)]
        release_mirror: String,
    },
    /// Delete tools from the store
    Remove {
        #[arg(value_name = "NAME", value_parser = tool_names(), required = true)]
        names: Vec<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

fn tool_names() -> PossibleValuesParser {
    PossibleValuesParser::new(miesc_adapters::profiles().map(|profile| profile.info.name))
}

pub(crate) fn run(ToolsArgs { action, format }: ToolsArgs) -> Result<ExitCode> {
    let is_among = |names: &[String], profile: &Profile| names.iter().any(|name| name == profile.info.name);
    match action {
        None => list(format),
        Some(Action::Install { names, recommended, release_mirror }) => {
            let site = Some(release_mirror.as_str()).filter(|site| *site != "none");
            let wanted = miesc_adapters::profiles().filter(|it| is_among(&names, it) || recommended && it.recommended);
            let packages = wanted.flat_map(|profile| [profile.needs, vec![profile.package], profile.extras].concat());
            change(packages, |package, store, stop| match install(package, store, site, stop) {
                Err(error) if error.is_out_of_reach() && !names.iter().any(|name| name == package.name) => {
                    output::tell_warning(&format!("{} is left out: {error}", package.name));
                    Ok(None)
                }
                outcome => outcome.map(Some),
            })
        }
        Some(Action::Remove { names }) => {
            let named = miesc_adapters::profiles().filter(|profile| is_among(&names, profile));
            let packages = named.flat_map(|profile| [vec![profile.package], profile.extras].concat());
            change(packages, |package, store, stop| remove(package, store, stop).map(Some))
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Applies `action` to each package once, and prints what it says. One that fails does not stop the rest.
fn change(
    packages: impl Iterator<Item = Package>,
    action: impl Fn(&Package, &Store, Stop) -> Result<Option<String>, Error>,
) -> Result<()> {
    let (store, cancellation) = (Store::from_env()?, interrupt::watch()?);
    let (mut seen, mut failed) = (BTreeSet::new(), Vec::new());
    for package in packages.filter(|package| seen.insert(package.name)) {
        match action(&package, &store, &|| cancellation.is_cancelled()) {
            Ok(None) => {}
            Ok(Some(done)) => output::print(&format!("{done}\n"))?,
            Err(Error::Stopped) => bail!("interrupted"),
            Err(error) => {
                output::tell_error(&format!("{}: {error}", package.name));
                failed.push(package.name);
            }
        }
    }
    ensure!(failed.is_empty(), "correct that, then run the command again for {}", failed.join(" and "));
    Ok(())
}

fn install(package: &Package, store: &Store, release_site: Option<&str>, stop: Stop) -> Result<String, Error> {
    let Package { name, version, .. } = package;
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.set_message(format!("installing {name} {version}"));
    spinner.enable_steady_tick(Duration::from_millis(100));
    package.install(store, release_site, stop)?;
    Ok(format!("{name} {version} is installed"))
}

fn remove(Package { name, .. }: &Package, store: &Store, stop: Stop) -> Result<String, Error> {
    Ok(if store.remove(name, stop)? { format!("removed {name}") } else { format!("{name} is not in the store") })
}

fn entry(analyzer: &dyn Analyzer, store: &Store) -> AnalyzerEntry {
    let info = analyzer.info();
    let profile = miesc_adapters::profiles().find(|profile| profile.info.name == info.name);
    let (version, reason, remedy) = match profile.as_ref().map(|profile| profile.find(store)) {
        Some(Ok(tool)) => (Some(tool.version.to_string()), None, None),
        Some(Err(Trouble { reason, remedy, .. })) => (None, Some(reason), Some(remedy)),
        None => match analyzer.availability() {
            Availability::Ready { version } => (Some(version), None, None),
            Availability::Missing { reason, remedy } => (None, Some(reason), Some(remedy)),
        },
    };
    AnalyzerEntry {
        name: info.name,
        layer: info.layer.number(),
        technique: info.technique,
        licence: info.licence,
        built_in: info.built_in,
        available: version.is_some(),
        recommended: profile.as_ref().is_some_and(|profile| profile.recommended),
        tried: profile.is_none_or(|profile| profile.tried),
        version,
        reason,
        remedy,
    }
}

fn row(entry: &AnalyzerEntry) -> [String; 5] {
    let status = match (&entry.reason, &entry.remedy) {
        (Some(reason), Some(remedy)) => one_line(&format!("{reason}; {remedy}")),
        _ if entry.built_in => "built in".to_owned(),
        _ => "ready".to_owned(),
    };
    let version = entry.version.as_deref().unwrap_or("-");
    let name = format!("{}{}", entry.name, if entry.tried { "" } else { "*" });
    [name, entry.layer.to_string(), version.to_owned(), entry.licence.to_owned(), status]
}

pub(crate) fn entries(registry: &Registry, store: &Store) -> Vec<AnalyzerEntry> {
    registry.analyzers().iter().map(|analyzer| entry(&**analyzer, store)).collect()
}

fn list(format: Format) -> Result<()> {
    let store = Store::from_env()?;
    let model = settings::ambient(None)?.settings.model_options();
    let registry =
        registry::all(CompilerOptions::default(), miesc_fuzz::Options::default(), Options::default(), model)?;
    let entries = entries(&registry, &store);
    if let Format::Json = format {
        return output::print(&(serde_json::to_string_pretty(&entries)? + "\n"));
    }
    let header = ["ANALYZER", "LAYER", "VERSION", "LICENCE", "STATUS"].map(str::to_owned);
    let table = table([header].into_iter().chain(entries.iter().map(row)).collect());

    let installed = Compilers::new(store.clone(), CompilerOptions::default()).installed();
    let versions: Vec<_> = installed.iter().map(ToString::to_string).collect();
    let compilers = if versions.is_empty() { "none yet".to_owned() } else { versions.join(", ") };
    let confinement = match Confinement::available().why_unconfined() {
        None => "bubblewrap".to_owned(),
        Some(reason) => one_line(&format!("none, because {reason}")),
    };
    let store = store.root().display();
    output::print(&format!(
        "{table}\n* Its adapter was written from the tool's source, and has never been run against the real tool.\n\nCompilers    {compilers} (`miesc audit` fetches those that it needs)\nConfinement  {confinement}\nStore        {store}\n"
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
