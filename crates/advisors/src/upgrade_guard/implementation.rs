//! What an implementation must not do, and what guards its upgrades.

use miesc_review::natspec;

use super::initializers::{is_initializer, is_left_open, needs_proxy};
use super::{callers, contract_allows, function_allows};
use crate::prelude::*;

const LOST_STATE: Check = Check {
    name: "constructor-state",
    weakness: "incomplete-initialization",
    explanation: "Reports state that an implementation sets in a constructor or a declaration, and that its proxy never gets.\n\n\
        It lets pass constants, immutables, zeros, locks, and state that an initialiser sets too.",
};

const OPEN_UPGRADE: Check = Check {
    name: "unguarded-upgrade",
    weakness: "missing-access-control",
    explanation: "Reports a function with which anyone can change the code behind a proxy, a beacon or a diamond.",
};

const LOST_UPGRADE: Check = Check {
    name: "lost-upgrade",
    weakness: "lost-upgrade",
    explanation: "Reports a UUPS implementation in which no function can complete an upgrade.",
};

const SELFDESTRUCT: Check = Check {
    name: "implementation-selfdestruct",
    weakness: "unprotected-selfdestruct",
    explanation: "Reports a `selfdestruct` that can run in an implementation itself, which would leave its proxies with no code.\n\n\
        It is Medium when an outsider can reach it, if need be by initialising the implementation, and Low otherwise.",
};

const DELEGATECALL: Check = Check {
    name: "implementation-delegatecall",
    weakness: "untrusted-delegatecall",
    explanation: "Reports a `delegatecall` that can run in an implementation itself, where the callee could destroy it.\n\n\
        It is Medium when an outsider can pick the callee, if need be by initialising the implementation, and Low \
        otherwise.\n\n\
        It lets pass a call to the contract itself, and code that checks that it runs behind a proxy.",
};

pub(super) const CHECKS: &[Check] = &[LOST_STATE, OPEN_UPGRADE, LOST_UPGRADE, SELFDESTRUCT, DELEGATECALL];

pub(super) fn check(facts: &Facts, contract: &Contract, upgrades_itself: bool) -> Vec<Observation> {
    let model = facts.model;
    let initializers: Vec<_> =
        entry_points(facts).filter(|&(entry, it)| is_initializer(facts, entry, it)).map(|(entry, _)| entry).collect();
    let mut found = lost_state(facts, contract, &initializers);
    found.extend(destruction(facts, contract, initializers.iter().any(|entry| is_left_open(facts, entry))));
    let claims_uups = !model.members(contract.id, "proxiableUUID").is_empty();
    if claims_uups
        && !upgrades_itself
        && facts.complete_contract().is_some()
        && !contract_allows(model, contract.id, "missing-public-upgradeto")
    {
        let message = format!("a UUPS proxy accepts `{}`, but could never be upgraded again", contract.name());
        found.push(observation(&LOST_UPGRADE, contract.name_loc(), message));
    }
    found
}

