use super::funds::giveaways;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-token-withdrawal",
    weakness: "missing-access-control",
    explanation: "Reports deposited tokens that anyone can have sent to themselves.\n\n\
        It lets pass transfers behind a check of the caller, transfers that are paid for or debited, and contracts \
        such as routers that keep no tokens.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, payment, gain) in giveaways(facts) {
        if let Asset::Token(token) = payment.asset {
            let (function, token) = (facts.name(event.entry), facts.show(token));
            out.call(
                facts,
                event,
                format!("anyone can call `{function}` and make the contract send them {gain} in `{token}`"),
            )
            .if_open(facts, event, High);
        }
    }
}
