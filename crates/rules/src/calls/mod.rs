//! Calls to other accounts.

pub(crate) mod failed_call_dos;
pub(crate) mod gas_griefing;
pub(crate) mod growing_lists;
pub(crate) mod hardcoded_gas;
pub(crate) mod locked_ether;
pub(crate) mod msg_value_reuse;
pub(crate) mod outside;
pub(crate) mod read_only_reentrancy;
pub(crate) mod reentrancy;
pub(crate) mod tokens;
pub(crate) mod unbounded_loop;
pub(crate) mod unchecked_call;
pub(crate) mod unchecked_error_code;
pub(crate) mod unchecked_token_result;
pub(crate) mod unused_return;

mod windows;
