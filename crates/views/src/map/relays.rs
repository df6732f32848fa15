//! Calls that hand the transaction on to other code, whose checks then decide who may pass.

use itertools::Itertools;
use miesc_sema::ir::{CallKind, Env};
use miesc_sema::model::{ContractId, VariableId};
use miesc_sema::term::{Op, Origin, Term, TermId};
use miesc_sema::trace::{Call, Event};
use miesc_sema::{Facts, Model, naming};
use miesc_syntax::ast::{FunctionKind, Storage};
use rustc_hash::FxHashMap;

use super::{Entry, Sheet, Step};
use crate::access::{Need, NeedKind, Reader, Ways};

const NOT_FOLLOWED: &str = "it runs code by `delegatecall` that was not found in scope";

#[derive(Clone)]
pub(crate) enum Relay {
    /// `module.delegatecall(msg.data)`, or `module.delegatecall(abi.encodeCall(IModule.setFee, (fee)))`.
    Delegation {
        /// The function and the number of its arguments, unless it is the entry point's own.
        callee: Option<(String, usize)>,
        /// Every successful transaction makes the call, and has it succeed.
        is_certain: bool,
        /// In `if (msg.sender == admin) _; else _fallback();`, those who are not handed on.
        kept: Option<Ways>,
    },
    /// `if (msg.sender == connector) _; else connector.call(this, msg.sender, msg.data);`
    Bounce(String),
    /// `address(this).delegatecall(data[i])`
    Multicall,
}

pub(super) fn of(facts: &Facts, access: &mut Reader, event: &Event, call: &Call) -> Option<Relay> {
    if !matches!(call.kind, CallKind::Delegate | CallKind::Call) {
        return None;
    }
    let passes_data =
        |data| facts.is_made_from(data, |id| matches!(facts.terms[id], Term::Env(Env::Data | Env::DataSize)));
    let is_verbatim = call.name.is_none() && call.data.is_some_and(passes_data);
    let literals = facts.literals(event.arm);
    let is_not_target = |&(atom, holds): &(TermId, bool)| {
        let sides = facts.terms.operands_of(Op::Eq, atom).filter(|_| !holds);
        sides.is_some_and(|sides| sides == (TermId::SENDER, call.target) || sides == (call.target, TermId::SENDER))
    };
    if call.kind == CallKind::Call {
        let is_raw =
            is_verbatim || call.in_assembly && call.name.is_none() || call.args.iter().any(|&it| passes_data(it));
        let forwarder = facts.terms.loaded(call.target).filter(|_| is_raw && literals.iter().any(is_not_target))?;
        return Some(Relay::Bounce(naming::place_name(facts, forwarder)));
    }
    if call.target == TermId::THIS {
        return call.name.is_none().then_some(Relay::Multicall);
    }
    let is_chosen = facts.terms.origin(call.target).intersects(Origin::CALLER);
    if is_chosen || !is_verbatim && call.name.is_none() {
        return None;
    }
    let mut denied = literals.iter().filter(|(_, holds)| !holds).map(|&(atom, _)| access.of_condition(atom, true));
    Some(Relay::Delegation {
        callee: call.name.as_ref().map(|name| (name.to_string(), call.args.len())),
        is_certain: event.arm == facts[event.entry].root
            && call.success.is_some_and(|it| literals.contains(&(it, true))),
        kept: denied.find(|ways| ways.roles().next().is_some()),
    })
}

/// Puts the steps of each module in place of the `delegatecall` that runs it.
pub(super) fn follow(model: &Model, sheets: &mut [Sheet]) {
    let mut by_name: FxHashMap<String, Vec<(usize, usize)>> = FxHashMap::default();
    let mut hosts = Vec::new();
    for (sheet, it) in sheets.iter().enumerate() {
        for (position, entry) in it.entries.iter().enumerate().filter(|(_, entry)| !entry.is_deployment) {
            if entry.steps.iter().any(|step| matches!(step.relay, Some(Relay::Delegation { .. }))) {
                hosts.push((sheet, position));
            } else {
                by_name.entry(entry.name.clone()).or_default().push((sheet, position));
            }
        }
    }
    for (sheet, position) in hosts {
        let mut host = sheets[sheet].entries[position].clone();
        let mut required = Ways::anyone();
        for step in std::mem::take(&mut host.steps) {
            let found = modules(model, sheets, &by_name, &host, &step);
            if found.is_empty() {
                host.steps.push(step);
                continue;
            }
            let mut callers = Ways::NOBODY;
            for (module_sheet, module) in found {
                callers = callers.or(&sheets[module_sheet].entries[module].callers);
                take_over(model, &mut host, &step, &sheets[module_sheet].entries[module]);
                let Sheet { offices, getters, .. } = &sheets[module_sheet];
                let (offices, getters) = (offices.clone(), getters.clone());
                sheets[sheet].offices = sheets[sheet].offices.iter().cloned().chain(offices).unique().collect();
                sheets[sheet].getters = sheets[sheet].getters.iter().cloned().chain(getters).unique().collect();
                mark_module(&mut sheets[module_sheet], host.contract);
            }
            if let Some(Relay::Delegation { is_certain: true, .. }) = step.relay {
                required = required.and(&callers);
            }
        }
        host.callers = host.callers.and(&required);
        host.steps.iter_mut().for_each(|step| step.callers = step.callers.and(&required));
        sheets[sheet].entries[position] = host;
    }
}

