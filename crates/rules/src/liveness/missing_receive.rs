use miesc_syntax::ast::FunctionKind;

use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "missing-receive",
    weakness: "impossible-call",
    explanation: "Reports a contract that unwraps ether and cannot receive it.\n\n\
        It calls `withdraw` on another contract and then sends that amount on as ether, but it has no `receive` or \
        payable `fallback` function, so the withdrawal reverts.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

const CAN_RECEIVE: Exception = Exception::proved("can-receive", "the contract accepts plain ether");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.is("withdraw", 1) && call.target != TermId::THIS) {
        let mut later = facts.after(event).filter_map(Event::call);
        if !later.any(|it| it.ether().is_some_and(|sent| facts.flows_into(call.args[0], sent))) {
            continue;
        }
        let Some(contract) = facts.complete_contract() else { return };
        let can_receive = facts.entry_points().any(|(_, function)| {
            matches!(function.kind, FunctionKind::Receive | FunctionKind::Fallback) && function.is_payable()
        });
        if !out.lets_pass(facts, event, can_receive.then_some(CAN_RECEIVE)) {
            let (source, name) = (facts.show(call.target), contract.name());
            out.call(
                facts,
                event,
                format!("`{source}` cannot pay this withdrawal, since `{name}` refuses plain ether"),
            );
        }
    }
}
