//! State that is not where, or what, the code takes it to be.

pub(crate) mod arbitrary_jump;
pub(crate) mod arbitrary_storage_write;
pub(crate) mod incomplete_deletion;
pub(crate) mod inheritance_order;
pub(crate) mod lost_storage_write;
pub(crate) mod shadowed_name;
pub(crate) mod shadowed_state;
pub(crate) mod uninitialized_state;
pub(crate) mod uninitialized_storage_pointer;
pub(crate) mod unset_entry;
pub(crate) mod use_after_delete;
