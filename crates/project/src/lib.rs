//! Finds Solidity files, reads project layouts and resolves imports.
//!
//! Loading has three steps. `discover` finds the files in scope, by each project's `layout` and the user's `scope`.
//! `graph` reads them and all that they import, from `disk` or from a `bundle`. `link` numbers the files and works out
//! their compilers. Configuration is only ever read as data.

mod bundle;
mod config;
mod discover;
mod disk;
mod documents;
mod evm_version;
mod graph;
mod layout;
mod link;
mod load;
mod memory;
mod model;
mod options;
mod patch;
pub mod path_list;
mod paths;
mod problem;
mod read;
mod remapping;
mod resolve;
mod scope;
mod unsaved;
mod versions;
pub mod whole_file;

pub use documents::Document;
pub use evm_version::evm_version_for;
pub use layout::is_marker;
pub use model::{CompilerSettings, Exclusion, ExclusionSource, File, Project, ProjectKind, Subproject};
pub use options::LoadOptions;
pub use patch::{Patch, PatchError};
pub use paths::{join_import, relative};
pub use problem::{Problem, ProblemKind, UsageError};
pub use read::{MAX_FILE_BYTES, read_text};
pub use unsaved::Unsaved;
