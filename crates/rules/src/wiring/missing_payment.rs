use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-payment",
    weakness: "impossible-call",
    explanation: "Reports a call that sends no ether to a function of the project's that demands some.\n\n\
        The callee compares `msg.value` with zero or with a price, so the call reverts unless that price is zero.",
    confidence: 0.6,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    for edge in protocol.edges.iter().filter(|it| it.is_sole && !it.call.sends_ether) {
        let Some(function) = edge.entry().filter(|entry| entry.needs_ether).and_then(|entry| entry.function) else {
            continue;
        };
        let (function, callee) = (&protocol.model[function], protocol.contract_name(edge.callee));
        out.at(edge.call.loc, format!("`{}` of `{callee}` demands ether, and this call sends none", function.name()))
            .note_at(function.header(), "this checks `msg.value`");
    }
}
