//! Many independent targets, on one machine or a cluster.
//!
//! A [`Run`] gives the targets of one [`Shard`] to [`worker`] processes, and appends each analysis to the shard's
//! journal, under a digest of all that was analysed. A target whose digest is there already is done, which is both how
//! a run resumes and how identical targets are analysed once. [`collect`] makes the results from the journals.

mod analysis;
mod collect;
mod csv;
mod digest;
mod folder;
mod journal;
mod manifest;
mod overview;
mod run;
mod shard;
pub mod slurm;
mod summary;
mod supervisor;
mod targets;
pub mod worker;

pub use collect::collect;
pub use folder::{Folder, Settings};
pub use run::{Finished, Progress, Run};
pub use shard::Shard;
pub use summary::Summary;
pub use supervisor::Workers;
pub use targets::Targets;

/// The version of every file that a batch writes. Raised when a field is removed or changes its meaning.
const SCHEMA_VERSION: u32 = 1;
