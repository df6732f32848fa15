//! Numbers that come out wrong.

pub(crate) mod checked_accumulator;
pub(crate) mod empty_divisor;
pub(crate) mod integer_overflow;
pub(crate) mod narrow_id;
pub(crate) mod negative_tick_rounding;
pub(crate) mod precision_loss;
pub(crate) mod rounding_for_caller;
pub(crate) mod share_inflation;
pub(crate) mod squared_price;
pub(crate) mod unsafe_cast;
