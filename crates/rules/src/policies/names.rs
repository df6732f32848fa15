//! What the names in a policy stand for.

use miesc_sema::Model;
use miesc_sema::model::ContractId;
use miesc_views::access::{Need, NeedKind};
use miesc_views::map::{self, CodeMap, Entry, Step, StepKind};

use super::file::{FIRST_CALLER, HOLDER, Policy, SIGNATURE};

/// A policy for a base holds in each of its heirs.
fn is_about(model: &Model, policy: &Policy, contract: ContractId) -> bool {
    policy.contract.as_deref().is_none_or(|wanted| {
        let (path, name) = wanted.rsplit_once(':').unwrap_or(("", wanted));
        let mut bases = model[contract].linearization.iter().map(|&base| &model[base]);
        bases.any(|base| base.name() == name && model.file(base.file).path.ends_with(path))
    })
}

/// Deployments included. A module is judged as part of the contract that runs it.
fn in_contracts<'m>(model: &'m Model, map: &'m CodeMap, policy: &'m Policy) -> impl Iterator<Item = &'m Entry> + Clone {
    let entries = map.sheets.iter().flat_map(|sheet| &sheet.entries);
    entries.filter(|entry| entry.module_of.is_none() && is_about(model, policy, entry.contract))
}

/// The entry points that a policy is about.
pub(super) fn entries<'m>(model: &'m Model, map: &'m CodeMap, policy: &'m Policy) -> impl Iterator<Item = &'m Entry> {
    let is_among = |names: &[String], entry| names.iter().any(|name| is_function(model, entry, name));
    in_contracts(model, map, policy).filter(move |entry| {
        let is_chosen =
            if policy.functions.is_empty() { !entry.is_read_only } else { is_among(&policy.functions, entry) };
        is_chosen && !entry.is_deployment && !is_among(&policy.except, entry)
    })
}

/// `setFee`, `set*` or `setFee(uint256)`. Only a whole name picks a view.
fn is_function(model: &Model, entry: &Entry, name: &str) -> bool {
    match name.strip_suffix('*') {
        Some(start) => !entry.is_read_only && entry.name.starts_with(start),
        None if name.contains('(') => entry.signature(model).replace(' ', "") == name.replace(' ', ""),
        None => entry.name == name,
    }
}

/// `IPool.supply`, `pool.supply`, `IPool.*` or `pool.*`
pub(super) fn is_call(step: &Step, name: &str) -> bool {
    let (Some(account), Some((interface, function))) = (&step.account, step.target.rsplit_once('.')) else {
        return false;
    };
    name.rsplit_once('.').is_some_and(|(callee, wanted)| {
        (callee == interface || callee == account) && (wanted == function || wanted == "*")
    })
}

pub(super) fn is_write(step: &Step, variable: &str) -> bool {
    matches!(step.kind, StepKind::Write | StepKind::Lock) && map::overlap(variable, &step.target)
}

pub(super) fn is_picked(policy: &Policy, step: &Step) -> bool {
    (policy.writes.is_empty() || policy.writes.iter().any(|variable| is_write(step, variable)))
        && (policy.calls.is_empty() || policy.calls.iter().any(|name| is_call(step, name)))
        && (!policy.moves_funds || step.moves_funds)
}

pub(super) fn is_met_by(need: &Need, name: &str) -> bool {
    match need.kind {
        NeedKind::Role => name == need.name || name == need.id(),
        NeedKind::Account | NeedKind::Record | NeedKind::Approval => name == HOLDER,
        NeedKind::Signature | NeedKind::Preimage => name == SIGNATURE,
        NeedKind::FirstCall => name == FIRST_CALLER,
        _ => false,
    }
}

pub(super) fn is_checked(step: &Step, name: &str) -> bool {
    step.checked.iter().any(|tested| map::names_place(name, tested))
}

/// What a policy names and the code lacks, each as "no variable `fee`".
pub(super) fn unknown(model: &Model, map: &CodeMap, policy: &Policy) -> Vec<String> {
    let all = in_contracts(model, map, policy);
    if all.clone().next().is_none() {
        return vec![policy.contract.as_ref().map_or("no contract".to_owned(), |name| format!("no contract `{name}`"))];
    }
    let steps = || all.clone().flat_map(|entry| &entry.steps);
    let is_variable = |name: &str| {
        let mut declared = all.clone().filter(|it| it.is_deployment).flat_map(|it| model.state_variables(it.contract));
        let reads = all.clone().flat_map(|entry| &entry.reads).map(|read| &read.target);
        let mut used = all.clone().flat_map(Entry::writes).map(|step| &step.target).chain(reads);
        declared.any(|id| model[id].name() == name) || used.any(|place| map::names_place(name, place))
    };
    let is_role = |name: &str| {
        let mut roles =
            steps().map(|it| &it.callers).chain(all.clone().map(|it| &it.callers)).flat_map(|it| it.roles());
        name.starts_with('@') || is_variable(name) || roles.any(|role| is_met_by(role, name))
    };
    let is_testable = |name: &str| {
        let name = name.trim_start_matches('!');
        is_variable(name) || steps().any(|step| is_checked(step, name))
    };
    let is_entry = |name: &str| all.clone().any(|entry| !entry.is_deployment && is_function(model, entry, name));
    let is_callee = |name: &str| steps().any(|step| is_call(step, name));

    let mut unknown = Vec::new();
    let mut check = |kind, names: &[String], exists: &dyn Fn(&str) -> bool| {
        unknown.extend(names.iter().filter(|name| !exists(name)).map(|name| format!("no {kind} `{name}`")));
    };
    check("entry point", &policy.functions, &is_entry);
    check("entry point", &policy.except, &is_entry);
    [&policy.writes, &policy.also_writes, &policy.together].iter().for_each(|it| check("variable", it, &is_variable));
    check("call", &policy.calls, &is_callee);
    check("call", policy.calls_only.as_deref().unwrap_or_default(), &is_callee);
    check("role", policy.only.as_deref().unwrap_or_default(), &is_role);
    check("variable or view", &policy.checks, &is_testable);
    if policy.moves_funds && !steps().any(|step| step.moves_funds) {
        unknown.push("no step that moves funds".to_owned());
    }
    unknown
}
