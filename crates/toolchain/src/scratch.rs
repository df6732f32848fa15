//! Scratch folders, which hold copies of the audited source.
//!
//! All those of one process lie in one folder that only the user can enter. The process holds a lock on a file in it,
//! so whatever a killed process leaves can be told from what is in use, and is removed by the next one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::{Error, Result};

const PREFIX: &str = "miesc-scratch-";
const LOCK: &str = "lock";

struct Root {
    _lock: File,
    folder: TempDir,
}

fn root() -> MutexGuard<'static, Option<Root>> {
    static ROOT: Mutex<Option<Root>> = Mutex::new(None);
    ROOT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty folder for one run of a program. It is removed when dropped.
pub fn scratch_dir() -> Result<TempDir> {
    let mut root = root();
    // The system may clean its temporary folder under a server that runs for weeks.
    let own = match root.take().filter(|own| own.folder.path().join(LOCK).exists()) {
        Some(own) => own,
        None => Root::create().map_err(unusable)?,
    };
    tempfile::Builder::new().prefix("miesc-").tempdir_in(root.insert(own).folder.path()).map_err(unusable)
}

/// A file with no name, for a program's input or output.
pub(crate) fn scratch_file(content: &[u8]) -> Result<File> {
    let mut file = tempfile::tempfile().map_err(unusable)?;
    file.write_all(content).map_err(unusable)?;
    Ok(file)
}

/// Removes this process's own.
pub(crate) fn remove_all() {
    root().take();
}

/// Removes what killed processes of this user left.
pub fn sweep_scratch() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|metadata| metadata.is_dir() && is_the_users(&metadata));
        if is_ours && is_abandoned(&entry.path()) {
            let outcome = fs::remove_dir_all(entry.path());
            tracing::info!(folder = %entry.path().display(), ?outcome, "removing what a killed run left");
        }
    }
}

impl Root {
    fn create() -> io::Result<Self> {
        sweep_scratch();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        // The file gets its name once it is locked, so that no sweep finds it free.
        let draft = folder.path().join("unlocked");
        let lock = File::create(&draft)?;
        // On a file system without locks a sweep cannot take it either.
        let _ = lock.lock();
        fs::rename(draft, folder.path().join(LOCK))?;
        Ok(Self { _lock: lock, folder })
    }
}

fn is_abandoned(folder: &Path) -> bool {
    File::options().write(true).open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
}

#[cfg(unix)]
fn is_the_users(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
}

/// Each user has a temporary folder of their own.
#[cfg(not(unix))]
fn is_the_users(_: &fs::Metadata) -> bool {
    true
}

pub(crate) fn unusable(source: io::Error) -> Error {
    // The message of a `tempfile` error names a random file.
    Error::Scratch { folder: std::env::temp_dir(), cause: source.kind() }
}
