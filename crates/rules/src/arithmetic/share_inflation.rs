use miesc_sema::facts::{Comparison, Ratio, Rounding};

use crate::calls::outside::asks_own_balance;
use crate::places::place_in_contract;
use crate::prelude::*;

pub(crate) const RULE: Rule = Rule {
    name: "share-inflation",
    weakness: "share-inflation",
    explanation: "Reports a vault whose first depositor can make later deposits round down to few shares or none.\n\n\
        Shares are the deposit times the supply over the contract's balance, written inline or with any `mulDiv`. \
        Anyone can raise that balance by a plain transfer. Refusing zero shares does not help: the victim then gets \
        one share where they paid for almost two.\n\n\
        It lets pass virtual shares or assets, shares that are locked at deployment or at the first deposit, and a \
        minimum number of shares.",
    confidence: 0.65,
    query: Query::Behaviour(check),
};

const VIRTUAL_OFFSET: Exception =
    Exception::proved("virtual-offset", "virtual shares or assets take a part of any donation");
const LOCKED_SHARES: Exception =
    Exception::proved("locked-shares", "shares are minted besides the depositor's, so the supply is never tiny");
const MINIMUM_SHARES: Exception = Exception::proved("minimum-shares", "the shares must reach a minimum");

/// `totalSupply += assets * totalSupply / token.balanceOf(address(this))`
struct Mint<'f> {
    event: &'f Event,
    /// Before the mint.
    supply: TermId,
    shares: Ratio,
}

fn check(facts: &Facts, out: &mut Sink) {
    for event in facts.events.iter().filter(|event| event.acts() && facts.is_open(event)) {
        let Some(mint @ Mint { shares, .. }) = mint_at(facts, event) else { continue };
        let divides = |step: &&Event| step.arithmetic().is_some_and(|it| it.result == shares.quotient);
        let division = facts.before(event).rfind(divides).unwrap_or(event);
        if out.lets_pass(facts, division, exception(facts, &mint)) {
            continue;
        }
        let (assets, function) = (facts.show(shares.divisor), facts.name(event.entry));
        let message = format!(
            "the first depositor can raise `{assets}` by a transfer, until `{function}` gives others no shares"
        );
        let place = place_in_contract(facts, division);
        // A vault may inherit all of this from a dependency, and add only `totalAssets`.
        let report = match facts.contract.filter(|_| !facts.model.file(place.file).in_scope) {
            Some(vault) => out.at(facts.model[vault].name_loc(), message).note_at(place, "the shares are priced here"),
            None => out.call(facts, division, message),
        };
        report.if_open(facts, event, Medium).note(facts, event, "the rounded shares are minted here");
    }
}

/// The shares are the contract's own, or a token that it mints.
fn mint_at<'f>(facts: &Facts, event: &'f Event) -> Option<Mint<'f>> {
    let is_priced_outside = |value| facts.terms.origin(value).intersects(Origin::BALANCE | Origin::RETURNED);
    let (supply, amounts) = match &event.kind {
        EventKind::Write(write) if is_priced_outside(write.value) => (write.old, facts.change(write)?.added.to_vec()),
        EventKind::Call(call) if call.invokes(erc20::MINT) => {
            let is_share = |token| facts.terms.earlier(token) == facts.terms.earlier(call.target);
            let mut answers = facts.answers_in(call.args[1]);
            let (_, query) = answers.find(|(_, it)| it.is("totalSupply", 0) && is_share(it.target))?;
            (query.returned, vec![call.args[1]])
        }
        _ => return None,
    };
    let mut ratios = amounts.into_iter().flat_map(|amount| facts.ratios(amount));
    Some(Mint { event, supply, shares: ratios.find(|ratio| is_priced_by_balance(facts, ratio, supply))? })
}

