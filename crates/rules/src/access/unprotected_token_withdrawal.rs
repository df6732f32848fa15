use super::funds::report_giveaways;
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
    report_giveaways(facts, false, out);
}
