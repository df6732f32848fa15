use miesc_protocol::{ContractSummary, Edge, Source};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-allowance",
    weakness: "impossible-call",
    explanation: "Reports a call to another of the project's contracts that takes tokens which the caller never approves.\n\n\
        The callee's `transferFrom` then always reverts.\n\n\
        It lets pass a caller that approves anything, forwards calls, or is a token itself.",
    confidence: 0.6,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    for edge in protocol.edges.iter().filter(|it| it.is_sole && it.call.must_succeed) {
        let Some(pull) = pull_from_caller(protocol, edge).filter(|_| !may_approve(protocol, edge.caller)) else {
            continue;
        };
        let (caller, callee) = (protocol.contract_name(edge.caller), protocol.contract_name(edge.callee));
        out.at(
            edge.call.loc,
            format!("`{callee}` takes tokens from `{caller}` in this call, and is never given an allowance"),
        )
        .note_at(pull, "the tokens are taken here")
        .caused_by(pull);
    }
}

/// A token of the project's own may let some contracts spend with no allowance.
fn pull_from_caller(protocol: &Protocol, edge: &Edge) -> Option<Loc> {
    let entry = edge.entry()?;
    let pulls = entry.transfers.iter().filter(|it| !it.is_ether && edge.passed(it.from) == Source::This);
    let is_own_token = |loc| protocol.edges_from(edge.callee, entry).iter().any(|onward| onward.call.loc == loc);
    pulls.map(|it| &entry.calls[it.call]).find(|call| call.is_certain && !is_own_token(call.loc)).map(|call| call.loc)
}

fn may_approve(protocol: &Protocol, contract: &ContractSummary) -> bool {
    let approves = |name: &str| {
        matches!(name, "approve" | "increaseAllowance" | "setApprovalForAll" | "safeApprove" | "forceApprove")
    };
    !contract.is_complete
        || contract.forwards_calls
        || protocol.may_answer(contract, "transferFrom")
        || contract.calls().any(|call| call.name.as_deref().is_some_and(approves))
}
