pub(crate) mod analyze;
pub(crate) mod rules;
