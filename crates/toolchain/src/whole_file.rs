//! Writes a user's file whole or not at all, even when the disk fills up.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Whether a file can be made there.
pub fn check(path: &Path) -> io::Result<()> {
    draft(path, "").map(drop)
}

/// Fails if there is such a file already.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    draft(path, text)?.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}

/// A link is replaced and not followed, since in the audited tree it could lead anywhere.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = draft(path, text)?;
    if let Some(old) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    // Made by us, so that it has the usual permissions and errors do not name it.
    let make = |draft: &Path| File::create_new(draft);
    let mut draft = tempfile::Builder::new().prefix(".miesc-").make_in(path.parent().unwrap_or(&path), make)?;
    draft.as_file_mut().write_all(text.as_bytes())?;
    Ok(draft)
}
