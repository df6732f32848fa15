//! Which contract inherits which, and in what order.

use std::collections::BTreeSet;

use miesc_findings::threats::Place;
use miesc_sema::Model;
use miesc_sema::model::{Contract, ContractId, Site, Symbol};
use miesc_syntax::Loc;
use miesc_syntax::ast::ContractKind;
use serde::Serialize;

use super::Filter;

#[derive(Serialize)]
pub struct Lineage {
    pub contract: String,
    pub kind: &'static str,
    pub place: Place,
    pub in_scope: bool,
    /// Its direct bases as they are written, by their positions in this list.
    pub bases: Vec<usize>,
    /// All of its bases, in the order in which `super` reaches them.
    pub linearization: Vec<String>,
    /// The bases whose source is missing.
    pub missing_bases: Vec<String>,
    /// If a function is asked for: the contracts that have a body for it, in the same order. The first one's runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub definitions: Vec<String>,
}

/// The contracts that are asked for, with their bases and their heirs.
pub(super) fn lineages(model: &Model, filter: &Filter) -> Vec<Lineage> {
    let chosen: BTreeSet<_> = filter.contracts(model).collect();
    let is_heir =
        |it: &&Contract| model.file(it.file).in_scope && it.linearization.iter().any(|base| chosen.contains(base));
    let heirs = model.contracts.iter().filter(is_heir).map(|it| it.id);
    let bases = chosen.iter().flat_map(|&id| model[id].linearization.iter().copied());
    let shown: Vec<_> = bases.chain(heirs).collect::<BTreeSet<_>>().into_iter().collect();
    shown.iter().map(|&id| lineage(model, &model[id], &shown, filter)).collect()
}

fn lineage(model: &Model, contract: &Contract, shown: &[ContractId], filter: &Filter) -> Lineage {
    let site = Site { file: contract.file, contract: None };
    let direct = contract.ast.bases.iter().filter_map(|base| match model.lookup_path(site, &base.path).first()? {
        Symbol::Contract(id) => shown.binary_search(id).ok(),
        _ => None,
    });
    let defines = |base: &&ContractId| {
        let mut functions = model[**base].functions.iter().filter(|_| filter.function.is_some());
        functions.any(|&id| model[id].ast.body.is_some() && filter.is_function(model, id))
    };
    let name = |&id: &ContractId| model[id].name().to_string();
    Lineage {
        contract: contract.name().to_string(),
        kind: match contract.ast.kind {
            ContractKind::Contract => "contract",
            ContractKind::Abstract => "abstract",
            ContractKind::Interface => "interface",
            ContractKind::Library => "library",
        },
        place: Place::new(model.project, Loc::new(contract.file, contract.ast.span)),
        in_scope: model.file(contract.file).in_scope,
        bases: direct.collect(),
        linearization: contract.linearization[1..].iter().map(name).collect(),
        missing_bases: contract.missing_bases.iter().map(ToString::to_string).collect(),
        definitions: contract.linearization.iter().filter(defines).map(name).collect(),
    }
}
