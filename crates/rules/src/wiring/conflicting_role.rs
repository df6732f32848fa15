use std::collections::{BTreeMap, BTreeSet};

use miesc_protocol::{Edge, EntrySummary};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "conflicting-role",
    weakness: "conflicting-role",
    explanation: "Reports a call between two of the project's contracts that needs a role which the caller cannot have.\n\n\
        The callee admits one account. Either the project puts another contract in that place, or another contract \
        needs the same role, or the role has functions that the caller never calls. In the last case someone else has \
        the role and the call reverts, or nobody can use those functions.\n\n\
        It lets pass a caller that hands the role on or forwards any call, as a factory or a timelock does.",
    confidence: 0.4,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    // By callee, the role that the calls take, and caller.
    let mut groups: BTreeMap<(ContractId, &str), BTreeMap<ContractId, &Edge>> = BTreeMap::new();
    for edge in protocol.edges.iter().filter(|it| it.is_sole && it.caller.contract != it.callee.contract) {
        let role = edge.entry().and_then(|entry| entry.sole_caller.as_ref());
        if let Some(role) =
            role.filter(|_| edge.call.must_succeed && !edge.call.is_read_only && !edge.from.is_deployment)
        {
            groups.entry((edge.callee.contract, &role.name)).or_default().entry(edge.caller.contract).or_insert(edge);
        }
    }
    for ((_, role), callers) in groups {
        for edge in callers.values().filter(|it| it.caller.is_complete && !it.caller.forwards_calls) {
            check_caller(protocol, edge, role, out);
        }
    }
}

fn check_caller(protocol: &Protocol, edge: &Edge, role: &str, out: &mut Sink) {
    let model = protocol.model;
    let called: BTreeSet<_> = edge.caller.calls().filter_map(|call| call.name.as_deref()).collect();
    let is_called = |entry: &EntrySummary| called.contains(protocol.entry_name(entry));
    let hands_over = |entry: &EntrySummary| entry.sole_caller.as_ref().is_some_and(|it| it.is_handed_over);
    let reserved = || edge.callee.entries.iter().filter(|it| it.sole_caller.as_ref().is_some_and(|it| it.name == role));
    if reserved().any(|entry| hands_over(entry) && is_called(entry)) {
        return;
    }
    let unused = reserved().filter(|entry| !hands_over(entry) && !is_called(entry)).filter_map(|entry| entry.function);
    let unused = unused.map(|id| &model[id]).find(|it| model.file(it.site.file).in_scope && !it.is_read_only());
    let (Some(unused), Some(needed)) = (unused, edge.entry().and_then(|entry| entry.function)) else { return };
    let (caller, callee) = (protocol.contract_name(edge.caller), protocol.contract_name(edge.callee));
    let message = format!(
        "`{}` reverts unless `{caller}` is `{role}` of `{callee}`, and then nobody can call `{}`",
        model[needed].name(),
        unused.name()
    );
    out.at(edge.call.loc, message)
        .note_at(model[needed].header(), format!("only `{role}` may call this"))
        .note_at(unused.header(), "and this too");
}
