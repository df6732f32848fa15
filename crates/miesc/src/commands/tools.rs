//! `miesc tools`: which analyzers can run, and installing those that cannot.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressFinish};
use miesc_driver::settings::format_among;
use miesc_driver::tools;
use miesc_render::tools::FORMATS;
use miesc_render::{Format, json};
use miesc_toolchain::{Error, Package, RELEASE_SITE, Stop, Store};

use crate::flags::ModelArgs;
use crate::{interrupt, output};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct ToolsArgs {
    #[command(subcommand)]
    action: Option<Action>,
    /// The list's format
    #[arg(short, long, value_parser = format_among(FORMATS), ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    model: ModelArgs,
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

fn tool_names() -> PossibleValuesParser {
    PossibleValuesParser::new(tools::names())
}

pub(crate) fn run(ToolsArgs { action, format, model }: ToolsArgs) -> Result<ExitCode> {
    match action {
        None => list(format, model),
        Some(Action::Install { names, recommended, release_mirror }) => {
            let site = Some(release_mirror.as_str()).filter(|site| *site != "none");
            let packages = tools::packages_to_install(&names, recommended);
            change(packages, |package, store, stop| match install(package, store, site, stop) {
                Err(error) if error.is_out_of_reach() && !names.iter().any(|name| name == package.name) => {
                    output::tell_warning(&format!("{} is left out: {error}", package.name));
                    Ok(None)
                }
                outcome => outcome.map(Some),
            })
        }
        Some(Action::Remove { names }) => {
            let packages = tools::packages_to_remove(&names);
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

fn list(format: Format, model: ModelArgs) -> Result<()> {
    let analyzers = tools::analyzers(&model.resolve(None)?)?;
    output::print(&match format {
        Format::Json => json::pretty(&analyzers),
        _ => miesc_render::tools::text(&analyzers, &tools::machine()?),
    })
}
