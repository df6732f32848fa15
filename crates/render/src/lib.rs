//! Every output format of every command. Each is made from a result alone, without the audited tree.

mod blocks;
mod briefing;
mod document;
mod format;
pub mod gitlab;
pub mod html;
pub mod inspect;
pub mod json;
mod limits;
pub mod markdown;
pub mod model_check;
mod prose;
pub mod rules;
pub mod sarif;
mod table;
mod template;
pub mod text;
pub mod threat_model;
pub mod tools;
pub mod trials;
mod untrusted;
pub mod upgrade_check;
pub mod why;
mod wording;

pub use document::{Cover, Pages};
pub use format::{Format, Presentation, UnknownEnding};
pub use markdown::escape::sentence as markdown_sentence;
pub use template::Template;
pub use untrusted::{lines, one_line};
pub use wording::{ending, problem_line};
