//! Compilers, the tool store and confined processes.
//!
//! Nothing here reads the audited tree. Compilers and tools are given the text that the project already holds, under
//! the names that [`Sources`] chooses.

mod compile;
mod download;
mod error;
mod package;
mod process;
mod program;
mod scratch;
mod solc;
mod sources;
mod store;

pub use compile::{Compilation, CompiledFile, Diagnostic, Group, Outcome, Selection, Settings, Unit};
pub use error::{Error, Result};
pub use package::{Installed, Package, Published, RELEASE_SITE, Registry, Release};
pub use process::{
    Confinement, Container, Ending, MEMORY_LIMIT, OUTPUT_LIMIT, Output, Process, Resident, Sandbox, Stop, shut_down,
};
pub use program::{Habits, Program, VersionQuery, has_node, write_executable};
pub use scratch::{scratch_dir, sweep_scratch};
pub use solc::{CompilerChoice, CompilerOptions, Compilers, Notify, OFFICIAL_MIRROR, Solc};
pub use sources::Sources;
pub use store::Store;
