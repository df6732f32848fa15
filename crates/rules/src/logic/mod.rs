//! Code that does not do what it says.

pub(crate) mod assert_violation;
pub(crate) mod constant_condition;
pub(crate) mod direction_override;
pub(crate) mod double_constructor;
pub(crate) mod early_halt;
pub(crate) mod incorrect_interface;
pub(crate) mod no_effect;
pub(crate) mod removal_in_loop;
pub(crate) mod self_transfer;
pub(crate) mod swapped_shift;
pub(crate) mod typographical_error;
pub(crate) mod writing_view;