fn is_priced_by_balance(facts: &Facts, shares: &Ratio, supply: TermId) -> bool {
    // `assets * 1e18 / (balance * 1e18 / supply)`
    let is_price_of_share = |price: Ratio| {
        facts.terms.earlier(price.divisor) == facts.terms.earlier(supply)
            && price.factors.into_iter().any(|factor| is_own_balance(facts, factor))
    };
    let is_direct =
        shares.factors.into_iter().any(|it| has_supply(facts, it, supply)) && is_own_balance(facts, shares.divisor);
    shares.rounding != Rounding::Up
        && shares.is_scaled()
        && (is_direct || facts.ratios(shares.divisor).any(is_price_of_share))
}

fn has_supply(facts: &Facts, value: TermId, supply: TermId) -> bool {
    facts.is_made_from(value, |id| facts.terms.earlier(id) == facts.terms.earlier(supply))
}

/// Or that of another of the project's contracts, such as a strategy.
fn is_own_balance(facts: &Facts, assets: TermId) -> bool {
    let tells_balance =
        |call: &Call| asks_own_balance(call) || facts.callees(call).iter().any(|callee| callee.returns_own_balance);
    facts.origin(assets).contains(Origin::BALANCE) || facts.depends_on_answer(assets, |_, call| tells_balance(call))
}

fn exception(facts: &Facts, mint: &Mint) -> Option<Exception> {
    if has_virtual_offset(facts, mint) {
        Some(VIRTUAL_OFFSET)
    } else if locks_shares(facts, mint) {
        Some(LOCKED_SHARES)
    } else {
        has_minimum(facts, mint).then_some(MINIMUM_SHARES)
    }
}

/// `assets * (supply + 10 ** offset) / (totalAssets() + 1)`
fn has_virtual_offset(facts: &Facts, mint: &Mint) -> bool {
    let terms = &facts.terms;
    let is_offset = |term| terms.operands_of(Op::Add, term).is_some_and(|(_, added)| terms.constant(added).is_some());
    let is_raised_supply =
        |factor| terms.operands_of(Op::Add, factor).is_some() && has_supply(facts, factor, mint.supply);
    is_offset(mint.shares.divisor) || mint.shares.factors.into_iter().any(is_raised_supply)
}

/// `if (supply == 0) _mint(address(0), 1000);`, or a mint in the constructor.
fn locks_shares(facts: &Facts, mint: &Mint) -> bool {
    let Some(minted) = mint.event.write() else {
        let is_seed =
            |event: &Event| event.entry == mint.event.entry || facts[event.entry].kind == EntryKind::Deployment;
        let mut mints = facts.calls().filter(|(event, call)| call.invokes(erc20::MINT) && is_seed(event));
        return mints.any(|(_, call)| facts.terms.constant(call.args[1]).is_some());
    };
    facts.writers(minted.place).any(|(event, write)| {
        if facts[event.entry].kind == EntryKind::Deployment {
            return write.value != TermId::ZERO;
        }
        let is_fixed = |&added: &TermId| {
            let is_setting = |place| facts.updaters(place).next().is_some();
            !facts.origin(added).intersects(Origin::CALLER | Origin::RETURNED | Origin::BALANCE)
                && !facts.sources(added).any(is_setting)
        };
        event.entry == mint.event.entry
            && (facts.terms.constant(write.value).is_some_and(|supply| !supply.is_zero())
                || facts.change(write).is_some_and(|change| change.added.iter().any(is_fixed)))
    })
}

/// `require(shares >= minShares)`, but not `require(shares > 0)` or a check of the sum for overflow.
fn has_minimum(facts: &Facts, mint: &Mint) -> bool {
    let is_shares = |term| facts.flows_into(mint.shares.quotient, term);
    let atoms = facts.conditions(mint.event.arm).flat_map(|condition| facts.terms.atoms(condition, true));
    atoms.filter_map(|(atom, holds)| facts.comparison_in(atom, holds)).any(|comparison| {
        matches!(comparison, Comparison::Order { less, more, is_strict }
            if less != TermId::ZERO && (is_strict || less != TermId::ONE) && less != mint.supply
                && is_shares(more) && !is_shares(less))
    })
}
