use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unspent-input",
    weakness: "stranded-funds",
    explanation: "Reports a user's tokens that an exchange may use only in part, while the rest is not returned.\n\n\
        Adding liquidity takes two tokens in the pool's proportion, and a swap for an exact output takes only what it \
        needs.\n\n\
        It lets pass a function that afterwards uses the amounts that were spent, or its own balance.",
    confidence: 0.5,
    query: Query::Behaviour(check),
};

/// The functions of Uniswap's routers that may spend less than they are offered, with their numbers of parameters.
const PARTIAL_SPENDERS: [(&str, usize); 8] = [
    ("addLiquidity", 8),
    ("addLiquidityETH", 6),
    ("increaseLiquidity", 1),
    ("exactOutput", 1),
    ("exactOutputSingle", 1),
    ("swapTokensForExactTokens", 5),
    ("swapTokensForExactETH", 5),
    ("swapETHForExactTokens", 4),
];

const REST_HANDLED: Exception = Exception::proved("rest-handled", "the function works out what is left");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, call) in
        facts.calls().filter(|(_, call)| PARTIAL_SPENDERS.iter().any(|&(name, arity)| call.is(name, arity)))
    {
        let is_offered =
            |amount| call.args.iter().chain(&call.value).any(|&arg| facts.depends_on(arg, |id| id == amount));
        let mut taken =
            facts.payments_in(event.entry).filter(|(_, it)| facts.is_caller(it.from) && it.to == TermId::THIS);
        if !facts.is_open(event) || !taken.any(|(_, it)| is_offered(it.amount)) && !is_offered(TermId::VALUE) {
            continue;
        }
        let handles_rest = |step: &Event| {
            facts.balance_read_by(step).is_some()
                || step.arithmetic().is_some_and(|it| it.op == Op::Sub && facts.flows_into(call.returned, it.right))
        };
        if !out.lets_pass(facts, event, facts.after(event).any(handles_rest).then_some(REST_HANDLED)) {
            let (function, callee) = (facts.name(event.entry), call.name.as_deref().unwrap_or_default());
            out.call(
                facts,
                event,
                format!("`{function}` does not return what `{callee}` leaves of the caller's funds"),
            );
        }
    }
}
