//! What `miesc inspect` shows: views of a project's scope and structure.

pub mod calls;
pub mod entry_points;
mod filter;
pub mod inheritance;
pub mod layout;
pub mod state;
pub mod summary;

use std::cell::LazyCell;

pub use filter::{Filter, UnknownName};
use miesc_sema::Model;
use serde::Serialize;

use crate::map::{CodeMap, Options};

/// Raised when a field is removed or changes its meaning. Fields may be added without that.
pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Summary,
    EntryPoints,
    State,
    Calls,
    Inheritance,
    Layout,
    /// All the others.
    Facts,
}

/// Only the views that were asked for are present. Names in it come from audited code, and are as untrusted.
#[derive(Serialize)]
pub struct Inspection {
    pub schema_version: u32,
    /// Whether all code was read and analysed.
    pub complete: bool,
    /// What was not.
    pub gaps: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Vec<summary::FileSummary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_points: Option<Vec<entry_points::EntryPoint>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Vec<state::Variable>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<calls::CallGraph>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inheritance: Option<Vec<inheritance::Lineage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<Vec<layout::ContractLayout>>,
    /// Whether a function or a variable was asked for, so that there is room for every detail.
    #[serde(skip)]
    pub is_narrowed: bool,
}

/// Call it on a thread of the pool, which has the stack that tracing needs.
pub fn inspect(model: &Model, view: View, filter: &Filter) -> Result<Inspection, UnknownName> {
    filter.check(model)?;
    let options = Options { also: filter.contracts_with_entry_points(model), ..Options::default() };
    let map = LazyCell::new(|| CodeMap::build(model, &options, || false));
    let shows = |wanted| view == wanted || view == View::Facts;
    let mut inspection = Inspection {
        schema_version: SCHEMA_VERSION,
        complete: true,
        gaps: gaps(model),
        summary: shows(View::Summary).then(|| summary::files(model, filter)),
        entry_points: shows(View::EntryPoints).then(|| entry_points::all(model, &map, filter)),
        state: shows(View::State).then(|| state::variables(model, &map, filter)),
        calls: shows(View::Calls).then(|| calls::graph(model, &map, filter)),
        inheritance: shows(View::Inheritance).then(|| inheritance::lineages(model, filter)),
        layout: shows(View::Layout).then(|| layout::contracts(model, filter)),
        is_narrowed: filter.function.is_some() || filter.variable.is_some(),
    };
    if [View::EntryPoints, View::State, View::Calls].into_iter().any(shows) {
        let broke = |name| format!("the analysis of {name} broke, which is a fault of MIESC's");
        inspection.gaps.extend(map.failed.iter().map(broke));
    }
    let unplaced = inspection.layout.iter().flatten().filter_map(|it| Some((&it.contract, it.problem.as_ref()?)));
    inspection.gaps.extend(unplaced.map(|(name, problem)| format!("the layout of {name} is not known: {problem}")));
    inspection.complete = inspection.gaps.is_empty();
    Ok(inspection)
}

fn gaps(model: &Model) -> Vec<String> {
    let unread = model.project.problems.iter().filter(|problem| problem.kind.makes_incomplete());
    let unparsed = model.project.files.iter().filter(|file| !file.errors.is_empty());
    let unparsed = unparsed.map(|file| format!("{} has a syntax error; `miesc scan` shows it", file.path));
    unread.map(ToString::to_string).chain(unparsed).collect()
}
