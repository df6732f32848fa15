//! What a report keeps of the source, so that it can be shown and checked without the tree.

use std::collections::{BTreeMap, BTreeSet};

use miesc_project::{File, Project};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use sha2::digest::Output;

use crate::Finding;
use crate::anchor::Anchors;
use crate::execution::Execution;

/// How far an excerpt reaches to each side of a finding, within its function.
const CONTEXT_LINES: u32 = 8;
const CONTEXT_OF_A_MISSED_LINE: u32 = 2;
const MAX_MARKED_LINES: u32 = 20;
/// A longer line is left to the finding's own snippet, which cuts it.
const MAX_LINE_BYTES: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceFile {
    pub path: String,
    /// Of its bytes on disk, or of its text if it comes from a bundle.
    pub sha256: String,
    pub lines: u32,
    /// The code around its findings, and around the lines that the fuzzer did not reach.
    pub excerpts: Vec<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    /// The number of the first line.
    pub line: u32,
    pub lines: Vec<String>,
}

pub(crate) fn collect(project: &Project, findings: &[Finding], execution: Option<&Execution>) -> Vec<SourceFile> {
    let mut anchors = Anchors::new(project);
    let mut wanted = vec![BTreeSet::new(); project.files.len()];
    for Finding { location: at, loc, .. } in findings {
        let Some(loc) = *loc else { continue };
        let anchor = anchors.at(loc);
        let (source, end) = (&anchor.file.source, at.end_line.min(at.line + MAX_MARKED_LINES));
        let function = anchor.function().map(|it| (source.line(it.span.start), source.line(it.span.end)));
        let (first, last) = function.unwrap_or((at.line, end));
        wanted[loc.file.index()]
            .extend(first.max(at.line.saturating_sub(CONTEXT_LINES))..=last.min(end + CONTEXT_LINES));
    }
    let reaches = execution.iter().flat_map(|execution| &execution.files);
    let missed: BTreeMap<_, _> = reaches.map(|reach| (reach.file.as_str(), &reach.missed)).collect();
    for file in project.files_in_scope() {
        for &line in missed.get(file.path.as_str()).copied().into_iter().flatten() {
            let last = line.saturating_add(CONTEXT_OF_A_MISSED_LINE).min(file.source.line_count());
            wanted[file.id.index()].extend(line.saturating_sub(CONTEXT_OF_A_MISSED_LINE).max(1)..=last);
        }
    }
    project.files_in_scope().map(|file| SourceFile::new(file, &wanted[file.id.index()])).collect()
}

pub(crate) fn hex(sha256: [u8; 32]) -> String {
    format!("{:x}", Output::<Sha256>::from(sha256))
}

impl SourceFile {
    /// The `sha256` that a report of `project` has for each of its files.
    pub fn hashes(project: &Project) -> BTreeSet<String> {
        project.files_in_scope().map(|file| hex(file.sha256)).collect()
    }

    fn new(file: &File, wanted: &BTreeSet<u32>) -> Self {
        let source = &file.source;
        let lines = wanted.iter().map(|&number| (number, source.slice(source.line_span(number))));
        let lines: Vec<_> = lines.filter(|(_, text)| text.len() <= MAX_LINE_BYTES).collect();
        let excerpt =
            |run: &[(u32, &str)]| Excerpt { line: run[0].0, lines: run.iter().map(|it| it.1.into()).collect() };
        Self {
            path: file.path.clone(),
            sha256: hex(file.sha256),
            lines: source.line_count() - u32::from(source.as_str().ends_with('\n')),
            excerpts: lines.chunk_by(|a, b| a.0 + 1 == b.0).map(excerpt).collect(),
        }
    }
}
