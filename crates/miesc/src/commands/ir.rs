//! `miesc ir`, which shows what the static analyzer makes of code.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use miesc_project::{LoadOptions, Project};
use miesc_sema::{Facts, Model, ir, survey};

use crate::output;

#[derive(Args)]
pub(crate) struct IrArgs {
    /// Files, folders or projects [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only functions of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show each entry point's steps, with calls inlined, and who can reach them
    #[arg(long)]
    trace: bool,
}

pub(crate) fn print(IrArgs { paths, function, trace }: IrArgs) -> Result<ExitCode> {
    let is_wanted = |name: &str| function.as_ref().is_none_or(|wanted| wanted == name);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(miesc_syntax::STACK_BYTES).build()?;
    let text = pool.install(|| -> Result<String> {
        let project = Project::load(&LoadOptions { paths, ..LoadOptions::default() })?;
        let model = Model::build(&project);
        Ok(if trace { traces(&model, &is_wanted) } else { bodies(&model, &is_wanted) })
    })?;
    ensure!(!text.is_empty(), "no such function was found; `miesc scan` says which files can be read");
    // Names are ASCII and strings are escaped, so nothing in it can act on a terminal.
    output::print(&text)?;
    Ok(ExitCode::SUCCESS)
}

fn bodies(model: &Model, is_wanted: &impl Fn(&str) -> bool) -> String {
    let in_scope = model.functions.iter().filter(|it| model.file(it.site.file).in_scope && it.ast.body.is_some());
    in_scope.filter(|function| is_wanted(function.name())).map(|function| ir::print(model, function.id)).collect()
}

fn traces(model: &Model, is_wanted: &(impl Fn(&str) -> bool + Sync)) -> String {
    let of_contract = |facts: &Facts| {
        let contract = facts.contract.map(|id| format!("{}.", model[id].name())).unwrap_or_default();
        let entries = facts.entries.iter().filter(|entry| is_wanted(facts.name(entry.id)));
        entries.map(|entry| contract.clone() + &facts.print(entry)).collect::<String>()
    };
    survey(model, || false, of_contract).into_iter().filter_map(|surveyed| surveyed.result).collect()
}
