//! The triage file: a header line, then one line of JSON for each finding, sorted by id.
//!
//! Every line stands alone, so the union of two branches' lines is a valid file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use miesc_project::whole_file::Draft;
use serde::Deserialize;

use super::entry::Subject;
use super::{Edit, Entry};
use crate::stored::{read_text, refuse_conflicts};
use crate::{Finding, Overruled, Provenance, ReadError};

pub const FILE_NAME: &str = "miesc-triage.jsonl";
const VERSION: u32 = 2;
const MAX_MB: u64 = 64;

/// The entries of a triage file, by id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub entries: BTreeMap<String, Entry>,
}

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    #[error("{0}; nothing was changed")]
    Read(ReadError),
    #[error("cannot write it: {0}")]
    Write(io::Error),
}

impl Ledger {
    /// A missing file is an empty one.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        match read_text(path, MAX_MB) {
            Err(ReadError::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => Self::parse(text?.as_str()),
        }
    }

    pub fn parse(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Header {
            miesc_triage_version: u64,
        }
        refuse_conflicts(text)?;
        let mut ledger = Self::default();
        let mut has_header = false;
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            if let Ok(Header { miesc_triage_version: found }) = serde_json::from_str(line) {
                if found > u64::from(VERSION) {
                    return Err(ReadError::Newer { found, known: VERSION });
                }
                has_header = true;
                continue;
            }
            if !has_header {
                return Err(ReadError::Foreign("triage file, whose first line gives its version"));
            }
            let damaged = |cause: String| ReadError::Damaged(format!("line {number}: {cause}"));
            let entry: Entry =
                serde_json::from_str(line).map_err(|error| damaged(error.to_string().replace(" line 1 ", " ")))?;
            if !entry.about.location.is_sound() {
                return Err(damaged("its place has impossible lines or columns".to_owned()));
            }
            // After a merge, two lines can be about one finding.
            if ledger.entries.get(&entry.id).is_none_or(|other| other.updated <= entry.updated) {
                ledger.entries.insert(entry.id.clone(), entry);
            }
        }
        Ok(ledger)
    }

    /// In the oldest version that can hold it, which a colleague's older MIESC may then still read.
    pub fn to_text(&self) -> String {
        let version = self.entries.values().map(Entry::version).max().unwrap_or(1);
        let lines = self.entries.values().map(|entry| serde_json::to_string(entry).expect("every key is a string"));
        lines.fold(format!("{{\"miesc_triage_version\":{version}}}\n"), |text, line| text + &line + "\n")
    }

    /// Reads, changes and replaces the file under a lock. A reader, and whoever comes after a kill, sees either all of
    /// the change or none.
    pub fn update<T>(path: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, UpdateError> {
        let _lock = lock(path).map_err(UpdateError::Write)?;
        let mut ledger = Self::read(path).map_err(UpdateError::Read)?;
        let before = ledger.clone();
        let result = change(&mut ledger);
        if ledger != before {
            replace(path, &ledger.to_text()).map_err(UpdateError::Write)?;
        }
        Ok(result)
    }

    /// The id by which duplicates refer to `finding`. It gets an entry if it has none, so that they follow it as it moves.
    pub fn original(&mut self, finding: &Finding, provenance: &Provenance, now: &str) -> String {
        match &finding.triage {
            Some(triage) if self.entries.contains_key(&triage.entry) => triage.entry.clone(),
            _ => self.record(finding, provenance, Edit::default(), now),
        }
    }

    /// Records an edit of a finding to which this ledger was applied, and gives the id of its entry.
    pub fn record(&mut self, finding: &Finding, provenance: &Provenance, edit: Edit, now: &str) -> String {
        let about = Subject::of(finding, provenance);
        let held_as = finding.triage.as_ref().map(|triage| &triage.entry);
        // Copies of a contract are numbered, so an id can have passed from another finding, whose entry must stay.
        let is_another = |entry: &Entry| {
            held_as != Some(&entry.id)
                && (&entry.about.location.file, entry.about.tracking.key())
                    != (&about.location.file, about.tracking.key())
        };
        let mut id = finding.id.clone();
        while self.entries.get(&id).is_some_and(is_another) {
            id.push('+');
        }
        let earlier = held_as.and_then(|held_as| self.entries.remove(held_as)).or_else(|| self.entries.remove(&id));
        let mut entry = earlier.unwrap_or_else(|| Entry::about(id.clone(), about.clone()));
        if let Some(triage) = &finding.triage {
            // A decision on the whole replaces those on its parts, which would otherwise overrule it.
            if edit.decision.is_some() {
                self.entries.retain(|id, _| !triage.absorbed.contains(id));
            }
            // A part's decision that is in force stays so, though it was made on other code.
            if triage.absorbed.contains(&triage.entry) && triage.overruled != Some(Overruled::Regrouped) {
                entry.about = about.clone();
            }
        }
        if !entry.is_own() {
            let judged = std::mem::replace(&mut entry.about, about).tracking.code;
            // A judgement of other code is either replaced whole, or stays out of force.
            if judged != entry.about.tracking.code {
                if edit.decision.is_some() || edit.severity.is_some() {
                    (entry.decision, entry.duplicate_of, entry.severity) = (None, None, None);
                } else {
                    entry.about.tracking.code = judged;
                }
            }
        }
        if entry.id != id {
            for duplicate in self.entries.values_mut().filter(|it| it.duplicate_of.as_ref() == Some(&entry.id)) {
                duplicate.duplicate_of = Some(id.clone());
            }
            entry.id.clone_from(&id);
        }
        entry.edit(edit, now);
        self.entries.insert(id.clone(), entry);
        id
    }
}

/// The file itself is replaced by each update, so it cannot hold the lock. Its folder can, and that leaves no litter.
fn lock(path: &Path) -> io::Result<File> {
    let holder = if cfg!(unix) {
        File::open(path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")))?
    } else {
        File::create(path.with_added_extension("lock"))?
    };
    holder.lock()?;
    Ok(holder)
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = Draft::under_lock(path, "tmp")?;
    draft.write(text)?;
    draft.finish()
}
