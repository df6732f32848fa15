use miesc_protocol::{Answer, Edge};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-function",
    weakness: "impossible-call",
    explanation: "Reports a call of a function that the contract at that address does not have.\n\n\
        The interface declares the function, and the project's one contract that fits the interface lacks it or has it \
        with other parameters. No compiler notices, since the contract does not inherit the interface.\n\n\
        It lets pass a callee with a fallback function, and a call whose failure is caught.",
    confidence: 0.5,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    let model = protocol.model;
    for edge in
        protocol.edges.iter().filter(|it| it.is_sole && it.call.must_succeed && matches!(it.answer, Answer::Missing))
    {
        let Some(declaration) = edge.call.declaration.map(|id| &model[id]) else { continue };
        if is_another_contract(protocol, edge) {
            continue;
        }
        let (function, callee) = (declaration.name(), &model[edge.callee.contract]);
        out.at(
            edge.call.loc,
            format!("`{}` has no `{function}` with these parameters, so this call reverts", callee.name()),
        )
        .note_at(declaration.header(), "the interface declares it here")
        .note_at(callee.name_loc(), "this is the contract that is called")
        .caused_by(declaration.header());
    }
}

/// A callee that answers none of several functions is not what is at that address, as with a module behind a proxy.
fn is_another_contract(protocol: &Protocol, missing: &Edge) -> bool {
    let edges = missing.caller.entries.iter().flat_map(|entry| protocol.edges_from(missing.caller, entry));
    let edges: Vec<_> = edges.filter(|edge| edge.callee.contract == missing.callee.contract).collect();
    edges.iter().all(|edge| matches!(edge.answer, Answer::Missing))
        && edges.iter().any(|edge| edge.call.name != missing.call.name)
}
