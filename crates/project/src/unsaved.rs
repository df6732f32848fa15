//! Text that an editor has not saved, which stands in for the files on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miesc_syntax::SourceText;

use crate::{MAX_FILE_BYTES, ProblemKind, read};

/// By real path. A file need not be on disk yet, though it cannot be imported until it is.
#[derive(Clone, Debug, Default)]
pub struct Unsaved(pub BTreeMap<PathBuf, Arc<str>>);

impl Unsaved {
    pub(crate) fn read(&self, real: &Path) -> Result<SourceText, ProblemKind> {
        let saved = read::text(real, MAX_FILE_BYTES);
        let Some(text) = self.0.get(real) else { return saved };
        read::check_size(text.len() as u64, MAX_FILE_BYTES)?;
        // Text that has not changed keeps the hash of its bytes on disk.
        Ok(saved.ok().filter(|saved| saved.as_str() == &**text).unwrap_or_else(|| SourceText::new(&**text)))
    }

    /// The files under a folder that have never been saved.
    pub(crate) fn new_files<'u>(&'u self, folder: &'u Path) -> impl Iterator<Item = &'u PathBuf> {
        self.0.keys().filter(move |path| path.starts_with(folder) && !path.exists())
    }
}
