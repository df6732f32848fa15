use miesc_sema::interfaces::exchanges::trade;

use crate::consistency::{actions, tests_in};
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "unbounded-exchange",
    weakness: "missing-slippage",
    explanation: "Reports a mint, a purchase or a sale at a moving price, where the user can set no minimum.\n\n\
        The price is another contract's answer, or follows a supply or a fund that each such sale lowers. It can change \
        between signing and mining, and the user then gets less than they expected.\n\n\
        It lets pass a function that compares the proceeds or the price with an argument. Shares that are issued in \
        proportion to a vault's own balance are not reported.",
    confidence: 0.4,
    query: Query::Behaviour(check),
};

const BOUNDED: Exception = Exception::proved("bounded", "the proceeds or the price are compared with an argument");
const STANDARD_VAULT: Exception =
    Exception::assumed("standard-vault", "users come through a router, since ERC-4626 leaves no room for a minimum");

const LIQUIDATION: Exception =
    Exception::assumed("liquidation", "this is a liquidation, whose caller is a contract that checks its own profit");

const INPUT: Origin = Origin::ARGUMENT.union(Origin::VALUE);

fn check(facts: &Facts, out: &mut Sink) {
    for entry in actions(facts).filter(|entry| facts.guard(entry.root).access < Access::Signed) {
        let priced = facts.events_of(entry.id).iter().find_map(|step| {
            let amount = proceeds(facts, step)?;
            Some((step, quoted_price(facts, step, amount).or_else(|| falling_price(facts, step, amount))?))
        });
        let Some((event, price)) = priced.filter(|_| takes_from_caller(facts, entry.id)) else { continue };
        // `missing-slippage` judges a trade on an exchange.
        if facts.calls_in(entry.id).any(|(_, call)| trade(facts, call).is_some())
            || out.lets_pass(facts, event, is_bounded(facts, entry.id, price).then_some(BOUNDED))
        {
            continue;
        }
        let (function, quote) = (facts.name(entry.id), facts.show(price));
        let message = format!("what `{function}` gives depends on `{quote}`, and the caller can set no minimum");
        out.entry(facts, event, message)
            .if_open(facts, event, Medium)
            .lowered_by(is_liquidation(facts, entry.id, price).then_some(LIQUIDATION))
            .lowered_by(is_standard_vault(facts, entry).then_some(STANDARD_VAULT));
    }
}

/// What a step pays, mints or credits to the caller or to an account that they name.
fn proceeds(facts: &Facts, step: &Event) -> Option<TermId> {
    let is_user =
        |account| facts.terms.sort(account) == Sort::Address && (facts.is_caller(account) || facts.is_chosen(account));
    match &step.kind {
        EventKind::Call(call) if call.invokes(erc20::MINT) => is_user(call.args[0]).then_some(call.args[1]),
        EventKind::Call(call) => {
            call.payment().filter(|it| it.from == TermId::THIS && is_user(it.to)).map(|it| it.amount)
        }
        EventKind::Write(write) if facts.terms.keys(write.place).any(is_user) => {
            facts.change(write)?.added.first().copied()
        }
        _ => None,
    }
}

fn takes_from_caller(facts: &Facts, entry: EntryId) -> bool {
    let is_debit = |write: &Write| {
        facts.terms.keys(write.place).any(|key| facts.is_caller(key))
            && facts.change(write).is_some_and(|change| change.taken.iter().any(|&it| facts.is_chosen(it)))
    };
    facts.is_paid(entry)
        || facts.writes_in(entry).any(|(_, write)| is_debit(write))
        || facts.calls_in(entry).any(|(_, call)| call.is("burn", 1))
}

/// The first term that passes a test, among those that an amount is multiplied or divided by.
fn factor(facts: &Facts, amount: TermId, test: impl Fn(TermId) -> bool) -> Option<TermId> {
    let mut found = None;
    facts.is_made_from(amount, |id| {
        matches!(facts.terms[id], Term::Binary(Op::Mul | Op::Div, ..))
            && facts.is_made_from(id, |inner| {
                found = Some(inner).filter(|&inner| test(inner));
                found.is_some()
            })
    });
    found
}

