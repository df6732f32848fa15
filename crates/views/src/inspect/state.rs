//! Who writes and reads each variable, and from which entry points.

use itertools::Itertools;
use miesc_findings::threats::Place;
use miesc_sema::Model;
use miesc_sema::model::{ContractId, FunctionId, VariableId};
use miesc_syntax::Loc;
use serde::Serialize;

use super::Filter;
use super::entry_points::is_shown;
use crate::access::Ways;
use crate::map::{CodeMap, Entry, Step, on_one_line};

#[derive(Serialize)]
pub struct Variable {
    pub contract: String,
    pub name: String,
    /// Null for storage that is addressed by slot, as a namespace is. Nor has that a place.
    #[serde(rename = "type")]
    pub ty: Option<String>,
    pub place: Option<Place>,
    /// Whether the compiler gives it a getter.
    pub public: bool,
    pub writers: Vec<Use>,
    pub readers: Vec<Use>,
}

/// What one entry point does with a variable.
#[derive(Serialize)]
pub struct Use {
    pub entry_point: String,
    /// Who can have it done, with code between backticks.
    pub callers: String,
    /// The fields that it touches, as `market.fee`.
    pub parts: Vec<String>,
    /// The functions that hold the reads or writes.
    pub functions: Vec<String>,
    /// Of the writes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<Place>,
}

/// A declared variable, or a name in storage that is addressed by slot.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Declared(VariableId),
    Slot(String),
}

impl Key {
    fn new(variable: Option<VariableId>, place: &str) -> Self {
        let is_path = place.chars().all(|it| it.is_alphanumeric() || "_$.".contains(it));
        let root = place.split('.').next().filter(|_| is_path).unwrap_or(place);
        variable.map_or_else(|| Self::Slot(root.to_owned()), Self::Declared)
    }
}

pub(super) fn variables(model: &Model, map: &CodeMap, filter: &Filter) -> Vec<Variable> {
    let mut found = Vec::new();
    for sheet in &map.sheets {
        // Facets share their variables.
        let entries: Vec<_> = sheet.entries.iter().filter(|entry| is_shown(model, filter, entry)).collect();
        if let Some(first) = entries.first() {
            found.extend(of_contract(model, first.contract, &entries, filter));
        }
    }
    found
}

fn of_contract(model: &Model, contract: ContractId, entries: &[&Entry], filter: &Filter) -> Vec<Variable> {
    let only_function = Filter { variable: None, ..filter.clone() };
    let (mut writers, mut readers) = (Vec::new(), Vec::new());
    for entry in entries.iter().filter(|entry| only_function.keeps_function_and_variable(model, entry)) {
        let writes = entry.writes().filter(|step| filter.is_variable(&step.target));
        let writes = writes.into_group_map_by(|step| Key::new(step.variable, &step.target));
        writers.extend(writes.into_iter().map(|(key, steps)| (key, writer(model, entry, &steps))));
        let reads = entry.reads.iter().filter(|read| filter.is_variable(&read.target));
        for (key, reads) in reads.into_group_map_by(|read| Key::new(read.variable, &read.target)) {
            let touches = reads.iter().map(|read| (&read.target, read.function));
            readers.push((key, use_of(model, entry, entry.callers_in_words(model), touches)));
        }
    }
    let (mut writers, mut readers) = (writers.into_iter().into_group_map(), readers.into_iter().into_group_map());
    let name = |key: &Key| match key {
        Key::Declared(id) => model[*id].name().to_string(),
        Key::Slot(name) => name.clone(),
    };
    let declared = model.state_variables(contract).filter(|&id| !model[id].is_constant()).map(Key::Declared);
    let keys: Vec<_> =
        declared.chain(writers.keys().chain(readers.keys()).cloned().sorted_by_key(name)).unique().collect();
    let mut found = Vec::new();
    for key in keys {
        let (writers, readers) = (writers.remove(&key).unwrap_or_default(), readers.remove(&key).unwrap_or_default());
        let is_unused = writers.is_empty() && readers.is_empty();
        if is_unused && (filter.function.is_some() || !filter.is_variable(&name(&key))) {
            continue;
        }
        let declaration = if let Key::Declared(id) = key { Some(&model[id]) } else { None };
        found.push(Variable {
            contract: model[contract].name().to_string(),
            name: name(&key),
            ty: declaration.map(|it| on_one_line(model.text(Loc::new(it.site.file, it.ast.ty.span)))),
            place: declaration.map(|it| Place::new(model.project, it.loc())),
            public: declaration.is_some_and(|it| it.is_public()),
            writers,
            readers,
        });
    }
    found
}

/// `steps` are writes that the entry point makes.
pub fn writer(model: &Model, entry: &Entry, steps: &[&Step]) -> Use {
    let ways = steps.iter().fold(Ways::NOBODY, |ways, step| ways.or(&step.callers));
    let is_as_entry = entry.is_deployment || ways == entry.callers;
    let callers = if is_as_entry { entry.callers_in_words(model) } else { ways.words(model[entry.contract].name()) };
    Use {
        places: steps.iter().map(|step| Place::new(model.project, step.loc)).unique().collect(),
        ..use_of(model, entry, callers, steps.iter().map(|step| (&step.target, step.function)))
    }
}

fn use_of<'e>(
    model: &Model,
    entry: &Entry,
    callers: String,
    touches: impl Iterator<Item = (&'e String, Option<FunctionId>)> + Clone,
) -> Use {
    Use {
        entry_point: entry.name.clone(),
        callers,
        parts: touches.clone().map(|(part, _)| part).unique().cloned().collect(),
        functions: touches.filter_map(|(_, id)| Some(model[id?].name().to_owned())).unique().collect(),
        places: Vec::new(),
    }
}
