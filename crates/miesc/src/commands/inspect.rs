//! `miesc inspect`: views of a project's scope and structure.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, ValueEnum};
use miesc_findings::Outcome;
use miesc_render::inspect::{Format, render};
use miesc_sema::Model;
use miesc_views::inspect::{Filter, View, inspect};

use crate::flags::ScopeArgs;
use crate::output::{self, Destination};

const MAX_GAPS_TOLD: usize = 10;

pub(crate) const EXIT_CODES: &str = "\
Exit codes:
  0  complete
  2  wrong usage, or there is no code
  3  some code could not be read";

#[derive(Args)]
pub(crate) struct InspectArgs {
    #[arg(value_name = "VIEW")]
    view: ViewName,
    /// Files, folders, projects or verified-source bundles [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this contract, as Name or path/File.sol:Name
    #[arg(long, value_name = "NAME")]
    contract: Option<String>,
    /// Only what leads to or from this function, as name, Contract.name or name(uint256)
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only what touches this variable, as name or name.field
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    /// `mermaid` and `dot` are for the graphs [default: by the ending of --output, else text, or json for `facts`]
    #[arg(short, long, value_parser = formats(), ignore_case = true)]
    format: Option<Format>,
    /// Write the view to FILE and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum ViewName {
    /// Lines of code, complexity and features of each file
    Summary,
    /// Who may call each function, and what it checks, writes and pays
    EntryPoints,
    /// Who writes and reads each variable
    State,
    /// The call graph
    Calls,
    /// The graph of bases
    Inheritance,
    /// Storage slots and namespaces
    Layout,
    /// All of these, as one document for scripts
    Facts,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let names = Format::ALL.map(|(_, name, others)| PossibleValue::new(name).aliases(others.iter().copied()));
    PossibleValuesParser::new(names).map(|name| Format::named(&name).expect("it is a possible value"))
}

pub(crate) fn run(args: InspectArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let InspectArgs { view, paths, contract, function, variable, format, output, scope } = args;
    let view = match view {
        ViewName::Summary => View::Summary,
        ViewName::EntryPoints => View::EntryPoints,
        ViewName::State => View::State,
        ViewName::Calls => View::Calls,
        ViewName::Inheritance => View::Inheritance,
        ViewName::Layout => View::Layout,
        ViewName::Facts => View::Facts,
    };
    let by_ending = || Format::named(output.as_ref()?.extension()?.to_str()?);
    let format = format.or_else(by_ending).unwrap_or(if view == View::Facts { Format::Json } else { Format::Text });
    let is_graph = matches!(view, View::Calls | View::Inheritance);
    ensure!(
        is_graph || !format.is_for_graphs(),
        "only `calls` and `inheritance` are graphs; choose text, json or markdown"
    );

    let run = scope.prepare(paths, matches)?;
    let destination = Destination::open(output.as_deref(), &run.options)?;
    let project = run.project()?;
    if project.files_in_scope().next().is_none() {
        let problems: Vec<_> = project.problems.iter().take(MAX_GAPS_TOLD).map(ToString::to_string).collect();
        bail!("there is no code to inspect: {}", problems.join("; "));
    }
    // The pool's threads have the stack that the analysis needs.
    let inspection =
        rayon::scope(|_| inspect(&Model::build(&project), view, &Filter { contract, function, variable }))?;
    let text = render(&inspection, format);
    destination.write_as(
        if format == Format::Text { miesc_render::Format::Text } else { miesc_render::Format::Json },
        &text,
    )?;
    inspection.gaps.iter().take(MAX_GAPS_TOLD).for_each(|gap| output::tell_error(gap));
    Ok(ExitCode::from(if inspection.complete { Outcome::Passed } else { Outcome::Incomplete } as u8))
}
