//! Reading untrusted files within limits.

use std::fs;
use std::io::Read;
use std::path::Path;

use miesc_syntax::SourceText;

use crate::ProblemKind;

/// The largest source or configuration file that is read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// The largest JSON file that is read. Build-info holds a whole project and its compiled output.
pub(crate) const MAX_BUNDLE_BYTES: u64 = 256 << 20;

pub(crate) fn check_size(bytes: u64, limit: u64) -> Result<(), ProblemKind> {
    if bytes > limit { Err(ProblemKind::TooLarge { bytes, limit }) } else { Ok(()) }
}

pub(crate) fn open(path: &Path, limit: u64) -> Result<fs::File, ProblemKind> {
    let metadata = fs::metadata(path)?;
    // Opening a pipe would block, and a device has no end.
    if !metadata.is_file() {
        return Err(ProblemKind::Unreadable("not a regular file".into()));
    }
    check_size(metadata.len(), limit)?;
    Ok(fs::File::open(path)?)
}

/// A file of the audited tree that is neither source nor the project's configuration.
pub fn read_text(path: &Path) -> Result<SourceText, ProblemKind> {
    text(path, MAX_FILE_BYTES)
}

pub(crate) fn text(path: &Path, limit: u64) -> Result<SourceText, ProblemKind> {
    let mut bytes = Vec::new();
    open(path, limit)?.read_to_end(&mut bytes)?;
    let source = SourceText::decode(&bytes);
    // solc accepts a NUL in a comment, so one alone must not keep a contract from being audited.
    let is_binary = source.as_str().contains('\0') && !source.as_str().contains("pragma solidity");
    if is_binary { Err(ProblemKind::Binary) } else { Ok(source) }
}

impl From<std::io::Error> for ProblemKind {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
