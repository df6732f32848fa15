//! Prices, trades and tokens.

pub(crate) mod fee_on_transfer;
pub(crate) mod incompatible_token;
pub(crate) mod missing_deadline;
pub(crate) mod missing_slippage;
pub(crate) mod spot_price_oracle;
pub(crate) mod stale_price;

use crate::prelude::*;

/// `token.transferFrom(…); uint256 received = token.balanceOf(address(this)) - before;`
pub(crate) fn is_measured_after(facts: &Facts, transfer: &Event, token: TermId) -> bool {
    let terms = &facts.terms;
    facts.after(transfer).filter_map(Event::call).any(|query| {
        query.invokes(erc20::BALANCE_OF)
            && terms.earlier(query.target) == terms.earlier(token)
            && !(facts.usage(query.returned) - Usage::LOGGED).is_empty()
    })
}
