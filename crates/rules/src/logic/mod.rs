//! Code that does not do what it says.

pub(crate) mod assert_violation;
pub(crate) mod constant_condition;
pub(crate) mod direction_override;
pub(crate) mod double_constructor;
pub(crate) mod early_halt;
pub(crate) mod exhausted_search;
pub(crate) mod faulty_loop;
pub(crate) mod ignored_bound;
pub(crate) mod incorrect_interface;
pub(crate) mod inverted_role;
pub(crate) mod no_effect;
pub(crate) mod old_value_checked;
pub(crate) mod removal_in_loop;
pub(crate) mod self_transfer;
pub(crate) mod swapped_arguments;
pub(crate) mod swapped_shift;
pub(crate) mod truncated_encoding;
pub(crate) mod typographical_error;
pub(crate) mod void_comparison;
pub(crate) mod writing_view;
