//! Writes a file whole or not at all, even when the disk fills up or the process is killed.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Who may use a file. It matters only on Unix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// As the file that is replaced, or as any new file.
    Usual = 0o666,
    /// For what quotes the audited source.
    Private = 0o600,
    Executable = 0o755,
}

/// Whether a file can be made there.
pub fn check(path: &Path) -> io::Result<()> {
    Draft::new(path, Access::Usual).map(drop)
}

/// Fails if there is such a file already.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = Draft::new(path, Access::Usual)?;
    draft.write(text)?;
    Ok(draft.close()?.persist_noclobber(path)?)
}

/// A link is replaced and not followed, since in the audited tree it could lead anywhere.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = Draft::new(path, Access::Usual)?;
    draft.write(text)?;
    draft.finish()
}

/// As [`replace`], for a file in one of MIESC's own folders, which is made if it is missing.
pub fn store(path: &Path, content: &[u8], access: Access) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut draft = Draft::new(path, access)?;
    draft.write(content)?;
    draft.finish()
}

/// A file that takes its place when it is finished, and is deleted if it is dropped first.
pub struct Draft {
    file: BufWriter<File>,
    draft: TempPath,
    path: PathBuf,
    must_reach_disk: bool,
}

impl Draft {
    fn new(path: &Path, access: Access) -> io::Result<Self> {
        Self::named_by(tempfile::Builder::new().prefix(".miesc-"), path, access)
    }

    /// For a record that must outlast a power cut, and whose writers take turns under a lock. The draft's name is the
    /// file's with `ending` added, so that killed runs do not pile drafts up.
    pub fn under_lock(path: &Path, ending: &str) -> io::Result<Self> {
        let draft = path.with_added_extension(ending);
        // A killed run may have left one, and the audited tree may have put a link there.
        let _ = fs::remove_file(&draft);
        let name = draft.file_name().unwrap_or_default();
        let draft = Self::named_by(tempfile::Builder::new().prefix(name).rand_bytes(0), path, Access::Usual)?;
        Ok(Self { must_reach_disk: true, ..draft })
    }

    fn named_by(naming: &tempfile::Builder, path: &Path, access: Access) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        // We open it ourselves, so that errors do not name the draft.
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, access as u32);
        let (file, draft) = naming.make_in(path.parent().unwrap_or(&path), |draft| options.open(draft))?.into_parts();
        if access == Access::Usual
            && let Ok(old) = fs::symlink_metadata(&path)
            && old.is_file()
        {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file: BufWriter::with_capacity(1 << 16, file), draft, path, must_reach_disk: false })
    }

    pub fn write(&mut self, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.file.write_all(content.as_ref())
    }

    pub fn finish(self) -> io::Result<()> {
        let path = self.path.clone();
        Ok(self.close()?.persist(path)?)
    }

    fn close(mut self) -> io::Result<TempPath> {
        self.file.flush()?;
        if self.must_reach_disk {
            self.file.get_ref().sync_all()?;
        }
        Ok(self.draft)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions_and_a_private_one_is_private() {
        let folder = tempfile::tempdir().unwrap();
        let (report, cached) = (folder.path().join("report"), folder.path().join("cache/entry"));
        create(&report, "old").unwrap();
        fs::set_permissions(&report, fs::Permissions::from_mode(0o640)).unwrap();
        replace(&report, "new").unwrap();
        store(&cached, b"source", Access::Private).unwrap();
        assert_eq!((mode(&report), mode(&cached)), (0o640, 0o600));
        assert_eq!(create(&report, "third").unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read_to_string(report).unwrap(), "new");
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let [other, file, draft] = ["other", "file", "file.tmp"].map(|name| folder.path().join(name));
        fs::write(&other, "untouched").unwrap();
        symlink(&other, &file).unwrap();
        symlink(&other, &draft).unwrap();
        let mut writing = Draft::under_lock(&file, "tmp").unwrap();
        writing.write("new").unwrap();
        writing.finish().unwrap();
        assert_eq!([other, file].map(|path| fs::read_to_string(path).unwrap()), ["untouched", "new"]);
        assert!(!draft.exists());
    }
}
