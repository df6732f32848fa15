//! Keeps the output of analyzers that finished, so that an unchanged project is not analysed twice.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use miesc_findings::execution::Execution;
use miesc_findings::{GapKind, Observation, Proof, Severity, catalog};
use miesc_project::Project;
use miesc_project::whole_file::{self, Access};
use miesc_syntax::{FileId, Loc, Span};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Output;

/// The folder for this version of the stored form.
const FORMAT: &str = "results-v1";

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { folder: root.into().join(FORMAT) }
    }

    /// The slot for the result of analysing `project` under `conditions`.
    pub(crate) fn entry(&self, project: &Project, conditions: impl Hash) -> Entry {
        let mut key = Key::default();
        conditions.hash(&mut key);
        // Another build of MIESC may translate a tool's output differently.
        let executable = std::env::current_exe().and_then(fs::metadata).ok();
        (env!("CARGO_PKG_VERSION"), executable.map(|file| (file.len(), file.modified().ok()))).hash(&mut key);
        for file in &project.files {
            (&file.path, file.sha256, &file.imports, file.in_scope, &file.compiler).hash(&mut key);
        }
        Entry { folder: self.folder.clone(), name: format!("{:x}.json", key.0.finalize()) }
    }
}

#[derive(Default)]
struct Key(Sha256);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }
}

pub(crate) struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    /// A damaged entry counts as none.
    pub(crate) fn load(&self, project: &Project) -> Option<Output> {
        let path = self.folder.join(&self.name);
        let stored = fs::read(&path).ok();
        // What was used longest ago is pruned first.
        let _ = fs::File::options().append(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        let output = stored.and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok()?.restore(project));
        // The engine names an analyzer's thread after it.
        let analyzer = std::thread::current();
        tracing::info!(analyzer = analyzer.name(), entry = self.name, found = output.is_some(), "looked in the cache");
        output
    }

    pub(crate) fn store(&self, output: &Output) -> io::Result<()> {
        tracing::debug!(folder = %self.folder.display(), entry = self.name, "writing to the cache");
        whole_file::store(&self.folder.join(&self.name), &serde_json::to_vec(&Stored::from(output))?, Access::Private)
    }
}

/// A file's index, and a start and an end.
type StoredLoc = [u32; 3];

#[derive(Serialize, Deserialize)]
struct Stored {
    observations: Vec<StoredObservation>,
    functions_examined: usize,
    gaps: Vec<(GapKind, StoredLoc, String)>,
    notes: Vec<String>,
    execution: Option<Execution>,
}

#[derive(Serialize, Deserialize)]
struct StoredObservation {
    weakness: String,
    check: String,
    severity: Option<Severity>,
    tool_severity: Option<String>,
    confidence: f32,
    loc: StoredLoc,
    related: Vec<(StoredLoc, String)>,
    message: String,
    state_variables: Vec<String>,
    proof: Option<Proof>,
    needs_seconding: bool,
}

impl From<&Output> for Stored {
    fn from(output: &Output) -> Self {
        let store = |loc: Loc| [loc.file.0, loc.span.start, loc.span.end];
        let observation = |o: Observation| StoredObservation {
            weakness: o.weakness.to_owned(),
            check: o.check,
            severity: o.severity,
            tool_severity: o.tool_severity,
            confidence: o.confidence,
            loc: store(o.loc),
            related: o.related.into_iter().map(|(loc, note)| (store(loc), note)).collect(),
            message: o.message,
            state_variables: o.state_variables,
            proof: o.proof,
            needs_seconding: o.needs_seconding,
        };
        Self {
            observations: output.observations.iter().cloned().map(observation).collect(),
            functions_examined: output.functions_examined,
            gaps: output.gaps.iter().map(|(kind, loc, detail)| (*kind, store(*loc), detail.clone())).collect(),
            notes: output.notes.clone(),
            execution: output.execution.clone(),
        }
    }
}

impl Stored {
    fn restore(self, project: &Project) -> Option<Output> {
        let restore = |[file, start, end]: StoredLoc| {
            project.files.get(file as usize).map(|_| Loc::new(FileId(file), Span::new(start, end)))
        };
        let observation = |o: StoredObservation| {
            Some(Observation {
                weakness: &catalog::get(&o.weakness)?.id,
                check: o.check,
                severity: o.severity,
                tool_severity: o.tool_severity,
                confidence: o.confidence,
                loc: restore(o.loc)?,
                related: o.related.into_iter().map(|(loc, note)| Some((restore(loc)?, note))).collect::<Option<_>>()?,
                message: o.message,
                state_variables: o.state_variables,
                proof: o.proof,
                needs_seconding: o.needs_seconding,
                backing: Default::default(),
            })
        };
        let gap = |(kind, loc, detail)| Some((kind, restore(loc)?, detail));
        Some(Output {
            observations: self.observations.into_iter().map(observation).collect::<Option<_>>()?,
            functions_examined: self.functions_examined,
            gaps: self.gaps.into_iter().map(gap).collect::<Option<_>>()?,
            notes: self.notes,
            execution: self.execution,
            ..Output::default()
        })
    }
}
