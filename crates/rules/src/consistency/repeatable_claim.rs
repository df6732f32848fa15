use super::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "repeatable-claim",
    weakness: "repeatable-claim",
    explanation: "Reports a payout from the caller's record that changes nothing on which it depends.\n\n\
        The same call then pays again, until the contract is empty.\n\n\
        It lets pass a function that changes anything which it reads, or that has another contract do something.",
    confidence: 0.7,
    query: Query::Behaviour(check),
};

const RECORDED: Exception = Exception::proved("recorded", "the function changes something that it reads");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        let mut payments = facts.payments_in(entry.id);
        let Some((event, payment)) = payments.find(|(event, it)| is_claim(facts, event, it)) else { continue };
        let acts_elsewhere = facts.calls_in(entry.id).any(|(_, call)| match call.payment() {
            Some(other) => other.from != TermId::THIS || call.args.len() > 2,
            None => !facts.is_inert(call),
        });
        if acts_elsewhere || facts.is_paid(entry.id) {
            continue;
        }
        if out.lets_pass(facts, event, is_recorded(facts, event, payment.amount).then_some(RECORDED)) {
            continue;
        }
        let (function, amount) = (facts.name(entry.id), facts.show(payment.amount));
        let message = format!("`{function}` pays `{amount}` and keeps no record of that, so it can be called again");
        out.call(facts, event, message).if_open(facts, event, High);
    }
}

/// `token.transfer(msg.sender, owed[msg.sender])`
fn is_claim(facts: &Facts, event: &Event, payment: &Payment) -> bool {
    let origin = facts.terms.origin(payment.amount);
    payment.from == TermId::THIS
        && facts.is_caller(payment.to)
        && origin.contains(Origin::BY_SENDER | Origin::STATE)
        && !origin.intersects(Origin::RETURNED | Origin::BALANCE | Origin::UNKNOWN | Origin::ARGUMENT)
        && facts.is_open(event)
}

fn is_recorded(facts: &Facts, payout: &Event, amount: TermId) -> bool {
    let written: Vec<_> = effects::changes(facts, payout.entry).filter_map(Event::write).collect();
    let is_written =
        |id| facts.terms.loaded(id).is_some_and(|place| written.iter().any(|it| facts.may_alias(it.place, place)));
    // Checked arithmetic makes `credit[msg.sender] -= due` a test.
    written.iter().any(|it| facts.terms.origin(it.place).contains(Origin::BY_SENDER) && facts.accumulates(it))
        || facts.conditions(payout.arm).chain([amount]).any(|value| facts.depends_on(value, is_written))
}
