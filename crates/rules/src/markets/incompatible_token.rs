use crate::calls::outside::has_known_code;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incompatible-token",
    weakness: "incompatible-token",
    explanation: "Reports an approval that fails on common tokens such as USDT.\n\n\
        They return nothing, which makes a typed call revert, and they refuse to change one allowance that is not zero \
        to another. It is Medium when the token is the caller's choice, and Low otherwise.\n\n\
        It lets pass a low-level approval that resets the allowance, as `forceApprove` does.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    let is_approval =
        |call: &Call| call.invokes(erc20::APPROVE) && call.target != TermId::THIS && !has_known_code(facts, call);
    let mut reported = None;
    for (event, call) in
        facts.calls().filter(|(event, call)| is_approval(call) && facts[event.entry].kind == EntryKind::External)
    {
        let resets =
            |(_, other): (_, &Call)| is_approval(other) && other.target == call.target && other.args[1] == TermId::ZERO;
        let fault = match call.kind {
            CallKind::Typed if call.returns == Type::Bool => "returns nothing from `approve`",
            _ if facts.terms.constant(call.args[1]) == Some(U256::MAX)
                && facts.latch(event).is_none()
                && !facts.calls_in(event.entry).any(resets) =>
            {
                "refuses to replace an allowance"
            }
            _ => continue,
        };
        if reported.replace(event.entry) == Some(event.entry) {
            continue;
        }
        out.call(
            facts,
            event,
            format!("`{}` reverts if `{}` {fault}, as USDT does", facts.name(event.entry), facts.show(call.target)),
        )
        .if_open(facts, event, if facts.is_outsider(call.target, event) { Medium } else { Low });
    }
}
