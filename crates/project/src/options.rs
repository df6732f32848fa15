//! What to load.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Files, folders and bundles. None means the working directory.
    pub paths: Vec<PathBuf>,
    /// If any, only files that match are in scope, also where the layout would leave them out.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// A file that lists the scope, a path a line.
    pub scope_file: Option<PathBuf>,
    /// Remappings as `[context:]prefix=target`, which win over the project's own.
    pub remaps: Vec<String>,
    /// What the relative paths above start from. `None` is the process's own.
    pub working_dir: Option<PathBuf>,
}
