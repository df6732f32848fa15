use miesc_protocol::{Edge, EntrySummary, Source};

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "own-pool-price",
    weakness: "spot-price-oracle",
    explanation: "Reports a price that is the ratio of two reserves in another of the project's contracts, which anyone can move.\n\n\
        That contract has an open function that takes one asset in, pays another out and changes both variables. A \
        trade with a flash loan then sets the price for one transaction.\n\n\
        It lets pass a function that itself trades with the pool.",
    confidence: 0.55,
    query: Query::Protocol(check),
};

fn check(protocol: &Protocol, out: &mut Sink) {
    for contract in protocol.contracts {
        for entry in contract.entries.iter().filter(|it| !it.quotients.is_empty() && !it.changes.is_empty()) {
            let edges = protocol.edges_from(contract, entry);
            let edge_of = |position: usize| edges.iter().find(|edge| std::ptr::eq(edge.call, &entry.calls[position]));
            for (above, below) in entry.quotients.iter().filter_map(|&(a, b)| edge_of(a).zip(edge_of(b))) {
                let trades = |edge: &Edge| !edge.call.is_read_only && edge.callee.contract == above.callee.contract;
                if let Some(swap) = swap_behind(above, below).filter(|_| !edges.iter().any(trades)) {
                    report(protocol, above, swap, out);
                }
            }
        }
    }
}

/// An open function of the callee that moves both answers by an exchange.
fn swap_behind<'s>(above: &Edge<'s>, below: &Edge) -> Option<&'s EntrySummary> {
    let (first, second) = above.returned_variable().zip(below.returned_variable()).filter(|(a, b)| a != b)?;
    above.callee.entries.iter().find(|entry| {
        let is_paid = entry.needs_ether || entry.transfers.iter().any(|it| it.to == Source::This);
        let pays = entry
            .transfers
            .iter()
            .any(|it| it.from == Source::This && matches!(it.to, Source::Caller | Source::Parameter(_)));
        entry.access == Access::Anyone
            && is_paid
            && pays
            && entry.changes_variable(first)
            && entry.changes_variable(second)
    })
}

fn report(protocol: &Protocol, reading: &Edge, swap: &EntrySummary, out: &mut Sink) {
    let (function, pool) = (protocol.entry_name(reading.from), protocol.contract_name(reading.callee));
    let message =
        format!("`{function}` relies on the current reserves of `{pool}`, which the caller can move with a flash loan");
    let report = out.at(reading.call.loc, message).severity(High);
    if let Some(swap) = swap.function {
        report.note_at(protocol.model[swap].header(), "anyone can trade here");
    }
}
