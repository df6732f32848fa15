//! Prices, trades and tokens.

pub(crate) mod fee_on_transfer;
pub(crate) mod incompatible_token;
pub(crate) mod missing_deadline;
pub(crate) mod missing_slippage;
pub(crate) mod spot_price_oracle;
pub(crate) mod stale_price;
