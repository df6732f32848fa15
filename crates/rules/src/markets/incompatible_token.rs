use crate::calls::outside::has_known_code;
use crate::calls::tokens;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "incompatible-token",
    weakness: "incompatible-token",
    explanation: "Reports an approval that fails on common tokens such as USDT.\n\n\
        They return nothing, which makes a typed call revert, and they refuse to change one allowance that is not zero \
        to another. It is Medium when the token is the caller's choice, and Low otherwise. All approvals of one token \
        are one finding.\n\n\
        It lets pass a low-level approval that resets the allowance, as `forceApprove` does, and a token whose code is \
        in the project.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const KNOWN_TOKEN: Exception = Exception::proved("known-token", "the token's code is in the project");
const RESETS_ALLOWANCE: Exception = Exception::proved("resets-allowance", "the function sets the allowance to zero");
const RUNS_ONCE: Exception = Exception::proved("runs-once", "the approval is made only once");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in facts.entries.iter().filter(|entry| entry.kind == EntryKind::External) {
        for (event, call) in facts.calls_in(entry.id).filter(|(_, call)| is_approval(call)) {
            let expects_answer = call.kind == CallKind::Typed && call.returns == Type::Bool;
            if !expects_answer && facts.terms.constant(call.args[1]) != Some(U256::MAX)
                || out.lets_pass(facts, event, exception(facts, event, call, expects_answer))
            {
                continue;
            }
            let fault =
                if expects_answer { "returns nothing from `approve`" } else { "refuses to replace an allowance" };
            let (function, token) = (facts.name(entry.id), facts.show(call.target));
            let report = out.call(facts, event, format!("`{function}` reverts if `{token}` {fault}, as USDT does"));
            report.if_open(facts, event, if facts.is_outsider(call.target, event) { Medium } else { Low });
            if let Some(declaration) = tokens::declaration(facts, call) {
                report.caused_by(declaration);
            }
            break;
        }
    }
}

fn is_approval(call: &Call) -> bool {
    call.invokes(erc20::APPROVE) && call.target != TermId::THIS
}

fn exception(facts: &Facts, event: &Event, call: &Call, expects_answer: bool) -> Option<Exception> {
    let is_same_token = |other: &Call| facts.terms.earlier(other.target) == facts.terms.earlier(call.target);
    let resets = |(_, other): (_, &Call)| is_approval(other) && is_same_token(other) && other.args[1] == TermId::ZERO;
    if has_known_code(facts, call) && tokens::own_type(facts, event, call).is_some() {
        Some(KNOWN_TOKEN)
    } else if expects_answer {
        None
    } else if facts.latch(event).is_some() {
        Some(RUNS_ONCE)
    } else {
        facts.calls_in(event.entry).any(resets).then_some(RESETS_ALLOWANCE)
    }
}
