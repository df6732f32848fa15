use miesc_sema::abi::{self, Method};
use miesc_sema::interfaces::Duty::{self, AsksRecipient, ChangesNothing, Emits};
use miesc_sema::interfaces::{OWNER_OF, Standard, StandardEvent, StandardFunction, TOKEN_STANDARDS};
use miesc_sema::layout::Layouts;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "token-standard",
    weakness: "incorrect-interface",
    explanation: "Reports a token that departs from ERC-20, ERC-721, ERC-1155 or ERC-4626.\n\n\
        A contract is held to a standard if it has most of its functions. Each must be there and return the right \
        type, views must change nothing, and the others must emit their events, which must be declared as in the \
        standard. A safe transfer must ask its recipient.",
    confidence: 0.85,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let model = facts.model;
    let Some(contract) = facts.complete_contract() else { return };
    if model.members(contract.id, erc20::BALANCE_OF.name).is_empty() {
        return;
    }
    let methods = abi::methods(model, contract.id);
    for standard in TOKEN_STANDARDS.iter().filter(|standard| is_claimed(standard, &methods)) {
        let mut faults = departures(facts, contract, standard, &methods);
        let Some((loc, first)) = faults.first() else { continue };
        let more = if faults.len() > 1 { format!(" (1 of {} departures)", faults.len()) } else { String::new() };
        let message = format!("`{}` departs from {}: {first}{more}", contract.name(), standard.name);
        out.at(own_place(model, contract, *loc), message).list(faults.split_off(1));
    }
}

fn find<'m>(methods: &'m [Method], function: &StandardFunction) -> Option<&'m Method> {
    let signature = function.signature();
    methods.iter().find(|method| method.signature == signature)
}

fn is_claimed(standard: &Standard, methods: &[Method]) -> bool {
    let present = standard.functions.iter().filter(|function| find(methods, function).is_some()).count();
    // An ERC-721 token has most of ERC-20's signatures too.
    let is_mistaken = standard.name == erc20::STANDARD.name && find(methods, &OWNER_OF).is_some();
    3 * present >= 2 * standard.functions.len() && !is_mistaken
}

fn departures(facts: &Facts, contract: &Contract, standard: &Standard, methods: &[Method]) -> Vec<(Loc, String)> {
    let mut faults = Vec::new();
    for function in standard.functions {
        let signature = function.signature();
        let Some(method) = find(methods, function) else {
            faults.push((contract.name_loc(), format!("`{signature}` is missing")));
            continue;
        };
        let neglected = function.duties.iter().filter_map(|duty| neglect(facts, method, duty));
        for fault in wrong_result(standard, function, method).into_iter().chain(neglected) {
            faults.push((method.loc, format!("`{signature}` {fault}")));
        }
    }
    faults.extend(standard.events.iter().filter_map(|event| misdeclared(facts.model, contract, event)));
    faults
}

fn wrong_result(standard: &Standard, function: &StandardFunction, method: &Method) -> Option<String> {
    match function.returns {
        expected if expected == method.returns => None,
        // The rule `incorrect-interface` reports a missing `bool`.
        "bool" if standard.name == erc20::STANDARD.name => None,
        "" => Some("should return nothing".to_owned()),
        expected => Some(format!("should return `{expected}`")),
    }
}

fn neglect(facts: &Facts, method: &Method, duty: &Duty) -> Option<String> {
    let (entry, _) = facts.entry_points().find(|(_, function)| Some(function.id) == method.function)?;
    let mut events = facts.events_of(entry.id).iter();
    let is_active = effects::changes(facts, entry.id).next().is_some();
    // Assembly, and calls to itself or to delegates, may do the duty out of sight.
    let is_unseen = facts
        .calls_in(entry.id)
        .any(|(_, call)| call.in_assembly || call.target == TermId::THIS || call.kind == CallKind::Delegate);
    let is_named = |event: &Event, name| {
        let callee = facts.model.text(event.loc).split('(').next().unwrap_or_default();
        matches!(event.kind, EventKind::Emit(_)) && (callee.contains(name) || callee.starts_with("log"))
    };
    match *duty {
        ChangesNothing => facts.writes_in(entry.id).next().map(|_| "should change nothing".to_owned()),
        _ if !is_active || is_unseen => None,
        Emits(name) => (!events.any(|event| is_named(event, name))).then(|| format!("does not emit `{name}`")),
        AsksRecipient(name) => {
            let asks = |call: &Call| call.name.as_ref().is_none_or(|called| called.starts_with(name));
            (!events.filter_map(Event::call).any(asks))
                .then(|| "does not ask the recipient whether it accepts".to_owned())
        }
    }
}

fn misdeclared(
    model: &Model,
    contract: &Contract,
    &StandardEvent { name, params: types, indexed }: &StandardEvent,
) -> Option<(Loc, String)> {
    let layouts = Layouts::new(model);
    let items = contract
        .linearization
        .iter()
        .flat_map(|&base| model[base].ast.items.iter().map(move |item| (model[base].site(), item)));
    let declared: Vec<_> = items
        .filter_map(|(site, item)| match item {
            ast::Item::Event(event) if event.name.name == name => Some((site, event)),
            _ => None,
        })
        .collect();
    let fits = |&(site, event): &(_, &ast::Record)| {
        abi::list(&layouts, site, &event.fields).is_some_and(|list| list == types)
            && event.fields.iter().enumerate().all(|(index, field)| field.indexed == (index < indexed))
    };
    let (site, event) = declared.first().filter(|_| !declared.iter().any(fits))?;
    Some((
        Loc::new(site.file, event.span),
        format!("`{name}` should have the parameters `({types})`, the first {indexed} indexed"),
    ))
}
