use miesc_protocol::{ContractSummary, Edge, OutsideCall, Source};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "refused-delivery",
    weakness: "impossible-call",
    explanation: "Reports ether or a safe transfer that goes to one of the project's contracts which cannot accept it.\n\n\
        The recipient has no `receive` function, or no `onERC721Received` or `onERC1155Received`, so the call reverts. \
        It is either paid directly, or calls a function that pays its caller.",
    confidence: 0.6,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    for edge in protocol.edges.iter().filter(|it| it.is_sole) {
        if let Some(lacking) = lacking(protocol, edge.callee, edge.call).filter(|&it| it == "receive") {
            report(protocol, edge.call.loc, edge.callee, lacking, out);
        } else if let Some((delivery, lacking)) = refused_by_caller(protocol, edge) {
            report(protocol, edge.call.loc, edge.caller, lacking, out).note_at(delivery, "it is delivered here");
        }
    }
}

fn refused_by_caller<'s>(protocol: &Protocol, edge: &Edge<'s>) -> Option<(Loc, &'s str)> {
    let mut deliveries = edge.entry()?.calls.iter().filter(|call| edge.passed(call.target) == Source::This);
    // A refund is made only if the caller has sent too much, and a contract that sends none has not.
    let is_due = |call: &OutsideCall| call.is_certain || !call.sends_ether;
    deliveries.find_map(|call| Some((call.loc, lacking(protocol, edge.caller, call).filter(|_| is_due(call))?)))
}

/// The function that a recipient needs for a delivery, if it lacks that.
fn lacking<'c>(protocol: &Protocol, recipient: &ContractSummary, call: &'c OutsideCall) -> Option<&'c str> {
    let needed = match call.name.as_deref() {
        None if call.sends_ether && !matches!(call.target, Source::Created(_)) => "receive",
        Some(hook @ ("onERC721Received" | "onERC1155Received" | "onERC1155BatchReceived")) => hook,
        _ => return None,
    };
    (recipient.is_complete && !protocol.may_answer(recipient, needed)).then_some(needed)
}

fn report<'o>(
    protocol: &Protocol,
    loc: Loc,
    recipient: &ContractSummary,
    lacking: &str,
    out: &'o mut Sink,
) -> &'o mut Report {
    let recipient = &protocol.model[recipient.contract];
    out.at(loc, format!("`{}` has no `{lacking}`, so it refuses what this call delivers", recipient.name()))
        .caused_by(recipient.name_loc())
}
