//! `miesc rules` and `miesc explain`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use miesc_driver::registry;
use miesc_driver::settings::format_among;
use miesc_findings::{Check, catalog};
use miesc_render::Format;
use miesc_render::rules::{self, Page};

use crate::output;

#[derive(Args)]
pub(crate) struct ListArgs {
    /// `json` and `markdown` hold every explanation too
    #[arg(long, value_parser = format_among(rules::FORMATS), default_value = "text")]
    format: Format,
}

#[derive(Args)]
pub(crate) struct ExplainArgs {
    /// A weakness (`reentrancy`), a rule's name, or a tag (`SWC-107`)
    id: String,
}

pub(crate) fn list(args: &ListArgs) -> Result<ExitCode> {
    output::print(&rules::render(&registry::checks(), args.format))?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn explain(ExplainArgs { id }: &ExplainArgs) -> Result<ExitCode> {
    let checks = registry::checks();
    let pages: Vec<_> = Page::find(&checks, id).iter().map(Page::markdown).collect();
    if pages.is_empty() {
        let guess = nearest(&checks, id).map(|name| format!("did you mean `{name}`? ")).unwrap_or_default();
        bail!("`{id}` is no weakness, rule or tag; {guess}`miesc rules` lists them");
    }
    output::print(&pages.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn nearest(checks: &[Check], id: &str) -> Option<&'static str> {
    let names = catalog::all().iter().map(|weakness| weakness.id.as_str()).chain(checks.iter().map(|check| check.name));
    let likeness = |name| if id.len() > 3 && str::contains(name, id) { 0.9 } else { strsim::jaro(name, id) };
    let best = names.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(likeness, _)| *likeness > 0.8).map(|(_, name)| name)
}
