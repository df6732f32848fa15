//! Output formats. Each is made from a report alone, without the audited tree.

mod document;
pub mod gitlab;
pub mod html;
pub mod json;
pub mod markdown;
mod prose;
pub mod rules;
pub mod sarif;
pub mod text;
mod untrusted;

pub use document::Cover;
pub use untrusted::{lines, one_line};
