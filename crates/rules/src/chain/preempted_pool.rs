use crate::calls::outside::must_succeed;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "preempted-pool",
    weakness: "blockable-call",
    explanation: "Reports a function that creates a Uniswap pool, and assumes that nobody has done so before.\n\n\
        Anyone can create the pool for any two addresses, even of a token that is not deployed yet. `createPair` and \
        `createPool` then revert for ever, and `createAndInitializePoolIfNecessary` keeps the attacker's price.\n\n\
        It lets pass a function that asks for the pool first, reads its price, or catches the failure.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const ALLOWED_FOR: Exception = Exception::proved("allowed-for", "the function allows for a pool that exists already");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls().filter(|(event, _)| facts[event.entry].kind == EntryKind::External) {
        let (query, harm) = match (call.name.as_deref(), call.args.len()) {
            (Some("createPair"), 2) => ("getPair", "which makes it revert"),
            (Some("createPool"), 3) if facts.terms.sort(call.args[1]) == Sort::Address => {
                ("getPool", "which makes it revert")
            }
            (Some("createAndInitializePoolIfNecessary"), 4) => ("slot0", "at a price of their own"),
            _ => continue,
        };
        let is_asked = facts
            .calls_in(event.entry)
            .any(|(step, it)| it.name.as_deref() == Some(query) && (query == "slot0" || step.id < event.id));
        if !out.lets_pass(facts, event, (is_asked || !must_succeed(facts, event, call)).then_some(ALLOWED_FOR)) {
            out.call(
                facts,
                event,
                format!("anyone can create this pool before `{}` does, {harm}", facts.name(event.entry)),
            );
        }
    }
}
