pub(crate) mod analyze;
pub(crate) mod init;
pub(crate) mod ir;
pub(crate) mod manuals;
pub(crate) mod report;
pub(crate) mod rules;
pub(crate) mod tools;
pub(crate) mod triage;
