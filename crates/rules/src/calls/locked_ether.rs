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

fn check(facts: &Facts, out: &mut Sink) {
    let Some(contract) = facts.complete_contract() else { return };
    let can_send = |event: &Event| match &event.kind {
        EventKind::Call(call) => call.ether().is_some() || call.kind == CallKind::Delegate,
        kind => matches!(kind, EventKind::SelfDestruct(_)),
    };
    if facts.events.iter().any(can_send) {
        return;
    }
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External && !entry.always_reverts) {
        let Some(function) = entry.function.map(|id| &facts.model[id]).filter(|function| function.is_payable()) else {
            continue;
        };
        let expects_ether = matches!(function.kind, FunctionKind::Receive | FunctionKind::Fallback)
            || facts.events_of(entry.id).iter().any(|event| matches!(event.kind, EventKind::Compute(TermId::VALUE)));
        let refuses_ether = facts.literals(entry.root).iter().any(|&(atom, holds)| {
            holds && facts.terms.operands_of(Op::Eq, atom) == Some((TermId::VALUE, TermId::ZERO))
        });
        if expects_ether && !refuses_ether && facts.guard(entry.root).access < Access::Role {
            out.at(
                function.header(),
                format!("`{}` takes ether, and nothing in `{}` can send it on", function.name(), contract.name()),
            );
            return;
        }
    }
}
