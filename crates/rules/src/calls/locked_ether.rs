use miesc_sema::facts::Comparison;
use miesc_syntax::ast::FunctionKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "locked-ether",
    weakness: "locked-ether",
    explanation: "Reports a contract that takes ether and has no way to send any.\n\n\
        It lets pass a function that is `payable` only to save gas, and any contract that can delegate or be upgraded.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const CAN_SEND: Exception = Exception::proved("can-send", "the contract can send ether, delegate or destroy itself");
const REFUSES_ETHER: Exception = Exception::proved("refuses-ether", "the function demands that `msg.value` is zero");

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = facts.complete_contract() else { return };
    let can_send = facts.events.iter().any(may_send_ether);
    for (entry, function) in facts.entry_points().filter(|&(entry, function)| expects_ether(facts, entry, function)) {
        let refuses = facts.comparisons(entry.root).any(|it| it == Comparison::Equal(TermId::VALUE, TermId::ZERO));
        let exception = if can_send { Some(CAN_SEND) } else { refuses.then_some(REFUSES_ETHER) };
        if !out.lets_pass_at(function.header(), exception) {
            let message =
                format!("`{}` takes ether, and nothing in `{}` can send it on", function.name(), contract.name());
            out.at(function.header(), message);
            return;
        }
    }
}

fn may_send_ether(event: &Event) -> bool {
    match &event.kind {
        EventKind::Call(call) => call.ether().is_some() || call.kind == CallKind::Delegate,
        kind => matches!(kind, EventKind::SelfDestruct(_)),
    }
}

/// `receive() external payable {}`, or an open function that reads `msg.value`. Others are `payable` to save gas.
fn expects_ether(facts: &Facts, entry: &Entry, function: &Function) -> bool {
    let reads_value = |event: &Event| matches!(event.kind, EventKind::Compute(TermId::VALUE));
    function.is_payable()
        && facts.guard(entry.root).access < Access::Role
        && (matches!(function.kind, FunctionKind::Receive | FunctionKind::Fallback)
            || facts.events_of(entry.id).iter().any(reads_value))
}
