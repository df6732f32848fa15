//! Prices, trades and tokens.

pub(crate) mod deposit_in_own_price;
pub(crate) mod fee_on_transfer;
pub(crate) mod incompatible_token;
pub(crate) mod missing_deadline;
pub(crate) mod missing_slippage;
pub(crate) mod owed_funds_in_price;
pub(crate) mod shared_heartbeat;
pub(crate) mod spot_price_oracle;
pub(crate) mod stale_price;
pub(crate) mod unbounded_exchange;

use miesc_sema::facts::Comparison;

use crate::prelude::*;

/// `token.transferFrom(…); uint256 received = token.balanceOf(address(this)) - before;`
pub(crate) fn is_measured_after(facts: &Facts, transfer: &Event, token: TermId) -> bool {
    let terms = &facts.terms;
    facts.after(transfer).filter_map(Event::call).any(|query| {
        query.invokes(erc20::BALANCE_OF)
            && terms.earlier(query.target) == terms.earlier(token)
            && is_reckoned_with(facts, transfer, query.returned)
    })
}

/// `require(balance <= CAP)` would also hold if nothing had arrived.
fn is_reckoned_with(facts: &Facts, transfer: &Event, balance: TermId) -> bool {
    let is_capped = |(atom, holds)| matches!(facts.comparison_in(atom, holds), Some(Comparison::Order { less, .. }) if less == balance);
    let usage = facts.usage(balance) - Usage::LOGGED;
    let atoms = facts.conditions(transfer.arm).flat_map(|condition| facts.terms.atoms(condition, true));
    let mut tests = atoms.filter(|&(atom, _)| facts.flows_into(balance, atom)).peekable();
    let is_only_capped = usage == Usage::TESTED && tests.peek().is_some() && tests.all(is_capped);
    !usage.is_empty() && !is_only_capped
}

/// `time <= block.timestamp + 60` only says that a time is not far ahead.
fn is_look_ahead(facts: &Facts, atom: TermId, time: TermId) -> bool {
    let terms = &facts.terms;
    let is_soon =
        |side| terms.operands_of(Op::Add, side).is_some_and(|(now, _)| terms[now] == Term::Env(Env::Timestamp));
    facts.comparison_in(atom, true).and_then(|it| it.other_side(|side| side == time)).is_some_and(is_soon)
}
