//! Where fetched tools and compilers live: `NAME/VERSION/`, whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use semver::Version;

use crate::{Error, Result, Stop};

/// The folder's name carries the version of the layout.
const LAYOUT: &str = "tools-v1";
/// Written last. Python environments cannot be moved, so a rename cannot mark the end of an install.
const COMPLETE: &str = ".complete";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    /// The store under `MIESC_HOME`, or else under the user's data folder.
    pub fn from_env() -> Result<Self> {
        match std::env::var_os("MIESC_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Self::under(Path::new(&home)),
            None => Self::under(&etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?.data_dir().join("miesc")),
        }
    }

    pub fn under(home: &Path) -> Result<Self> {
        // A Python script names its interpreter by the path of the install, and a sandbox has no link but those it is
        // given. So every way to the store has to come to one path.
        let root = std::path::absolute(home).map_err(Error::at(home))?.join(LAYOUT);
        let resolve = |part: &Path| {
            let (real, rest) = (part.canonicalize().ok()?, root.strip_prefix(part).ok()?);
            Some(real.components().chain(rest.components()).collect())
        };
        Ok(Self { root: root.ancestors().find_map(resolve).unwrap_or_else(|| root.clone()) })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of a finished install.
    pub fn get(&self, name: &str, version: &Version) -> Option<PathBuf> {
        Some(self.folder(name, version)).filter(|dir| is_install(dir))
    }

    pub fn versions(&self, name: &str) -> Vec<Version> {
        let entries = fs::read_dir(self.root.join(name)).into_iter().flatten().flatten();
        let versions = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        versions.filter(|version| self.get(name, version).is_some()).collect()
    }

    /// The folder of an install, which `fill` makes if it is missing. Other processes wait their turn.
    pub fn get_or_install(
        &self,
        name: &str,
        version: &Version,
        stop: Stop,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        if let Some(dir) = self.get(name, version) {
            return Ok(dir);
        }
        let _lock = self.lock(name, stop)?;
        if let Some(dir) = self.get(name, version) {
            return Ok(dir);
        }
        let dir = self.folder(name, version);
        remove_folder(&dir)?;
        fs::create_dir_all(&dir).map_err(Error::at(&dir))?;
        if let Err(error) = fill(&dir) {
            remove_folder(&dir)?;
            return Err(error);
        }
        fs::write(dir.join(COMPLETE), "").map_err(Error::at(&dir))?;
        Ok(dir)
    }

    /// Removes every version, and says whether there was one.
    pub fn remove(&self, name: &str, stop: Stop) -> Result<bool> {
        let _lock = self.lock(name, stop)?;
        let versions = self.versions(name);
        for marker in versions.iter().map(|version| self.folder(name, version).join(COMPLETE)) {
            fs::remove_file(&marker).map_err(Error::at(&marker))?;
        }
        remove_folder(&self.root.join(name))?;
        Ok(!versions.is_empty())
    }

    fn folder(&self, name: &str, version: &Version) -> PathBuf {
        self.root.join(name).join(version.to_string())
    }

    fn lock(&self, name: &str, stop: Stop) -> Result<File> {
        fs::create_dir_all(&self.root).map_err(Error::at(&self.root))?;
        let path = self.root.join(format!("{name}.lock"));
        let file = File::create(&path).map_err(Error::at(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(source)) => return Err(Error::File { path, source }),
                Err(TryLockError::WouldBlock) if stop() => return Err(Error::Stopped),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    }
}

pub(crate) fn is_install(dir: &Path) -> bool {
    dir.join(COMPLETE).is_file()
}

fn remove_folder(dir: &Path) -> Result<()> {
    match fs::remove_dir_all(dir) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::at(dir)(error)),
        _ => Ok(()),
    }
}
