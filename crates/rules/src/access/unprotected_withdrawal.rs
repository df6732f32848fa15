use super::funds::report_giveaways;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unprotected-withdrawal",
    weakness: "unprotected-withdrawal",
    explanation: "Reports ether that anyone can have sent to themselves.\n\n\
        The amount is the whole balance, any that the caller names, or a deposit that is never cleared. A cap that is \
        the same for everyone, as in `require(amount <= 100 ether)`, does not help. The payer may also be another of \
        the project's contracts, which trusts this one.\n\n\
        It lets pass payments behind access control, amounts that are debited, paid for or limited by the caller's own \
        record, and contracts that keep no ether.",
    confidence: 0.9,
    query: Query::Behaviour(check),
};

fn check(facts: &Facts, out: &mut Sink) {
    report_giveaways(facts, true, out);
}
