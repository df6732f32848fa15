//! What to load.

use std::path::{Path, PathBuf};

use crate::UsageError;
use crate::remapping::Remapping;
use crate::scope::Scope;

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
    pub unsaved: crate::Unsaved,
}

impl LoadOptions {
    /// Finds what is wrong with them without loading anything.
    pub fn check(&self) -> Result<(), UsageError> {
        self.remappings()?;
        Scope::new(self, self.working_dir.as_deref().unwrap_or(Path::new("."))).map(drop)
    }

    pub(crate) fn remappings(&self) -> Result<Vec<Remapping>, UsageError> {
        let parse = |text: &String| Remapping::parse_folder(text).ok_or_else(|| UsageError::Remapping(text.clone()));
        self.remaps.iter().map(parse).collect()
    }
}
