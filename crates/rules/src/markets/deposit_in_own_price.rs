use crate::consistency::actions;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "deposit-in-own-price",
    weakness: "misvalued-shares",
    explanation: "Reports shares that are priced by a balance which already holds the deposit that buys them.\n\n\
        `address(this).balance` includes `msg.value`, and a token's balance includes a transfer that was made first. \
        The depositor gets too few shares, and the other holders gain.\n\n\
        It lets pass a balance from which anything is subtracted.",
    confidence: 0.6,
    query: Query::Behaviour(check),
};

const SUBTRACTED: Exception = Exception::proved("subtracted", "something is taken off the balance first");

fn check(facts: &Facts, out: &mut Sink) {
    for (event, write) in actions(facts).flat_map(|entry| facts.writes_in(entry.id)) {
        if !facts.terms.origin(write.value).intersects(Origin::BALANCE | Origin::RETURNED) {
            continue;
        }
        let added = facts.change(write).map(|change| change.added).unwrap_or_default();
        for shares in added.into_iter().flat_map(|it| facts.ratios(it)) {
            let is_supply = |it| facts.sources(it).any(|place| place == write.place);
            let Some((_, deposit)) = shares.factor_pairs().into_iter().find(|&(supply, _)| is_supply(supply)) else {
                continue;
            };
            let mut balances = facts.own_balances_in(shares.divisor);
            let Some((balance, _)) =
                balances.find(|&(balance, asset)| holds_deposit(facts, event, balance, asset, deposit))
            else {
                continue;
            };
            let subtracts = |id| {
                facts.terms.operands_of(Op::Sub, id).is_some_and(|(whole, it)| {
                    facts.flows_into(balance, whole)
                        && facts.terms.origin(it).intersects(Origin::CALLER | Origin::RETURNED)
                })
            };
            let division = facts
                .before(event)
                .rfind(|it| it.arithmetic().is_some_and(|it| it.result == shares.quotient))
                .unwrap_or(event);
            if !out.lets_pass(facts, division, facts.is_made_from(shares.divisor, subtracts).then_some(SUBTRACTED)) {
                let (function, balance) = (facts.name(event.entry), facts.show(balance));
                out.call(
                    facts,
                    division,
                    format!("`{balance}` already holds the deposit, so `{function}` gives too few shares"),
                );
            }
        }
    }
}

fn holds_deposit(facts: &Facts, mint: &Event, balance: TermId, asset: Asset, deposit: TermId) -> bool {
    let mut earlier =
        facts.before(mint).take_while(|step| facts.balance_read_by(step).is_none_or(|(it, _)| it != balance));
    let payment_in = |step: &Event| step.call().and_then(Call::payment).filter(|it| it.asset == asset);
    match asset {
        Asset::Ether => facts.flows_into(TermId::VALUE, deposit) && !earlier.any(|step| payment_in(step).is_some()),
        Asset::Token(_) => {
            earlier.filter_map(payment_in).any(|it| it.to == TermId::THIS && facts.flows_into(it.amount, deposit))
        }
    }
}
