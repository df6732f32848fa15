use std::cell::LazyCell;

use miesc_protocol::{ChangeKind, ContractSummary, Source};
use rustc_hash::FxHashSet;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unenforced-setting",
    weakness: "unenforced-limit",
    explanation: "Reports a limit or a switch that an administrator can set, and that no code obeys.\n\n\
        No function of the contract reads it, but to return it, and no other contract asks for it.\n\n\
        It lets pass a contract that does nothing but keep settings, which are then for others to read.",
    confidence: 0.4,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    let model = protocol.model;
    let calls = || protocol.contracts.iter().flat_map(ContractSummary::calls);
    let called = LazyCell::new(|| calls().filter_map(|call| call.name.as_deref()).collect::<FxHashSet<_>>());
    let serves_users =
        |it: &ContractSummary| it.entries.iter().any(|it| it.access < Access::Role && !it.transfers.is_empty());
    for contract in protocol.contracts.iter().filter(|it| it.is_complete && !it.forwards_calls && serves_users(it)) {
        for setter in contract.entries.iter().filter(|it| {
            it.access == Access::Role && it.changes.len() == 1 && it.calls.iter().all(|call| call.is_inert)
        }) {
            let (change, variable) = (&setter.changes[0], &model[setter.changes[0].variable]);
            if !matches!(change.kind, ChangeKind::Set(Source::Parameter(_))) || !is_number_or_flag(&variable.ty) {
                continue;
            }
            let mut readers = contract.entries.iter().filter(|it| it.reads.contains(&variable.id));
            let is_obeyed = readers.any(|reader| {
                let is_getter = reader.returns == Some(variable.id) && reader.changes.is_empty();
                reader.function != setter.function && (!is_getter || called.contains(protocol.entry_name(reader)))
            });
            if !is_obeyed && !called.contains(variable.name().as_str()) {
                let (function, setting) = (protocol.entry_name(setter), variable.name());
                out.at(change.loc, format!("`{function}` sets `{setting}`, and no code obeys it"))
                    .about_variable(setting.to_string());
            }
        }
    }
}

fn is_number_or_flag(ty: &Type) -> bool {
    match ty {
        Type::Mapping { value, .. } => is_number_or_flag(value),
        _ => matches!(ty, Type::Bool | Type::Int(_)),
    }
}
