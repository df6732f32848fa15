pub(crate) mod analyze;
pub(crate) mod ir;
pub(crate) mod rules;
pub(crate) mod tools;
