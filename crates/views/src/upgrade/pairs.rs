//! Which contract of a new version succeeds which of the old.

use std::collections::{BTreeMap, BTreeSet};

use miesc_project::Project;
use miesc_sema::Model;
use miesc_sema::model::{Contract, ContractId};
use miesc_syntax::Loc;
use miesc_syntax::ast::{ContractKind, Item};
use rustc_hash::FxHashMap;

use miesc_sema::{natspec, proxy};

#[derive(Default)]
pub struct Pairing {
    /// Old, then new.
    pub pairs: Vec<(ContractId, ContractId)>,
    /// The names of contracts that are left out, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
}

/// The contracts in scope that `Name` or `path/File.sol:Name` refers to.
pub fn named(model: &Model, name: &str) -> Vec<ContractId> {
    let (path, name) = name.rsplit_once(':').unwrap_or(("", name));
    stateful(model).filter(|it| it.name() == name && model.file(it.file).path.ends_with(path)).map(|it| it.id).collect()
}

pub fn pair(old: &Model, new: &Model) -> Pairing {
    let (olds, news) = (finals(old), finals(new));
    let mut by_name: FxHashMap<&str, Vec<&Contract>> = FxHashMap::default();
    stateful(old).for_each(|contract| by_name.entry(contract.name()).or_default().push(contract));
    let mut by_stem: FxHashMap<&str, Vec<&Contract>> = FxHashMap::default();
    olds.iter().for_each(|&contract| by_stem.entry(stem(contract.name())).or_default().push(contract));

    let predecessor = |contract: &Contract| {
        let declared = natspec::tag(new, Loc::new(contract.file, contract.ast.span), "oz-upgrades-from");
        let declared = declared.and_then(|name| by_name.get(name.rsplit(':').next()?));
        let candidates =
            by_name.get(contract.name().as_str()).or(declared).or_else(|| by_stem.get(stem(contract.name())));
        let candidates = candidates.or((olds.len() == 1 && news.len() == 1).then_some(&olds))?;
        // Of several namesakes, the one whose path ends most alike; and of several versions, the latest.
        let folders =
            |model: &Model, it: &Contract| model.file(it.file).path.rsplit('/').map(str::to_owned).collect::<Vec<_>>();
        let likeness =
            |it: &Contract| folders(old, it).iter().zip(folders(new, contract)).take_while(|(a, b)| *a == b).count();
        candidates.iter().max_by_key(|it| (it.name().len(), it.name(), likeness(it))).map(|it| it.id)
    };
    let mut pairing = Pairing::default();
    for contract in &news {
        match predecessor(contract) {
            Some(before) => pairing.pairs.push((before, contract.id)),
            None => pairing.left_out.push((contract.name().to_string(), "it is only in the new version")),
        }
    }
    let gone = olds.iter().filter(|it| pairing.pairs.iter().all(|&(before, _)| before != it.id));
    pairing.left_out.extend(gone.map(|it| (it.name().to_string(), "nothing in the new version succeeds it")));

    // Contracts that are deployed afresh may change as they like.
    let is_upgraded =
        |&(before, after): &_| proxy::is_written_for_proxy(old, before) || proxy::is_written_for_proxy(new, after);
    if pairing.pairs.iter().any(is_upgraded) {
        let others = pairing.pairs.extract_if(.., |pair| !is_upgraded(pair));
        pairing
            .left_out
            .extend(others.map(|(_, after)| (new[after].name().to_string(), "it is not written for a proxy")));
    }
    pairing
}

fn stateful<'m>(model: &'m Model) -> impl Iterator<Item = &'m Contract<'m>> {
    let has_storage = |it: &&Contract| matches!(it.ast.kind, ContractKind::Contract | ContractKind::Abstract);
    model.contracts.iter().filter(has_storage).filter(|it| model.file(it.file).in_scope)
}

/// Those that nothing in scope inherits, and those that may be deployed themselves.
fn finals<'m>(model: &'m Model) -> Vec<&'m Contract<'m>> {
    let has_initializer =
        |it: &Contract| it.functions.iter().any(|&id| model[id].is_entry() && model[id].is_initializer());
    stateful(model).filter(|it| !model.is_base(it.id) || model.is_deployable(it.id) && has_initializer(it)).collect()
}

/// Contracts in scope whose names differ only in their version, as `Box` and `BoxV2` do.
pub fn versions(project: &Project) -> Vec<Vec<&str>> {
    let mut by_stem: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for item in project.files_in_scope().flat_map(|file| &file.unit.items) {
        if let Item::Contract(contract) = item
            && !matches!(contract.kind, ContractKind::Interface | ContractKind::Library)
        {
            by_stem.entry(stem(&contract.name.name)).or_default().insert(contract.name.name.as_str());
        }
    }
    by_stem.into_values().filter(|names| names.len() > 1).map(Vec::from_iter).collect()
}

/// `Box` for `Box`, `BoxV2` and `Box_v2`.
fn stem(name: &str) -> &str {
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
    unnumbered.strip_suffix(['V', 'v']).filter(|_| unnumbered != name).map_or(name, |stem| stem.trim_end_matches('_'))
}
