use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "negative-tick-rounding",
    weakness: "precision-loss",
    explanation: "Reports a Uniswap v3 average tick that is rounded toward zero.\n\n\
        Uniswap rounds a negative average down. Without that correction the tick is one too high, and so is every \
        price that is made from it.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const CORRECTED: Exception = Exception::proved("corrected", "the function looks at the remainder");

fn check(facts: &Facts, out: &mut Sink) {
    for (reading, call) in facts.calls().filter(|(_, call)| call.is("observe", 1)) {
        let operates = |step: &Event, op| {
            step.arithmetic().is_some_and(|it| it.op == op && it.ty.signed && facts.flows_into(call.returned, it.left))
        };
        let Some(division) = facts.after(reading).find(|step| operates(step, Op::Div)) else { continue };
        if !out.lets_pass(
            facts,
            division,
            facts.after(reading).any(|step| operates(step, Op::Mod)).then_some(CORRECTED),
        ) {
            out.step(facts, division, "a negative average tick is rounded up here, so the price is too high")
                .severity(Medium);
        }
    }
}
