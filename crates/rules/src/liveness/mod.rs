//! Value with no way out, powers that nobody can use or undo, and steps that one party can block.

pub(crate) mod blockable_payout;
pub(crate) mod catch_up_loop;
pub(crate) mod irrevocable_role;
pub(crate) mod kept_overpayment;
pub(crate) mod locked_tokens;
pub(crate) mod missing_receive;
pub(crate) mod nested_lock;
pub(crate) mod resettable_timer;
pub(crate) mod stale_approval;
pub(crate) mod stranded_fee;
pub(crate) mod transfer_from_self;
pub(crate) mod unspent_input;
pub(crate) mod unusable_pause;
