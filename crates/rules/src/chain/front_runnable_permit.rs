use crate::calls::outside::must_succeed;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "front-runnable-permit",
    weakness: "blockable-call",
    explanation: "Reports a `permit` that must succeed before a function goes on to use the allowance.\n\n\
        Anyone can copy the signature from the pending transaction and send it to the token first. The allowance is \
        then there, but the nonce is used up and the user's call reverts.\n\n\
        It lets pass a `permit` whose failure is caught, or that is skipped when the allowance is enough.",
    confidence: 0.55,
    query: Query::Behaviour(check),
};

const FAILURE_TOLERATED: Exception = Exception::proved("failure-tolerated", "the function goes on if the permit fails");
const ONLY_IF_NEEDED: Exception =
    Exception::proved("only-if-needed", "the permit is skipped if the allowance is there");

fn check(facts: &Facts, out: &mut Sink) {
    // ERC-2612's has seven parameters, and DAI's eight.
    for (event, call) in facts.calls().filter(|(_, call)| call.is("permit", 7) || call.is("permit", 8)) {
        let Some(spending) = facts.after(event).find(|step| step.call().is_some_and(|it| it.payment().is_some()))
        else {
            continue;
        };
        let asks_allowance = |it| facts.depends_on_answer(it, |_, query| query.invokes(erc20::ALLOWANCE));
        let exception = if must_succeed(facts, event, call) {
            facts.arms_around(event.arm).any(|arm| asks_allowance(facts[arm].condition)).then_some(ONLY_IF_NEEDED)
        } else {
            Some(FAILURE_TOLERATED)
        };
        if !out.lets_pass(facts, event, exception) {
            let message =
                format!("anyone can make `{}` fail by sending its permit to the token first", facts.name(event.entry));
            let contract = facts.contract.map_or(event.loc, |id| facts.model[id].name_loc());
            out.call(facts, event, message)
                .if_open(facts, event, Medium)
                .note(facts, spending, "this needs only the allowance")
                .caused_by(contract);
        }
    }
}
