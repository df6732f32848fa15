//! An audit's report under its project's decisions. The stored report never changes; they are applied as it is read.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::PoisonError;
use std::time::SystemTime;

use axum::http::StatusCode;
use miesc_findings::triage::{self, Edit, Ledger, Trust, objection_to_duplicate};
use miesc_findings::{Finding, Overruled, Report, SeverityCounts, Triage, baseline};

use super::projects::is_most_of;
use super::{Audit, Jobs, unknown};
use crate::problem::Problem;

pub(crate) struct Desk {
    pub audit: Audit,
    pub report: Report,
    /// The decisions made through the server.
    own: Ledger,
    /// Those of the audited tree's triage file that are its to make.
    of_tree: Ledger,
    /// What the audit made of the tree's entries, by their ids.
    as_audited: HashMap<String, Triage>,
}

pub(crate) enum Change {
    Edit {
        /// Its `duplicate_of` is a finding's id.
        edit: Box<Edit>,
        /// The note that the client means to replace.
        previous_note: Option<String>,
    },
    /// Forgets what was recorded.
    Clear,
}

/// An audit's open findings, under the decisions that have this hash.
pub(super) struct Counted(u64, SeverityCounts);

impl Jobs {
    /// `baseline` is the id of an earlier audit to compare with.
    pub(crate) fn desk(&self, id: &str, baseline: Option<&str>) -> Result<Desk, Problem> {
        let mut desk = self.undecided(self.store.audit(id)?.ok_or_else(unknown)?)?;
        if let Some(earlier) = baseline {
            let gone = || Problem::missing("the audit to compare with has been deleted, or never existed");
            let earlier = self.undecided(self.store.audit(earlier)?.ok_or_else(gone)?)?;
            desk.check_comparable(&earlier)?;
            let name = format!("the audit of {}", earlier.audit.created_at);
            baseline::compare(&mut desk.report, &earlier.report, name, &|file| may_exist(&desk.audit, file));
        }
        if baseline.is_some() || !desk.own.entries.is_empty() {
            desk.apply();
        }
        Ok(desk)
    }

    fn undecided(&self, audit: Audit) -> Result<Desk, Problem> {
        let Some(stored) = self.store.report(&audit.id)? else {
            let why = if audit.state.is_final() { "ended with no report" } else { "has not ended yet" };
            return Err(conflict(format!("the audit {why}")));
        };
        let report = stored.report().map_err(Problem::internal)?;
        let ledger = |text: &str| Ledger::parse(text).map_err(Problem::internal);
        let (own, mut of_tree) =
            (ledger(&self.store.decisions(&audit.project)?.unwrap_or_default())?, ledger(&stored.triage)?);
        let triaged = report.findings.iter().filter_map(|finding| finding.triage.clone());
        let as_audited: HashMap<_, _> = triaged.map(|triage| (triage.entry.clone(), triage)).collect();
        // Both are applied with the trust that a client has, which the tree must not borrow.
        for triage in as_audited.values().filter(|triage| triage.overruled == Some(Overruled::Proven)) {
            if let Some(entry) = of_tree.entries.get_mut(&triage.entry) {
                (entry.decision, entry.duplicate_of, entry.severity) = (None, None, None);
            }
        }
        Ok(Desk { audit, report, own, of_tree, as_audited })
    }

    /// `None` if it has no report that can be read. Reading one takes long, so the answer is kept.
    pub(super) fn open_findings(&self, audit: &Audit) -> Option<SeverityCounts> {
        let undecided = audit.result.as_ref()?.by_severity;
        let Some(decisions) = self.store.decisions(&audit.project).ok()? else { return Some(undecided) };
        let mut hasher = DefaultHasher::new();
        decisions.hash(&mut hasher);
        if let Some(Counted(_, counts)) = self.counted().get(&audit.id).filter(|it| it.0 == hasher.finish()) {
            return Some(*counts);
        }
        let counts = self.desk(&audit.id, None).ok()?.report.summary.by_severity;
        self.counted().insert(audit.id.clone(), Counted(hasher.finish(), counts));
        Some(counts)
    }

