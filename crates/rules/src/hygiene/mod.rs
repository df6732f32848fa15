//! Habits that hide mistakes.

pub(crate) mod default_visibility;
pub(crate) mod deprecated_feature;
pub(crate) mod floating_pragma;
pub(crate) mod outdated_compiler;
pub(crate) mod pragmas;
pub(crate) mod state_default_visibility;
pub(crate) mod unused_variable;
