use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "exact-repayment",
    weakness: "blockable-call",
    explanation: "Reports a debt that anyone can repay, and whose repayment fails if it is more than is owed.\n\n\
        Whoever repays one unit just before makes a full repayment or liquidation revert, and can do so each time.\n\n\
        It lets pass an amount that is cut down to the debt, or is worked out from it.",
    confidence: 0.35,
    query: Query::Behaviour(check),
};

const CUT_TO_DEBT: Exception = Exception::proved("cut-to-debt", "the amount is worked out from what is owed");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        let Some(amount) = repaid(facts, event, write) else { continue };
        if out.lets_pass(facts, event, facts.terms.origin(amount).contains(Origin::STATE).then_some(CUT_TO_DEBT)) {
            continue;
        }
        let (function, debt) = (facts.name(event.entry), facts.show(write.place));
        let message =
            format!("anyone can pay off one unit of `{debt}` first, and `{function}` of the whole then fails");
        let header = facts[event.entry].function.map_or(event.loc, |id| facts.model[id].header());
        out.call(facts, event, message).if_unguarded(facts, event, Medium).caused_by(header);
    }
}

/// `debts[account] -= amount; token.transferFrom(msg.sender, lender, amount);`
fn repaid(facts: &Facts, event: &Event, write: &Write) -> Option<TermId> {
    let origin = facts.terms.origin(write.place);
    if !origin.contains(Origin::BY_ARGUMENT) || origin.contains(Origin::BY_SENDER) || !facts.is_unguarded(event) {
        return None;
    }
    let &[amount] = facts.change(write)?.taken.as_slice() else { return None };
    let is_paid = facts.flows_into(TermId::VALUE, amount) && facts.alternatives(amount).contains(&TermId::VALUE)
        || facts.payments_in(event.entry).any(|(_, it)| facts.is_caller(it.from) && it.amount == amount);
    // What a buyer takes from a stock is gone for others by design.
    let is_purchase = facts.payments_in(event.entry).any(|(_, it)| facts.is_caller(it.to) && it.amount == amount);
    (is_paid && !is_purchase).then_some(amount)
}
