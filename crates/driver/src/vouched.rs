//! The decisions that the user made on this machine.
//!
//! A triage file in the audited tree may hold the auditor's decisions, the project's, or both. The client report has to
//! disclose only the project's. Without this record, all count as the project's.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use miesc_findings::Report;
use miesc_findings::triage::{Entry, Ledger};
use serde_json::Value;

/// All of an entry that can hide a finding, or call it proven.
fn judgement(entry: &Entry) -> String {
    let Entry { id, decision, duplicate_of, severity, about, proof, .. } = entry;
    serde_json::json!([id, decision, duplicate_of, severity, about.tracking.code, proof]).to_string()
}

pub(crate) fn add<'e>(record: &Path, entries: impl Iterator<Item = &'e Entry>) -> io::Result<()> {
    let lines: String = entries.map(|entry| judgement(entry) + "\n").collect();
    fs::create_dir_all(record.parent().unwrap_or(record))?;
    OpenOptions::new().create(true).append(true).open(record)?.write_all(lines.as_bytes())
}

/// A copy in which the proofs that were made here say so.
pub(crate) fn with_own_proofs(record: &Path, ledger: &Ledger) -> Ledger {
    let (text, mut ledger) = (fs::read_to_string(record).unwrap_or_default(), ledger.clone());
    let known: Vec<Value> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    for (id, proof) in ledger.entries.iter_mut().filter_map(|(id, entry)| Some((id, entry.proof.as_mut()?))) {
        let stored = serde_json::json!(proof);
        proof.is_vouched = known.iter().any(|judgement| judgement[0] == **id && judgement[5] == stored);
    }
    ledger
}

pub(crate) fn mark(record: &Path, ledger: &Ledger, report: &mut Report) {
    let text = fs::read_to_string(record).unwrap_or_default();
    let known: HashSet<_> = text.lines().collect();
    for triage in report.findings.iter_mut().chain(&mut report.fixed).filter_map(|it| it.triage.as_mut()) {
        triage.vouched |= ledger.entries.get(&triage.entry).is_some_and(|it| known.contains(judgement(it).as_str()));
    }
}
