//! Good practice: administration, standards, dead code and known bugs of the compiler.

pub(crate) mod compiler_bug;
pub(crate) mod dead_code;
pub(crate) mod silent_admin_change;
pub(crate) mod single_step_ownership;
pub(crate) mod stored_addresses;
pub(crate) mod token_standard;
pub(crate) mod unchecked_address;