fn lost_state(facts: &Facts, contract: &Contract, initializers: &[&Entry]) -> Vec<Observation> {
    let model = facts.model;
    // A contract that only its constructor initialises is meant to be deployed as it is.
    let mut run = facts.frames.iter().filter_map(|frame| frame.function);
    if initializers.is_empty()
        && run.any(|id| proxy::is_initializer(&model[id]) && model[id].kind != ast::FunctionKind::Constructor)
    {
        return Vec::new();
    }
    let is_excused = |event: &Event, variable: Option<VariableId>| {
        let on_variable = |id: VariableId| {
            let fault = "state-variable-assignment";
            natspec::allows(model, model[id].loc(), fault)
                || model[id].site.contract.is_some_and(|it| contract_allows(model, it, fault))
        };
        let mut stack = callers(facts, event).peekable();
        let in_declaration = stack.peek().is_none();
        stack.any(|id| {
            function_allows(model, id, "constructor")
                || model[id].site.contract.is_some_and(|it| proxy::is_initializable(model, it) && it != contract.id)
        }) || in_declaration && variable.is_some_and(on_variable)
    };
    let is_provided = |place| {
        facts.updaters(place).any(|(event, write)| {
            initializers.iter().any(|it| it.id == event.entry) || effects::is_restored(facts, event, write)
        })
    };
    let mut lost = Vec::new();
    for (event, write) in facts
        .writes()
        .filter(|(event, write)| facts[event.entry].kind == EntryKind::Deployment && write.value != TermId::ZERO)
    {
        let variable = facts.terms.variable(write.place);
        let is_used = variable.is_some_and(|id| model[id].is_public())
            || facts.readers(write.place).any(|(it, _)| facts[it.entry].kind == EntryKind::External);
        let in_code = variable.is_some_and(|id| model[id].ast.storage == ast::Storage::Immutable);
        if is_used && !in_code && !is_provided(write.place) && !is_excused(event, variable) {
            lost.push((
                effects::place_in_scope(facts, event).unwrap_or(contract.name_loc()),
                roles::variable_name(facts, write.place),
            ));
        }
    }
    let report = |(loc, name): (Loc, String)| {
        let message = format!(
            "`{name}` is set only in the implementation of `{}`, so behind a proxy it is zero",
            contract.name()
        );
        // Without any initialiser it may well be deployed as it is.
        let severity = if initializers.is_empty() { Low } else { Medium };
        Observation { state_variables: vec![name], ..observation(&LOST_STATE, loc, message).with_severity(severity) }
    };
    lost.into_iter().map(report).collect()
}

fn destruction(facts: &Facts, contract: &Contract, can_be_taken: bool) -> Vec<Observation> {
    let mut found = Vec::new();
    for event in facts.events.iter().filter(|event| facts[event.entry].kind == EntryKind::External) {
        let (check, fault, is_reachable) = match &event.kind {
            EventKind::SelfDestruct(_) => (&SELFDESTRUCT, "selfdestruct", can_be_taken || facts.is_open(event)),
            EventKind::Call(call) if call.kind == CallKind::Delegate && call.target != TermId::THIS => {
                let is_settable = |place| facts.updaters(place).next().is_some();
                let is_chosen =
                    facts.origin(call.target).contains(Origin::ARGUMENT) || facts.sources(call.target).any(is_settable);
                (&DELEGATECALL, "delegatecall", can_be_taken && is_chosen || facts.is_outsider(call.target, event))
            }
            _ => continue,
        };
        if needs_proxy(facts, event) || callers(facts, event).any(|id| function_allows(facts.model, id, fault)) {
            continue;
        }
        let who = if is_reachable { "an outsider" } else { "its callers" };
        let message = format!(
            "`{}` lets {who} run `{fault}` in the implementation of `{}`, on which every proxy depends",
            facts.name(event.entry),
            contract.name()
        );
        let loc = effects::place_in_scope(facts, event).unwrap_or(contract.name_loc());
        found.push(
            observation(check, loc, message)
                .with_severity(if is_reachable { Medium } else { Low })
                .with_confidence(0.6),
        );
    }
    found
}

pub(super) fn open_upgrades(facts: &Facts, contract: &Contract) -> Vec<Observation> {
    let model = facts.model;
    let is_open = |event: &&Event| facts.is_unguarded(event) && facts.unseen_guard(event.entry).is_none();
    let is_chosen = |write: &Write| facts.origin(write.value).intersects(Origin::CALLER);
    let open = proxy::upgrades(facts)
        .into_iter()
        .filter(|(_, write)| is_chosen(write))
        .map(|(event, _)| event)
        .filter(is_open);
    let report = |event: &Event| {
        let function = &model[facts[event.entry].function?];
        // UUPS leaves the check to a hook, and that is where it is missing.
        let hook = model.members(contract.id, "_authorizeUpgrade").first().and_then(|it| it.function());
        let loc = own_place(model, contract, hook.map_or(function.header(), |hook| model[hook].header()));
        let message = format!("anyone can call `{}` to replace the code behind `{}`", function.name(), contract.name());
        let report = observation(&OPEN_UPGRADE, loc, message).with_severity(High).with_confidence(0.9);
        Some(
            report
                .with_related(effects::place_in_scope(facts, event).unwrap_or(event.loc), "the code is replaced here"),
        )
    };
    open.filter(|event| !facts[event.entry].function.is_some_and(|id| proxy::is_initializer(&model[id])))
        .filter_map(report)
        .collect()
}