/// `amount * oracle.price() / 1e18`
fn quoted_price(facts: &Facts, step: &Event, amount: TermId) -> Option<TermId> {
    if !facts.terms.origin(amount).contains(Origin::RETURNED) {
        return None;
    }
    let answered = |id| if let Term::Returned(event) = facts.terms[id] { facts[event].call() } else { None };
    let is_input = |id| facts.terms.origin(id).intersects(INPUT);
    let is_bought = |id| answered(id).is_some_and(|call| call.ether().is_some_and(is_input));
    if !is_input(amount) && !facts.is_made_from(amount, is_bought) {
        return None;
    }
    let is_quote = |call: &Call| call.read_only && call.name.as_deref().is_some_and(|name| !erc20::has_function(name));
    let price = factor(facts, amount, |id| answered(id).is_some_and(is_quote))?;
    // A fee leaves the deal one for one: `amount - amount * config.fee() / 1e4`.
    let is_fee = |id| facts.terms.operands_of(Op::Sub, id).is_some_and(|(_, taken)| facts.flows_into(price, taken));
    (!facts.is_made_from(amount, is_fee) && facts.is_open(step)).then_some(price)
}

/// `payout = amount * supply * SLOPE; supply -= amount;`, but not `shares * assets / supply`.
fn falling_price(facts: &Facts, step: &Event, amount: TermId) -> Option<TermId> {
    let terms = &facts.terms;
    if step.call().is_none() || !terms.origin(amount).contains(Origin::STATE) {
        return None;
    }
    let is_lowered = |id| {
        let Some(place) = terms.loaded(id).filter(|&it| !terms.origin(it).contains(Origin::BY_SENDER)) else {
            return false;
        };
        let lowers = |write: &Write| write.place == place && facts.change(write).is_some_and(|it| !it.taken.is_empty());
        facts.writes_in(step.entry).any(|(event, write)| lowers(write) && is_shared(facts, event, place))
    };
    let is_moving = |id| matches!(terms[id], Term::Returned(_)) || is_lowered(id);
    let is_share = |id| terms.operands_of(Op::Div, id).is_some_and(|(_, whole)| facts.is_made_from(whole, is_moving));
    factor(facts, amount, is_lowered).filter(|_| !facts.is_made_from(amount, is_share))
}

/// A number of the whole contract, or of a market in which the caller has a balance. Not one position's amount.
fn is_shared(facts: &Facts, event: &Event, place: TermId) -> bool {
    let terms = &facts.terms;
    terms.keys(place).all(|market| {
        facts.writes_in(event.entry).any(|(_, it)| {
            terms.keys(it.place).any(|key| key == market) && terms.keys(it.place).any(|key| facts.is_caller(key))
        })
    })
}

/// `require(shares >= minShares)`
fn is_bounded(facts: &Facts, entry: EntryId, price: TermId) -> bool {
    let is_limit = |side| facts.terms.origin(side).contains(Origin::ARGUMENT) && !facts.flows_into(price, side);
    let is_priced = |side| facts.terms.operands_of(Op::Add, side).is_some() || side != price;
    let compares = |limit, other| {
        is_limit(limit) && facts.flows_into(price, other) && (is_priced(other) || !is_amount(facts, entry, limit))
    };
    tests_in(facts, entry).any(|atom| match facts.terms[facts.terms.unfolded(atom)] {
        Term::Binary(Op::Lt | Op::Eq, left, right) => compares(left, right) || compares(right, left),
        _ => false,
    })
}

/// `amount` in `require(amount <= supply)` is what is sold, and no limit on the price.
fn is_amount(facts: &Facts, entry: EntryId, value: TermId) -> bool {
    facts.writes_in(entry).any(|(_, write)| facts.change(write).is_some_and(|it| it.taken.contains(&value)))
}

fn is_standard_vault(facts: &Facts, entry: &Entry) -> bool {
    let arity = entry.function.map_or(0, |id| facts.model[id].params.len());
    matches!((facts.name(entry.id), arity), ("deposit" | "mint", 2) | ("withdraw" | "redeem", 3))
        && facts.entry_points().any(|(_, function)| function.name() == "convertToShares")
}

/// `require(collateral[borrower] * price < debt[borrower]); collateral[borrower] -= seized;`
fn is_liquidation(facts: &Facts, entry: EntryId, price: TermId) -> bool {
    let terms = &facts.terms;
    let is_anothers = |place| terms.keys(place).any(|key| terms.sort(key) == Sort::Address && facts.is_chosen(key));
    let seizes = |write: &Write| is_anothers(write.place) && facts.change(write).is_some_and(|it| !it.taken.is_empty());
    let values_position =
        |atom| facts.flows_into(price, atom) && facts.depends_on(atom, |id| terms.loaded(id).is_some_and(is_anothers));
    facts.writes_in(entry).any(|(_, write)| seizes(write)) && tests_in(facts, entry).any(values_position)
}
