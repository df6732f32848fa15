//! Faults that lie between two of the project's contracts.

pub(crate) mod conflicting_role;
pub(crate) mod missing_allowance;
pub(crate) mod missing_function;
pub(crate) mod missing_payment;
pub(crate) mod open_relay;
pub(crate) mod own_pool_price;
pub(crate) mod refused_delivery;
pub(crate) mod relayed_reentrancy;
pub(crate) mod uncalled_function;
pub(crate) mod unenforced_setting;
pub(crate) mod unmeasured_deposit;
