//! A shard's analyses in the order in which they ended: a header, then a line for each, only ever appended.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Completion};
use crate::digest::Digest;
use crate::folder::{self, Header, Settings, cannot_write};

const FILE_NAME: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
struct Entry<A> {
    digest: Digest,
    analysis: A,
}

/// Open for writing, by this process alone.
pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    length: u64,
    /// How much of it earlier runs wrote.
    inherited: u64,
    /// `None` while a target is being analysed.
    offsets: BTreeMap<Digest, Option<u64>>,
}

impl Journal {
    /// With `retry`, only complete analyses count as done.
    pub(crate) fn open(shard: &Path, settings: &Settings, retry: bool, on_wait: &dyn Fn()) -> Result<Self> {
        let path = shard.join(FILE_NAME);
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.and_then(|file| folder::lock(file, on_wait)).with_context(|| cannot_write(&path))?;
        let mut journal = Self { path, file, length: 0, inherited: 0, offsets: BTreeMap::new() };
        journal.recover(settings, retry).with_context(|| format!("cannot resume from {}", journal.path.display()))?;
        if journal.length == 0 {
            journal.append(&Header::new(settings))?;
        }
        Ok(journal)
    }

    /// A kill can leave half a line at the end, and a power cut anything. What cannot be read is analysed again.
    fn recover(&mut self, settings: &Settings, retry: bool) -> Result<()> {
        let (mut reader, mut line) = (BufReader::new(&self.file), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if self.length == 0 {
                let header: Header = serde_json::from_slice(&line).context("it is damaged; delete it")?;
                header.ensure_same(settings)?;
            } else if let Ok(Entry::<Analysis> { digest, analysis }) = serde_json::from_slice(&line)
                && (!retry || analysis.status == Completion::Complete)
            {
                self.offsets.insert(digest, Some(self.length));
            }
            self.length += line.len() as u64;
            line.clear();
        }
        self.inherited = self.length;
        self.file.set_len(self.length)?;
        self.file.seek(SeekFrom::End(0))?;
        Ok(())
    }

    /// Whether the caller is the first to ask, and so is to [record](Self::record) its analysis.
    pub(crate) fn claim(&mut self, digest: Digest) -> bool {
        let is_new = !self.offsets.contains_key(&digest);
        self.offsets.entry(digest).or_default();
        is_new
    }

    pub(crate) fn record(&mut self, digest: Digest, analysis: &Analysis) -> Result<()> {
        let offset = self.length;
        self.append(&Entry { digest, analysis })?;
        self.offsets.insert(digest, Some(offset));
        Ok(())
    }

    fn append(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        if let Err(error) = self.file.write_all(&line) {
            // A full disk takes part of a line.
            let _ = self.file.set_len(self.length).and_then(|()| self.file.seek(SeekFrom::End(0)));
            return Err(error).with_context(|| cannot_write(&self.path));
        }
        self.length += line.len() as u64;
        Ok(())
    }

    /// Where an analysis starts, and whether an earlier run made it.
    pub(crate) fn find(&self, digest: Digest) -> Option<(u64, bool)> {
        self.offsets.get(&digest)?.map(|offset| (offset, offset < self.inherited))
    }

    pub(crate) fn sync(&self) -> Result<()> {
        self.file.sync_all().with_context(|| cannot_write(&self.path))
    }

    pub(crate) fn into_lock(self) -> File {
        self.file
    }
}

/// Opens the journal anew for each analysis, since a batch can have more shards than a process has open files.
pub(crate) fn read(shard: &Path, offset: u64, digest: Digest) -> Result<Analysis> {
    let path = shard.join(FILE_NAME);
    let read = || {
        let (mut file, mut line) = (File::open(&path)?, String::new());
        file.seek(SeekFrom::Start(offset))?;
        BufReader::new(file).read_line(&mut line)?;
        let entry: Entry<Analysis> = serde_json::from_str(&line)?;
        ensure!(entry.digest == digest, "an analysis is not where it was");
        Ok(entry.analysis)
    };
    read().with_context(|| format!("{} is damaged, so run its shard again", path.display()))
}

pub(crate) fn ensure_same_settings(shard: &Path, settings: &Settings) -> Result<()> {
    let path = shard.join(FILE_NAME);
    let first_line = File::open(&path).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    let header = first_line.and_then(|line| serde_json::from_str::<Header>(&line).ok());
    header
        .map_or(Ok(()), |it| it.ensure_same(settings))
        .with_context(|| format!("cannot resume from {}", path.display()))
}
