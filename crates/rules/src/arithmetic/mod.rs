//! Numbers that come out wrong.

pub(crate) mod integer_overflow;
pub(crate) mod precision_loss;
pub(crate) mod share_inflation;
pub(crate) mod unsafe_cast;
