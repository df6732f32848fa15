//! Reads what MIESC has saved, and names the cause when it cannot.

use std::io::{self, Read};
use std::path::Path;

use miesc_syntax::SourceText;
use serde::Deserialize;

use crate::{Report, SCHEMA_VERSION};

const MAX_REPORT_MB: u64 = 512;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than {0} MB")]
    TooLarge(u64),
    #[error("line {0} is a merge-conflict marker; resolve the conflict first")]
    Conflict(usize),
    #[error("a newer MIESC wrote it (format version {found}, and this one reads up to {known}); upgrade MIESC")]
    Newer { found: u64, known: u32 },
    #[error("it is not a MIESC {0}")]
    Foreign(&'static str),
    #[error("it is damaged: {0}")]
    Damaged(String),
}

pub(crate) fn read_text(path: &Path, max_mb: u64) -> Result<SourceText, ReadError> {
    let (file, limit) = (std::fs::File::open(path)?, max_mb << 20);
    let mut bytes = Vec::new();
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(ReadError::TooLarge(max_mb));
    }
    Ok(SourceText::decode(&bytes))
}

pub(crate) fn refuse_conflicts(text: &str) -> Result<(), ReadError> {
    let is_marker = |line: &str| ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|it| line.starts_with(it));
    text.lines().position(is_marker).map_or(Ok(()), |index| Err(ReadError::Conflict(index + 1)))
}

/// The text of a report, ours or another tool's.
pub fn read_report_text(path: &Path) -> Result<SourceText, ReadError> {
    read_text(path, MAX_REPORT_MB)
}

impl Report {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::parse(read_report_text(path)?.as_str())
    }

    pub fn parse(text: &str) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Versioned {
            schema_version: Option<u64>,
        }
        const FOREIGN: ReadError = ReadError::Foreign("report; `--format json` writes one");
        let damaged = |error: serde_json::Error| ReadError::Damaged(error.to_string());

        refuse_conflicts(text)?;
        match text.trim_start().chars().next() {
            None => return Err(ReadError::Damaged("it is empty".to_owned())),
            Some('{') => {}
            Some(_) => return Err(FOREIGN),
        }
        let found = serde_json::from_str::<Versioned>(text).map_err(damaged)?.schema_version.ok_or(FOREIGN)?;
        if found > u64::from(SCHEMA_VERSION) {
            return Err(ReadError::Newer { found, known: SCHEMA_VERSION });
        }
        let report: Self = serde_json::from_str(text).map_err(damaged)?;
        let findings = report.findings.iter().chain(&report.fixed).chain(&report.not_rechecked);
        let places = findings.flat_map(|it| it.related.iter().map(|related| &related.location).chain([&it.location]));
        let mut places = places.chain(report.coverage.problems.iter().filter_map(|problem| problem.location.as_ref()));
        if let Some(at) = places.find(|at| !at.is_sound()) {
            return Err(ReadError::Damaged(format!("a place in {} has impossible lines or columns", at.file)));
        }
        drop(places);
        Ok(report)
    }
}
