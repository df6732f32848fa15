//! Who may do what.

pub(crate) mod arbitrary_call;
pub(crate) mod arbitrary_transfer_from;
pub(crate) mod misnamed_constructor;
pub(crate) mod missing_guard;
pub(crate) mod open_role;
pub(crate) mod reusable_approval;
pub(crate) mod tx_origin;
pub(crate) mod unauthenticated_callback;
pub(crate) mod unprotected_approval;
pub(crate) mod unprotected_initializer;
pub(crate) mod unprotected_mint;
pub(crate) mod unprotected_selfdestruct;
pub(crate) mod unprotected_token_withdrawal;
pub(crate) mod unprotected_withdrawal;
pub(crate) mod untrusted_delegatecall;

mod abuses;
mod exceptions;
mod funds;
mod powers;
