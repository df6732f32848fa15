use super::outside::is_precompile;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-call",
    weakness: "unchecked-call",
    explanation: "Reports a `call`, `delegatecall` or `send` whose success flag is never looked at.\n\n\
        It lets pass a flag that is tested, returned, stored or logged, in the same function or in any caller. A flag \
        that assembly drops with `pop` is dropped on purpose, and is Low.",
    confidence: 0.8,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(_, call)| !is_precompile(facts, call)) {
        // A failed `staticcall` shows in its answer too, which then does not decode.
        let answer_is_used = call.read_only && !facts.usage(call.returned).is_empty();
        if call.success.is_none_or(|success| !facts.usage(success).is_empty()) || answer_is_used {
            continue;
        }
        let what = if call.ether().is_some() { "payment" } else { "call" };
        let message = format!(
            "`{}` carries on as if all were well when this {what} to `{}` fails",
            facts.name(event.entry),
            facts.show(call.target)
        );
        let frame = &facts[event.frame];
        let is_handed_back =
            frame.caller.is_some() && frame.function.is_some_and(|id| facts.model[id].returns == [Type::Bool]);
        let settles_debt = call.ether().is_some() && facts.writes_in(event.entry).next().is_some();
        if call.in_assembly && is_handed_back && settles_debt {
            out.call(facts, event, message).severity(Medium);
        } else {
            out.step(facts, event, message).severity(if call.in_assembly { Low } else { Medium });
        }
    }
}
