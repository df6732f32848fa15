//! Narrows a view to a contract, a function or a variable.

use miesc_sema::Model;
use miesc_sema::model::{ContractId, FunctionId};
use miesc_syntax::ast::{ContractKind, Item};

use crate::map::{self, Entry};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// `Name` or `path/File.sol:Name`.
    pub contract: Option<String>,
    /// `name`, `Contract.name` or `name(uint256,address)`.
    pub function: Option<String>,
    /// `name` or `name.field`.
    pub variable: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no {kind} `{name}` in the code that was read")]
pub struct UnknownName {
    kind: &'static str,
    name: String,
}

impl Filter {
    /// A misspelt name must not look like a function that does nothing.
    pub fn check(&self, model: &Model) -> Result<(), UnknownName> {
        let unknown = |kind, name: &String| Err(UnknownName { kind, name: name.clone() });
        match self {
            Self { contract: Some(name), .. } if !model.contracts.iter().any(|it| self.is_contract(model, it.id)) => {
                unknown("contract", name)
            }
            Self { function: Some(name), .. } if !model.functions.iter().any(|it| self.is_function(model, it.id)) => {
                unknown("function", name)
            }
            Self { variable: Some(name), .. } if !name.split('.').all(|part| is_declared(model, part)) => {
                unknown("variable", name)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_contract(&self, model: &Model, contract: ContractId) -> bool {
        self.contract.as_deref().is_none_or(|wanted| {
            let (path, name) = wanted.rsplit_once(':').unwrap_or(("", wanted));
            model[contract].name() == name && model.file(model[contract].file).path.ends_with(path)
        })
    }

    pub(super) fn is_function(&self, model: &Model, function: FunctionId) -> bool {
        self.function.as_deref().is_none_or(|wanted| {
            let head = wanted.split('(').next().unwrap_or(wanted);
            let (owner, name) = head.rsplit_once('.').map_or((None, head), |(owner, name)| (Some(owner), name));
            let is_heir =
                |base, owner| model.contracts.iter().any(|it| it.name() == owner && model.inherits(it.id, base));
            let unspaced = |text: &str| text.replace(' ', "");
            model[function].name() == name
                && owner.is_none_or(|owner| model[function].site.contract.is_some_and(|base| is_heir(base, owner)))
                && (head == wanted
                    || unspaced(&map::signature(model, function)).ends_with(&unspaced(&wanted[head.len()..])))
        })
    }

    pub(super) fn is_variable(&self, place: &str) -> bool {
        // A field of a namespace, or of the one struct that holds all state, goes by its own name.
        self.variable
            .as_deref()
            .is_none_or(|wanted| map::overlap(wanted, place) || place.split('.').any(|it| it == wanted))
    }

    pub(crate) fn keeps_function_and_variable(&self, model: &Model, entry: &Entry) -> bool {
        let mut functions = entry.function.iter().chain(&entry.runs);
        let mut places = entry.writes().map(|it| &it.target).chain(entry.reads.iter().map(|it| &it.target));
        (self.function.is_none() || functions.any(|&id| self.is_function(model, id)))
            && (self.variable.is_none() || places.any(|place| self.is_variable(place)))
    }

    /// Whether a contract is the one that is asked for, and has the function and the variable, its bases included.
    pub(super) fn keeps_contract(&self, model: &Model, contract: ContractId) -> bool {
        let bases = || model[contract].linearization.iter().map(|&base| &model[base]);
        let has_field = |item: &Item| {
            let Item::Struct(record) = item else { return false };
            record.fields.iter().filter_map(|field| field.name.as_ref()).any(|it| self.is_variable(&it.name))
        };
        self.is_contract(model, contract)
            && (self.function.is_none() || bases().flat_map(|it| &it.functions).any(|&id| self.is_function(model, id)))
            && (self.variable.is_none()
                || model.state_variables(contract).any(|id| self.is_variable(model[id].name()))
                || bases().flat_map(|it| &it.ast.items).any(has_field))
    }

    /// The contract that is asked for, wherever it lies, or else those in scope.
    pub(super) fn contracts<'m>(&'m self, model: &'m Model) -> impl Iterator<Item = ContractId> {
        let shown = model.contracts.iter().filter(|it| self.contract.is_some() || model.file(it.file).in_scope);
        shown.map(|it| it.id).filter(|&id| self.keeps_contract(model, id))
    }

    pub(super) fn contracts_with_entry_points(&self, model: &Model) -> Vec<ContractId> {
        let named = model.contracts.iter().filter(|it| self.contract.is_some() && self.is_contract(model, it.id));
        named
            .filter(|it| matches!(it.ast.kind, ContractKind::Contract | ContractKind::Abstract))
            .map(|it| it.id)
            .collect()
    }
}

/// As a variable, a constant or the field of a struct.
fn is_declared(model: &Model, name: &str) -> bool {
    let has_field = |item: &Item| match item {
        Item::Struct(record) => record.fields.iter().any(|field| field.name.as_ref().is_some_and(|it| it.name == name)),
        _ => false,
    };
    let of_files = model.project.files.iter().flat_map(|file| &file.unit.items);
    let mut items = of_files.chain(model.contracts.iter().flat_map(|contract| &contract.ast.items));
    // The standard slots of a proxy have no declaration of these names.
    ["implementation", "beacon", "admin"].contains(&name)
        || model.variables.iter().any(|variable| variable.name() == name)
        || items.any(has_field)
}
