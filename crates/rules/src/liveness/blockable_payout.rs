use crate::calls::outside::must_succeed;
use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "blockable-payout",
    weakness: "failed-call-dos",
    explanation: "Reports a settlement in which one user's funds are released only if another user accepts a payment.\n\n\
        The other user is stored in the record, as a lender or a seller is. They can refuse ether, and a token with a \
        blocklist can refuse for them.\n\n\
        It lets pass a payment whose failure is tolerated, and a purchase, which the buyer can do without.",
    confidence: 0.35,
    query: Query::Behaviour(check),
};

const FAILURE_TOLERATED: Exception = Exception::proved("failure-tolerated", "the function goes on if the call fails");

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts) {
        let payments = || facts.payments_in(entry.id).filter(|(event, _)| event.repeat.is_none());
        let Some((event, payment)) = payments().find(|(event, it)| is_stored_user(facts, event, it.to)) else {
            continue;
        };
        let is_release = |(other, it): &(&Event, Payment)| {
            it.from == TermId::THIS
                && it.to != payment.to
                && it.to != TermId::THIS
                && facts.compatible(other.arm, event.arm)
                && facts.terms.origin(it.amount).contains(Origin::STATE)
                && is_held_for(facts, other, it.to)
        };
        let Some((release, released)) = payments().find(is_release) else { continue };
        let is_tolerated = event.call().is_some_and(|call| !must_succeed(facts, event, call));
        if out.lets_pass(facts, event, is_tolerated.then_some(FAILURE_TOLERATED)) {
            continue;
        }
        let (function, blocker, victim) = (facts.name(entry.id), facts.show(payment.to), facts.show(released.to));
        let message = format!("if `{blocker}` cannot be paid, `{function}` fails and `{victim}` gets nothing either");
        out.call(facts, event, message).if_open(facts, event, Medium).note(facts, release, "this payment is held up");
    }
}

/// `loans[id].lender`
fn is_stored_user(facts: &Facts, event: &Event, account: TermId) -> bool {
    facts.origin(account).contains(Origin::PLANTED | Origin::BY_ARGUMENT)
        && !facts.terms.origin(account).intersects(Origin::CALLER)
        && !facts.is_caller_at(account, event.arm)
}

/// Another stored user, or a caller whom the record names. Any other caller is a buyer.
fn is_held_for(facts: &Facts, event: &Event, account: TermId) -> bool {
    if facts.is_caller(account) {
        facts.access(event) == Access::Holder && !facts.is_paid(event.entry)
    } else {
        facts.terms.loaded(account).is_some() && facts.origin(account).contains(Origin::PLANTED)
            || facts.may_come_from_outsider(account)
    }
}
