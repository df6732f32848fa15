//! Output formats. Each is made from a report alone, without the audited tree.

pub mod json;
pub mod rules;
pub mod sarif;
pub mod text;
mod untrusted;

pub use untrusted::one_line;
