use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unchecked-error-code",
    weakness: "unchecked-call",
    explanation: "Reports a call to a Compound v2 market, or to a fork's, whose error code is ignored.\n\n\
        These markets answer many failures with a number other than zero, and do not revert.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const CODE_USED: Exception = Exception::proved("code-used", "the error code is looked at");

const OPERATIONS: [&str; 5] = ["borrow", "mint", "redeem", "redeemUnderlying", "repayBorrow"];
/// Other interfaces have a `mint` or a `redeem` too, which returns an amount.
const HALLMARKS: [&str; 4] = ["balanceOfUnderlying", "exchangeRateStored", "redeemUnderlying", "repayBorrow"];

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in facts.calls() {
        let Some(name) = OPERATIONS.into_iter().find(|name| call.is(name, 1)) else { continue };
        let is_used = !facts.usage(call.returned).is_empty();
        if !matches!(call.returns, Type::Int(_))
            || !is_to_market(facts.model, call)
            || out.lets_pass(facts, event, is_used.then_some(CODE_USED))
        {
            continue;
        }
        let message = format!("`{}` carries on when `{name}` answers with an error code", facts.name(event.entry));
        out.call(facts, event, message).if_open(facts, event, Medium);
    }
}

fn is_to_market(model: &Model, call: &Call) -> bool {
    let interface = call.declaration.and_then(|id| model[id].site.contract);
    let bases = interface.into_iter().flat_map(|id| &model[id].linearization);
    bases.flat_map(|&base| &model[base].functions).any(|&it| HALLMARKS.contains(&model[it].name()))
}
