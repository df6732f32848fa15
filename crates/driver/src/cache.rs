//! Keeps the cache within its size, and empties it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use walkdir::WalkDir;

use crate::settings;

pub const SIZE_VARIABLE: &str = "MIESC_CACHE_SIZE";
const DEFAULT_LIMIT: u64 = 2 << 30;
/// The file that holds the limit at the last pruning, and whose age tells when that was.
const STAMP: &str = "pruned";
/// A batch analyses thousands of targets a minute, and must not weigh the cache after each.
const BETWEEN_PRUNINGS: Duration = Duration::from_mins(5);
/// `miesc model-check` takes long to measure these, and they are tiny.
const NEVER_PRUNED: &str = "model-checks-";

pub struct CacheFolder {
    pub path: PathBuf,
    /// In bytes.
    pub limit: u64,
}

struct Entry {
    last_used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl CacheFolder {
    /// `None` if the user has no home folder.
    pub fn from_env() -> Result<Option<Self>> {
        let limit = match std::env::var(SIZE_VARIABLE).ok().filter(|text| !text.is_empty()) {
            Some(text) => settings::size(&text).map_err(|cause| anyhow!("cannot use {SIZE_VARIABLE}: {cause}"))?,
            None => DEFAULT_LIMIT,
        };
        Ok(settings::cache_folder().map(|path| Self { path, limit }))
    }

    pub fn bytes(&self) -> u64 {
        self.parts().flat_map(|part| entries(&part)).map(|entry| entry.bytes).sum()
    }

    /// Gives the bytes that it freed.
    pub fn clean(&self) -> Result<u64> {
        let before = self.bytes();
        for part in self.parts() {
            unless_gone(fs::remove_dir_all(&part)).with_context(|| format!("cannot remove {}", part.display()))?;
        }
        Ok(before)
    }

    /// Removes what was used longest ago, down to the limit. A run does not depend on it, so a failure is only logged.
    pub(crate) fn prune_if_due(&self) {
        let (stamp, limit) = (self.path.join(STAMP), self.limit.to_string());
        let age = fs::metadata(&stamp).and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age < BETWEEN_PRUNINGS) && fs::read_to_string(&stamp).is_ok_and(|last| last == limit) {
            return;
        }
        if let Err(error) = self.prune().and_then(|()| unless_gone(fs::write(&stamp, limit))) {
            tracing::info!(%error, "the cache was not pruned");
        }
    }

    fn prune(&self) -> io::Result<()> {
        let parts = self.parts().filter(|part| !name_of(part).starts_with(NEVER_PRUNED));
        let mut all: Vec<_> = parts.flat_map(|part| entries(&part)).collect();
        all.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.last_used));
        let mut total = 0;
        for entry in all {
            total += entry.bytes;
            if total > self.limit {
                unless_gone(fs::remove_file(entry.path))?;
            }
        }
        Ok(())
    }

    /// The folders that are named as ours are, such as `results-v1`. `MIESC_HOME` may hold the user's own files too.
    fn parts(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let folders =
            entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path());
        folders.filter(|folder| {
            name_of(folder).rsplit_once("-v").is_some_and(|(_, version)| version.parse::<u32>().is_ok())
        })
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn entries(folder: &Path) -> Vec<Entry> {
    let describe = |file: walkdir::DirEntry| {
        let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Entry { last_used: metadata.modified().ok()?, bytes: metadata.len(), path: file.into_path() })
    };
    WalkDir::new(folder).into_iter().flatten().filter_map(describe).collect()
}

/// Another run may be pruning too.
fn unless_gone(outcome: io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// After a run that may have added to it.
pub(crate) fn keep_within_limit(plan: &miesc_engine::Plan) {
    if plan.cache.is_some()
        && let Ok(Some(cache)) = CacheFolder::from_env()
    {
        cache.prune_if_due();
    }
}
