//! What the chain shows to everyone, and lets its producers choose.

pub(crate) mod approval_race;
pub(crate) mod order_dependence;
pub(crate) mod private_data;
pub(crate) mod strict_balance;
pub(crate) mod time_dependence;
pub(crate) mod weak_randomness;