    /// Changes all the findings, or none.
    pub(crate) fn decide(&self, id: &str, finding_ids: &[String], change: Change) -> Result<Desk, Problem> {
        let _deciding = self.deciding.lock().unwrap_or_else(PoisonError::into_inner);
        let mut desk = self.desk(id, None)?;
        let findings = finding_ids.iter().map(|id| desk.finding(id)).collect::<Result<Vec<_>, _>>()?;
        let before = desk.ledger();
        let mut after = before.clone();
        match change {
            Change::Edit { edit, previous_note } => {
                findings.iter().try_for_each(|finding| check_note(finding, &edit, previous_note.as_deref()))?;
                desk.record(&mut after, &findings, *edit)?;
            }
            Change::Clear => desk.forget(&mut after, &findings)?,
        }
        after.entries.retain(|id, entry| desk.own.entries.contains_key(id) || before.entries.get(id) != Some(entry));
        self.store.set_decisions(&desk.audit.project, &after.to_text())?;
        desk.own = after;
        desk.apply();
        Ok(desk)
    }
}

impl Desk {
    /// All that is in force.
    pub(crate) fn ledger(&self) -> Ledger {
        Ledger { entries: self.of_tree.entries.clone().into_iter().chain(self.own.entries.clone()).collect() }
    }

    fn apply(&mut self) {
        let ledger = self.ledger();
        triage::apply(&mut self.report, &ledger, Trust::Named, None, &|file| may_exist(&self.audit, file));
        let triaged = self.report.findings.iter_mut().filter_map(|finding| finding.triage.as_mut());
        for triage in triaged.filter(|triage| !self.own.entries.contains_key(&triage.entry)) {
            match self.as_audited.get(&triage.entry) {
                Some(refused) if refused.overruled == Some(Overruled::Proven) => triage.clone_from(refused),
                audited => triage.vouched = audited.is_some_and(|it| it.vouched),
            }
        }
    }

    pub(crate) fn finding(&self, id: &str) -> Result<&Finding, Problem> {
        let mut findings = self.report.findings.iter().chain(&self.report.fixed);
        findings
            .find(|it| it.id == id)
            .ok_or_else(|| Problem::missing(format!("the audit has no such finding: {id:.40}")))
    }

    /// Against other code, every earlier finding would seem fixed.
    fn check_comparable(&self, earlier: &Self) -> Result<(), Problem> {
        let hashes = |desk: &Self| desk.report.sources.iter().map(|file| file.sha256.clone()).collect::<Vec<_>>();
        let (own, other) = (&self.audit.project, &earlier.audit.project);
        if own == other || is_most_of(&hashes(earlier), &hashes(self).into_iter().collect()) {
            return Ok(());
        }
        Err(conflict(format!(
            "the audit to compare with is of another project, `{other}`; to compare two versions, audit both as `{own}`"
        )))
    }

    fn record(&self, ledger: &mut Ledger, findings: &[&Finding], mut edit: Edit) -> Result<(), Problem> {
        let (provenance, now) =
            (&self.report.provenance, humantime::format_rfc3339_seconds(SystemTime::now()).to_string());
        if let Some(id) = &mut edit.duplicate_of {
            let original = self.finding(id)?;
            if let Some(objection) = findings.iter().find_map(|finding| objection_to_duplicate(finding, original)) {
                return Err(Problem::invalid(objection));
            }
            *id = ledger.original(original, provenance, &now);
        }
        for finding in findings {
            ledger.record(finding, provenance, edit.clone(), &now);
        }
        Ok(())
    }

    fn forget(&self, ledger: &mut Ledger, findings: &[&Finding]) -> Result<(), Problem> {
        let entries = findings.iter().filter_map(|finding| Some(&finding.triage.as_ref()?.entry));
        let (own, of_tree): (Vec<_>, Vec<_>) = entries.partition(|entry| self.own.entries.contains_key(*entry));
        if own.is_empty() && !of_tree.is_empty() {
            return Err(conflict("the project's own triage file has that decision; change it, or decide otherwise"));
        }
        for entry in own {
            ledger.entries.remove(entry);
        }
        Ok(())
    }
}

fn check_note(finding: &Finding, edit: &Edit, previous: Option<&str>) -> Result<(), Problem> {
    let current = finding.triage.as_ref().and_then(|triage| triage.note.as_deref()).unwrap_or_default();
    match (previous, &edit.note) {
        (Some(previous), Some(new)) if previous.trim() != current && new.trim() != current => {
            Err(conflict("the note was changed elsewhere meanwhile"))
        }
        _ => Ok(()),
    }
}

fn conflict(detail: impl Into<String>) -> Problem {
    Problem::new(StatusCode::CONFLICT, detail)
}

/// The findings of a file that is gone count as fixed. A file that an upload lacks may only have been left out.
fn may_exist(audit: &Audit, file: &str) -> bool {
    audit.path.as_ref().is_none_or(|path| Path::new(path).ancestors().any(|folder| folder.join(file).is_file()))
}
