//! The mark of a finished shard: a heading, then a line for each target that says where its analysis is.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Lines};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::folder::{self, Draft, Header};

const FILE_NAME: &str = "manifest.jsonl";

#[derive(Serialize, Deserialize)]
pub(crate) struct Heading {
    #[serde(flatten)]
    pub header: Header,
    /// Of the targets of all shards.
    pub input: Digest,
    pub targets: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    pub target: Box<str>,
    pub digest: Digest,
    /// In the journal.
    pub offset: u64,
    pub resumed: bool,
}

pub(crate) struct Manifest {
    pub heading: Heading,
    path: PathBuf,
    lines: Lines<BufReader<File>>,
}

impl Manifest {
    pub(crate) fn write(shard: &Path, heading: &Heading, rows: impl Iterator<Item = Row>) -> Result<()> {
        let mut draft = Draft::new(shard.join(FILE_NAME))?;
        draft.write(&(serde_json::to_string(heading)? + "\n"))?;
        for row in rows {
            draft.write(&(serde_json::to_string(&row)? + "\n"))?;
        }
        draft.finish()
    }

    pub(crate) fn withdraw(shard: &Path) -> Result<()> {
        folder::remove(&shard.join(FILE_NAME))
    }

    /// `None` if the shard has not finished.
    pub(crate) fn open(shard: &Path) -> Result<Option<Self>> {
        let path = shard.join(FILE_NAME);
        let open = || {
            let mut lines = match File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                file => BufReader::new(file?).lines(),
            };
            let heading: Heading = serde_json::from_str(&lines.next().transpose()?.unwrap_or_default())?;
            heading.header.ensure_known()?;
            anyhow::Ok(Some(Self { heading, path: path.clone(), lines }))
        };
        open().with_context(|| unusable(&path))
    }

    pub(crate) fn rows(self) -> Result<Vec<Row>> {
        let rows = || {
            let rows = self.lines.map(|line| Ok(serde_json::from_str(&line?)?)).collect::<Result<Vec<_>>>()?;
            ensure!(rows.len() == self.heading.targets, "it is cut short");
            Ok(rows)
        };
        rows().with_context(|| unusable(&self.path))
    }
}

fn unusable(path: &Path) -> String {
    format!("cannot use {}, so run its shard again", path.display())
}
