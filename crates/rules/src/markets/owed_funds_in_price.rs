use crate::consistency::{actions, entries_reading};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "owed-funds-in-price",
    weakness: "misvalued-shares",
    explanation: "Reports shares that are valued by a balance of which a part is owed to someone else.\n\n\
        A variable counts fees that have accrued, and a function pays that amount from the same balance. Until it does, \
        depositors pay too much for shares and those who leave get too much.\n\n\
        It lets pass a function that reads the variable.",
    confidence: 0.45,
    query: Query::Behaviour(check),
};

const DEDUCTED: Exception = Exception::proved("deducted", "the function reads what is owed");

fn check(facts: &Facts, out: &mut Sink) {
    for (payout, payment) in facts.payments().filter(|(_, it)| it.from == TermId::THIS) {
        let Some(owed) =
            facts.terms.loaded(facts.terms.earlier(payment.amount)).filter(|&it| is_accrued(facts, payout, it))
        else {
            continue;
        };
        let readers = entries_reading(facts, owed);
        let mut valuations = actions(facts).flat_map(|entry| facts.events_of(entry.id)).filter(|it| facts.is_open(it));
        let Some((valuation, balance)) =
            valuations.find_map(|it| Some((it, balance_behind_shares(facts, it, payment.asset)?)))
        else {
            continue;
        };
        if !out.lets_pass(facts, valuation, readers.contains(&valuation.entry).then_some(DEDUCTED)) {
            let (function, name) = (facts.name(valuation.entry), facts.show(owed));
            out.call(
                facts,
                balance,
                format!("`{function}` values shares by a balance that includes `{name}`, which is owed to another"),
            )
            .note(facts, valuation, "the shares are valued here")
            .note(facts, payout, "it is paid from that balance")
            .about(facts, owed)
            .caused_by(payout.loc);
        }
    }
}

/// `fees += fee` somewhere, and `fees = 0` with the payout.
fn is_accrued(facts: &Facts, payout: &Event, place: TermId) -> bool {
    !facts.terms.origin(place).intersects(Origin::BY_SENDER)
        && facts.writes_in(payout.entry).any(|(_, write)| write.place == place)
        && facts.updaters(place).any(|(_, write)| facts.change(write).is_some_and(|it| !it.added.is_empty()))
}

/// The look at the contract's balance in `assets * supply / balance` or `shares * balance / supply`.
fn balance_behind_shares<'f>(facts: &'f Facts, step: &'f Event, asset: Asset) -> Option<&'f Event> {
    let division = step.arithmetic().filter(|it| it.op == Op::Div)?;
    let is_same = |other| match (asset, other) {
        (Asset::Token(a), Asset::Token(b)) => facts.terms.earlier(a) == facts.terms.earlier(b),
        // Vaults keep ether wrapped, and unwrap what they pay.
        _ => asset == Asset::Ether,
    };
    if !facts.terms.origin(division.result).intersects(Origin::BALANCE | Origin::RETURNED) {
        return None;
    }
    let is_supply = |id| {
        facts.terms.loaded(id).is_some_and(|place| {
            facts.writes_in(step.entry).any(|(_, it)| it.place == place && facts.change(it).is_some())
        })
    };
    let sides = [(division.left, division.right), (division.right, division.left)];
    let (assets, _) = sides.into_iter().find(|&(_, supply)| facts.is_made_from(supply, is_supply))?;
    facts.before(step).find(|it| {
        facts.balance_read_by(it).is_some_and(|(balance, held)| is_same(held) && facts.flows_into(balance, assets))
    })
}
