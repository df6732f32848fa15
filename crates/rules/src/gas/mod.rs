//! When a loop stops fitting in a transaction, and what can be had for less gas.

pub(crate) mod could_be_calldata;
pub(crate) mod could_be_constant;
pub(crate) mod could_be_immutable;
pub(crate) mod loop_gas_limit;
pub(crate) mod loose_packing;
pub(crate) mod repeated_storage_read;
pub(crate) mod unchanging;

/// Prices of EIP-2929 and EIP-2200.
mod price {
    pub(super) const COLD_READ: u64 = 2_100;
    pub(super) const WARM_READ: u64 = 100;
    /// Of a slot that held zero.
    pub(super) const FIRST_WRITE: u64 = 20_000;
    pub(super) const REWRITE: u64 = 2_900;
    pub(super) const COLD_ACCOUNT: u64 = 2_600;
}
