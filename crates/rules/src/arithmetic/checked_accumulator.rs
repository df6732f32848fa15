use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "checked-accumulator",
    weakness: "integer-overflow",
    explanation: "Reports a checked subtraction of a Uniswap accumulator, which is meant to wrap around.\n\n\
        Fee growth and cumulative prices are only right as differences modulo 2^256. Since Solidity 0.8 such a \
        subtraction reverts, and the position or the oracle is stuck.\n\n\
        It lets pass a subtraction in an `unchecked` block.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const WRAPS: Exception = Exception::proved("wraps", "the subtraction is not checked");

fn check(facts: &Facts, out: &mut Sink) {
    let is_accumulator = |call: &Call| {
        ["feeGrowthGlobal0X128", "feeGrowthGlobal1X128", "price0CumulativeLast", "price1CumulativeLast"]
            .iter()
            .any(|name| call.is(name, 0))
    };
    for (reading, call) in facts.calls().filter(|(_, call)| is_accumulator(call)) {
        let subtracts = |step: &&Event| {
            step.arithmetic().is_some_and(|it| it.op == Op::Sub && facts.flows_into(call.returned, it.left))
        };
        let Some(event) = facts.after(reading).find(subtracts) else { continue };
        if !out.lets_pass(facts, event, event.arithmetic().is_some_and(|it| it.wraps).then_some(WRAPS)) {
            let accumulator = call.name.as_deref().unwrap_or_default();
            let contract = facts.contract.map_or(event.loc, |id| facts.model[id].name_loc());
            out.step(
                facts,
                event,
                format!("`{accumulator}` is meant to wrap around, and this subtraction then reverts"),
            )
            .severity(Medium)
            .caused_by(contract);
        }
    }
}
