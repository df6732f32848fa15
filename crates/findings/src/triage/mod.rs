//! An auditor's decisions, words and own findings, kept in a file that outlasts the run.

mod apply;
mod duplicates;
mod entry;
mod file;
mod locate;
mod verdict;
mod write_up;

pub use apply::{Trust, apply};
pub use duplicates::objection_to_duplicate;
pub use entry::{Edit, Entry};
pub use file::{FILE_NAME, Ledger, UpdateError};
pub use locate::Site;
pub use verdict::Verdict;
pub use write_up::WriteUp;
