//! Writes down who may call what today, as policies.

use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::threats::Access;
use miesc_sema::Model;
use miesc_sema::model::ContractId;
use miesc_views::access::{Need, NeedKind};
use miesc_views::map::{CodeMap, Entry, Options};

use super::file::{FIRST_CALLER, HOLDER, Policy, PolicyFile, SIGNATURE, VERSION};

const HEADING: &str = "\
# Who may call what, as `miesc init --policies` found it. `miesc scan` reports a function that lets anyone else in.
# Read it before you commit it: it records the code as it is, and not as it should be.

";

/// The text of the file. `None` if no function is guarded. Call it on a thread of the pool.
pub fn baseline(model: &Model) -> Option<String> {
    let map = CodeMap::build(model, &Options::default(), || false);
    let mut by_contract: BTreeMap<ContractId, Vec<&Entry>> = BTreeMap::new();
    for entry in map.entries().filter(|it| !it.is_deployment && !it.is_read_only && it.module_of.is_none()) {
        by_contract.entry(entry.contract).or_default().push(entry);
    }
    let (mut policies, mut ids) = (Vec::new(), BTreeSet::new());
    for (&contract, entries) in &by_contract {
        // A policy for a base also holds in its heirs, where an override may differ. The heirs have their own.
        if by_contract.keys().any(|&other| other != contract && model.inherits(other, contract)) {
            continue;
        }
        for mut policy in of_contract(model, contract, entries) {
            let stem = policy.id.clone();
            let mut numbered = (2..).map(|number| format!("{stem}-{number}"));
            while !ids.insert(policy.id.clone()) {
                policy.id = numbered.next()?;
            }
            policies.push(policy);
        }
    }
    if policies.is_empty() {
        return None;
    }
    Some(HEADING.to_owned() + &toml::to_string_pretty(&PolicyFile { version: VERSION, policies }).ok()?)
}

fn of_contract(model: &Model, contract: ContractId, entries: &[&Entry]) -> Vec<Policy> {
    let name = model[contract].name();
    let has_namesake = model.contracts.iter().any(|other| other.id != contract && other.name() == name);
    let path = model.file(model[contract].file).path.trim_start_matches("../");
    let mut groups: BTreeMap<Vec<String>, Vec<String>> = BTreeMap::new();
    for entry in entries {
        let is_overloaded = model.members(contract, &entry.name).len() > 1
            && model.effective_functions(contract).iter().filter(|&&id| model[id].name() == entry.name).count() > 1;
        let function = if is_overloaded { entry.signature(model) } else { entry.name.clone() };
        if let Some(allowed) = allowed(entry, name) {
            groups.entry(allowed).or_default().push(function);
        }
    }
    let policy = |(allowed, functions): (Vec<String>, _)| {
        let words = allowed.join("-or-");
        let words: String = words.chars().filter(|it| it.is_ascii_alphanumeric() || "-_.".contains(*it)).collect();
        let is_weak = allowed.iter().any(|it| it == HOLDER);
        Policy {
            id: format!("{}.{words}", name.replace('$', "_")),
            message: format!("Only {} may call this function", allowed.join(" or ")),
            // A change to how a balance is tested can look like the loss of this guard.
            severity: if is_weak { "medium" } else { "high" }.to_owned(),
            contract: Some(if has_namesake { format!("{path}:{name}") } else { name.to_string() }),
            functions,
            only: Some(allowed),
            ..Policy::default()
        }
    };
    groups.into_iter().map(policy).collect()
}

/// For each way in, the most that it asks for. `None` if some way asks for nothing that a policy can name.
fn allowed(entry: &Entry, home: &str) -> Option<Vec<String>> {
    if matches!(entry.callers.access(), Access::Anyone | Access::Unknown) || entry.callers.is_nobody() {
        return None;
    }
    let name = |need: &Need| match need.kind {
        NeedKind::Role if need.contract.as_deref() == Some(home) => Some((0, need.name.clone())),
        NeedKind::Role => Some((0, need.id())),
        NeedKind::FirstCall => Some((1, FIRST_CALLER.to_owned())),
        NeedKind::Signature | NeedKind::Preimage => Some((2, SIGNATURE.to_owned())),
        NeedKind::Account | NeedKind::Record | NeedKind::Approval => Some((3, HOLDER.to_owned())),
        _ => None,
    };
    let names: Option<BTreeSet<_>> =
        entry.callers.iter().map(|way| Some(way.iter().filter_map(name).min()?.1)).collect();
    Some(names?.into_iter().collect())
}
