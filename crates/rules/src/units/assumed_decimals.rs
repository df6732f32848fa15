use super::{allows_for_decimals, power_of_ten};
use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "assumed-decimals",
    weakness: "unit-mismatch",
    explanation: "Reports amounts of several tokens, or answers of several feeds, that are all taken to have the same decimals.\n\n\
        A deposit of any listed token is added as it is to one record, or the answer of any listed Chainlink feed is \
        scaled by one constant. USDC has 6 decimals and DAI 18, and feeds have 8 or 18.\n\n\
        It lets pass a contract that asks for decimals anywhere, or keeps them.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

const DECIMALS_KNOWN: Exception = Exception::proved("decimals-known", "the contract asks for decimals, or keeps them");
const ONE_OF_MANY: Origin = Origin::ARGUMENT.union(Origin::BY_ARGUMENT);

fn check(facts: &Facts, out: &mut Sink) {
    let mut report = |event, message| {
        if !out.lets_pass(facts, event, allows_for_decimals(facts).then_some(DECIMALS_KNOWN)) {
            let contract = facts.contract.map_or(event.loc, |id| facts.model[id].name_loc());
            out.call(facts, event, message).caused_by(contract);
        }
    };
    for (reading, feed) in facts.calls().filter(|(_, it)| it.is("latestRoundData", 0) || it.is("latestAnswer", 0)) {
        if let Some(scaling) = fixed_scaling(facts, reading, feed) {
            report(scaling, format!("this takes every `{}` to answer with the same decimals", facts.show(feed.target)));
        }
    }
    for (event, payment) in actions(facts).flat_map(|entry| facts.payments_in(entry.id)) {
        if let Some((credit, write)) = common_record(facts, event, payment) {
            let record = naming::variable_name(facts, write.place);
            report(credit, format!("amounts of different tokens are added up in `{record}`, whatever their decimals"));
        }
    }
}

/// `uint256(answer) * 1e10`, for `feeds[token]`.
fn fixed_scaling<'f>(facts: &'f Facts, reading: &'f Event, feed: &Call) -> Option<&'f Event> {
    let scales = |step: &Arithmetic| {
        matches!(step.op, Op::Mul | Op::Div)
            && power_of_ten(facts, step.right).is_some()
            && facts.flows_into(feed.returned, step.left)
    };
    facts
        .terms
        .origin(feed.target)
        .intersects(ONE_OF_MANY)
        .then(|| facts.after(reading).find(|it| it.arithmetic().is_some_and(scales)))?
}

/// `token.transferFrom(msg.sender, address(this), amount); shares[msg.sender] += amount;`, for a token on a list.
fn common_record<'f>(facts: &'f Facts, event: &Event, payment: Payment) -> Option<(&'f Event, &'f Write)> {
    let Asset::Token(token) = payment.asset else { return None };
    let is_listed = facts.is_caller(payment.from) && facts.is_chosen(token) && facts.is_vetted(token, event.arm);
    let credits = |write: &Write| facts.change(write).is_some_and(|change| change.added.contains(&payment.amount));
    let names_token = |write: &Write| facts.terms.mentions(write.place, token) || write.value == token;
    if !is_listed || facts.writes_in(event.entry).any(|(_, write)| names_token(write) && !credits(write)) {
        return None;
    }
    facts
        .writes_in(event.entry)
        .find(|(_, write)| credits(write) && !names_token(write) && effects::moves_balance(facts, write))
}
