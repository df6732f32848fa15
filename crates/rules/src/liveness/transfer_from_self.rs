use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "transfer-from-self",
    weakness: "incompatible-token",
    explanation: "Reports a contract that sends its own ERC-20 tokens with `transferFrom`.\n\n\
        Most tokens, OpenZeppelin's among them, demand an allowance even from the owner, so the call reverts.\n\n\
        It lets pass a contract that approves itself.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const SELF_APPROVED: Exception = Exception::proved("self-approved", "the contract gives itself an allowance");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| call.invokes(erc20::TRANSFER_FROM)) {
        // ERC-721's `transferFrom` returns nothing, and needs no approval from the owner.
        let is_fungible =
            if call.kind == CallKind::Typed { call.returns == Type::Bool } else { facts.in_library(event) };
        if call.args[0] != TermId::THIS || call.target == TermId::THIS || !is_fungible {
            continue;
        }
        let is_approved = facts.calls().any(|(_, it)| it.invokes(erc20::APPROVE) && it.args[0] == TermId::THIS);
        if !out.lets_pass(facts, event, is_approved.then_some(SELF_APPROVED)) {
            let (function, token) = (facts.name(event.entry), facts.show(call.target));
            let message =
                format!("`{function}` reverts if `{token}` demands an allowance from the owner, as most tokens do");
            out.call(facts, event, message).severity(Medium);
        }
    }
}
