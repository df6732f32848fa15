use super::funds::giveaways;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-withdrawal",
    weakness: "unprotected-withdrawal",
    explanation: "Reports ether that anyone can have sent to themselves.\n\n\
        The amount is the whole balance, any that the caller names, or a deposit that is never cleared.\n\n\
        It lets pass payments behind a check of the caller, payments of what the recipient is owed, and contracts that \
        keep no ether.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    for (event, _, gain) in giveaways(facts).filter(|(_, payment, _)| payment.asset == Asset::Ether) {
        out.call(
            facts,
            event,
            format!("anyone can call `{}` and make the contract send them {gain}", facts.name(event.entry)),
        )
        .if_open(facts, event, High);
    }
}
