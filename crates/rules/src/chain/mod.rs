//! What the chain shows to everyone, and lets its producers choose.

pub(crate) mod approval_race;
pub(crate) mod claimable_deposit;
pub(crate) mod exact_repayment;
pub(crate) mod front_runnable_permit;
pub(crate) mod order_dependence;
pub(crate) mod preempted_pool;
pub(crate) mod present_voting_power;
pub(crate) mod private_data;
pub(crate) mod squattable_id;
pub(crate) mod stepwise_reward;
pub(crate) mod strict_balance;
pub(crate) mod time_dependence;
pub(crate) mod weak_randomness;
