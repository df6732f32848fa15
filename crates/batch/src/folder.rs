//! The folder that `--out` names.
//!
//! ```text
//! shards/3-of-8/journal.jsonl    grows while the shard runs
//! shards/3-of-8/manifest.jsonl   is there once it has finished
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use miesc_project::whole_file;
use serde::{Deserialize, Serialize};

use crate::{SCHEMA_VERSION, Shard};

const SHARDS: &str = "shards";
pub(crate) const RESULTS: &str = "results.jsonl";
pub(crate) const RESULTS_CSV: &str = "results.csv";
pub(crate) const FINDINGS_CSV: &str = "findings.csv";
pub(crate) const OVERVIEW: &str = "overview.html";
/// Written last, so it vouches for the others.
pub(crate) const SUMMARY: &str = "summary.json";

/// All that an analysis depends on besides its target, by name. One folder never mixes two of these.
pub type Settings = BTreeMap<String, String>;

/// The first line of a journal, and part of a manifest's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    schema_version: u32,
    pub settings: Settings,
}

impl Header {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self { schema_version: SCHEMA_VERSION, settings: settings.clone() }
    }

    pub(crate) fn ensure_known(&self) -> Result<()> {
        ensure!(self.schema_version == SCHEMA_VERSION, "another version of MIESC wrote it; use that, or start afresh");
        Ok(())
    }

    pub(crate) fn ensure_same(&self, wanted: &Settings) -> Result<()> {
        self.ensure_known()?;
        if let Some(name) =
            self.settings.keys().chain(wanted.keys()).find(|it| self.settings.get(*it) != wanted.get(*it))
        {
            let [then, now] =
                [&self.settings, wanted].map(|settings| settings.get(name).map_or("unset", String::as_str));
            bail!("it was made with other settings ({name}: {then}, and not {now}); name another --out, or delete it");
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self(root.into())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn overview(&self) -> PathBuf {
        self.0.join(OVERVIEW)
    }

    pub(crate) fn holds_batch(path: &Path) -> bool {
        Self::new(path).shards().next().is_some()
    }

    pub(crate) fn of_shard(&self, Shard { index, count }: Shard) -> PathBuf {
        self.0.join(SHARDS).join(format!("{index}-of-{count}"))
    }

    /// Those that have started.
    pub(crate) fn shards(&self) -> impl Iterator<Item = Shard> {
        let entries = fs::read_dir(self.0.join(SHARDS)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.replace("-of-", "/").parse().ok())
    }

    /// Makes the folder, unless writing results there would cost someone else's files.
    pub(crate) fn claim(&self) -> Result<()> {
        if !self.0.join(SHARDS).is_dir() {
            let mut names = [RESULTS, RESULTS_CSV, FINDINGS_CSV, OVERVIEW, SUMMARY].into_iter();
            if let Some(taken) = names.find(|name| self.0.join(name).exists()) {
                bail!("{} has a {taken} that is not a batch's; name another --out", self.0.display());
            }
        }
        fs::create_dir_all(self.0.join(SHARDS)).with_context(|| cannot_write(&self.0))
    }

    /// Claims the folder for a shard that is about to run, so that no earlier summary passes for this run's.
    pub(crate) fn prepare(&self, shard: Shard) -> Result<()> {
        if let Some(other) = self.shards().find(|other| other.count != shard.count) {
            let (root, then, now) = (self.0.display(), other.count, shard.count);
            bail!("{root} holds a batch in {then} shard(s), and not in {now}; name another --out, or delete it");
        }
        self.claim()?;
        fs::create_dir_all(self.of_shard(shard)).with_context(|| cannot_write(&self.0))
    }

    /// Keeps other collections out while the result lives.
    pub(crate) fn lock(&self) -> Result<File> {
        let path = self.0.join(SHARDS).join("collect.lock");
        File::create(&path).and_then(|file| lock(file, &|| {})).with_context(|| cannot_write(&path))
    }
}

/// Waits for the lock. Some clusters' file systems have none, and then the scheduler alone keeps runs apart.
pub(crate) fn lock(file: File, on_wait: &dyn Fn()) -> io::Result<File> {
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        on_wait();
        file.lock()?;
    }
    Ok(file)
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error).with_context(|| cannot_write(path)),
        _ => Ok(()),
    }
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A file that appears whole or not at all, and whose errors name it.
pub(crate) struct Draft {
    path: PathBuf,
    draft: whole_file::Draft,
}

impl Draft {
    pub(crate) fn new(path: PathBuf) -> Result<Self> {
        let draft = whole_file::Draft::under_lock(&path, "draft").with_context(|| cannot_write(&path))?;
        Ok(Self { path, draft })
    }

    pub(crate) fn write(&mut self, text: &str) -> Result<()> {
        self.draft.write(text).with_context(|| cannot_write(&self.path))
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.draft.finish().with_context(|| cannot_write(&self.path))
    }
}