/// The entry points that may answer: those of the same signature, in a contract that is laid out for the same storage.
fn modules(
    model: &Model,
    sheets: &[Sheet],
    by_name: &FxHashMap<String, Vec<(usize, usize)>>,
    host: &Entry,
    step: &Step,
) -> Vec<(usize, usize)> {
    let (Some(Relay::Delegation { callee, kept: None, .. }), Some(own)) = (&step.relay, host.function) else {
        return Vec::new();
    };
    let fits = |&(sheet, position): &(usize, usize)| {
        let module = &sheets[sheet].entries[position];
        let Some(function) = module.function.map(|id| &model[id]) else { return false };
        let is_same = callee.as_ref().map_or(function.params == model[own].params, |it| it.1 == function.params.len());
        is_same && module.contract != host.contract && shares_storage(model, host.contract, module.contract)
    };
    let name = callee.as_ref().map_or(&host.name, |(name, _)| name);
    by_name.get(name).into_iter().flatten().copied().filter(fits).collect()
}

/// The variables of one are the first variables of the other. A common `Ownable` is not enough.
fn shares_storage(model: &Model, host: ContractId, module: ContractId) -> bool {
    let is_stored = |&id: &VariableId| model[id].ast.storage == Storage::Persistent;
    let [ours, theirs] = [host, module].map(|it| model.state_variables(it).filter(is_stored).collect::<Vec<_>>());
    !ours.is_empty() && !theirs.is_empty() && (ours.starts_with(&theirs) || theirs.starts_with(&ours))
}

fn take_over(model: &Model, host: &mut Entry, relay: &Step, module: &Entry) {
    for step in &module.steps {
        let checked = step.checked.iter().chain(&relay.checked).unique().cloned().collect();
        host.steps.push(Step { callers: step.callers.and(&relay.callers), checked, ..step.clone() });
    }
    host.reads.extend(module.reads.iter().cloned());
    host.runs.extend(&module.runs);
    host.checks.extend(module.checks.iter().cloned());
    host.waits.extend(module.waits.iter().cloned());
    host.gaps.extend(&module.gaps);
    host.modules.extend(module.function);
    let (account, name) = (relay.account.as_deref().unwrap_or_default(), model[module.contract].name());
    host.assumptions.push(format!("`{account}` holds `{name}`, which runs by `delegatecall`"));
}

/// Facets share one storage, so where one is a module, all are.
fn mark_module(sheet: &mut Sheet, host: ContractId) {
    sheet.entries.iter_mut().filter(|it| it.contract != host).for_each(|it| it.module_of = Some(host));
}

/// Says what is known of the relays that were not followed.
pub(super) fn settle(model: &Model, entry: &mut Entry) {
    let is_fallback =
        entry.function.is_some_and(|id| matches!(model[id].kind, FunctionKind::Fallback | FunctionKind::Receive));
    let mut forwarder = None;
    for mut step in std::mem::take(&mut entry.steps) {
        let account = step.account.clone().unwrap_or_default();
        match step.relay.take() {
            Some(Relay::Bounce(name)) => {
                entry
                    .assumptions
                    .push(format!("`{name}` calls back for the same caller, and names that caller truthfully"));
                forwarder = Some(name);
                continue;
            }
            Some(Relay::Multicall) => {
                entry.notes.push("It runs the contract's own functions, with their checks.".to_owned());
            }
            Some(Relay::Delegation { .. }) if is_fallback => {
                entry.notes.push(format!("It passes the call to the code at `{account}`, whose checks decide."));
                entry.gaps.push(NOT_FOLLOWED);
            }
            Some(Relay::Delegation { kept: Some(kept), callee: None, .. }) => {
                entry.notes.push(format!("Other callers are passed to the code at `{account}`."));
                entry.callers = entry.callers.and(&kept);
                continue;
            }
            Some(Relay::Delegation { .. }) => {
                let unknown = Need::new(NeedKind::Unknown, format!("the code at `{account}` decides"));
                step.callers = step.callers.and(&unknown.into());
                entry.gaps.push(NOT_FOLLOWED);
            }
            None => {}
        }
        entry.steps.push(step);
    }
    let unwrap = |need: Need| match need.kind {
        NeedKind::Role if need.contract.is_none() && Some(&need.name) == forwarder.as_ref() => None,
        NeedKind::Reported if need.contract == forwarder => Some(Need { kind: NeedKind::Role, contract: None, ..need }),
        NeedKind::Reported => None,
        _ => Some(need),
    };
    entry.callers.rewrite(unwrap);
    entry.steps.iter_mut().for_each(|step| step.callers.rewrite(unwrap));
}
