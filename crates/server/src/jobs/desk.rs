//! An audit's report under its project's decisions. The stored report never changes; they are applied as it is read.

use std::path::Path;
use std::sync::PoisonError;
use std::time::SystemTime;

use axum::http::StatusCode;
use miesc_findings::triage::{self, Edit, Ledger, Trust};
use miesc_findings::{Finding, Overruled, Report, baseline};

use super::{Audit, Jobs};
use crate::problem::Problem;

pub(crate) struct Desk {
    pub audit: Audit,
    pub report: Report,
    /// The decisions made through the server.
    own: Ledger,
    /// Those of the audited tree's triage file that are its to make.
    of_tree: Ledger,
}

impl Jobs {
    /// `baseline` is the id of an earlier audit to compare with.
    pub(crate) fn desk(&self, id: &str, baseline: Option<&str>) -> Result<Desk, Problem> {
        let mut desk = self.undecided(id)?;
        if let Some(earlier) = baseline {
            let Desk { audit, report, .. } = self.undecided(earlier)?;
            let name = format!("the audit of {}", audit.created_at);
            baseline::compare(&mut desk.report, &report, name, &|file| may_exist(&desk.audit, file));
        }
        if baseline.is_some() || !desk.own.entries.is_empty() {
            desk.apply();
        }
        Ok(desk)
    }

    fn undecided(&self, id: &str) -> Result<Desk, Problem> {
        let audit = self.audit(id)?;
        let Some(stored) = self.store.report(id)? else {
            let why = if audit.state.is_final() { "ended with no report" } else { "has not ended yet" };
            return Err(Problem::new(StatusCode::CONFLICT, format!("the audit {why}")));
        };
        let report = stored.report().map_err(Problem::internal)?;
        let ledger = |text: &str| Ledger::parse(text).map_err(Problem::internal);
        let (own, mut of_tree) =
            (ledger(&self.store.decisions(&audit.project)?.unwrap_or_default())?, ledger(&stored.triage)?);
        // Both are applied with the trust that a client has, which the tree must not borrow.
        for triage in report.findings.iter().filter_map(|finding| finding.triage.as_ref()) {
            if let Some(entry) =
                of_tree.entries.get_mut(&triage.entry).filter(|_| triage.overruled == Some(Overruled::Proven))
            {
                (entry.decision, entry.severity) = (None, None);
            }
        }
        Ok(Desk { audit, report, own, of_tree })
    }

    /// With no `edit`, forgets what was recorded.
    pub(crate) fn decide(&self, id: &str, finding_id: &str, edit: Option<Edit>) -> Result<Desk, Problem> {
        let _deciding = self.deciding.lock().unwrap_or_else(PoisonError::into_inner);
        let mut desk = self.desk(id, None)?;
        let (finding, before) = (desk.finding(finding_id)?, desk.ledger());
        let mut after = before.clone();
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        match (edit, &finding.triage) {
            (Some(edit), _) => after.record(finding, &desk.report.provenance, edit, &now),
            (None, Some(triage)) if !desk.own.entries.contains_key(&triage.entry) => {
                let detail = "the project's own triage file has that decision; change it, or decide otherwise";
                return Err(Problem::new(StatusCode::CONFLICT, detail));
            }
            (None, triage) => after.entries.retain(|id, _| triage.as_ref().is_none_or(|it| it.entry != *id)),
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
    }

    pub(crate) fn finding(&self, id: &str) -> Result<&Finding, Problem> {
        let mut findings = self.report.findings.iter().chain(&self.report.fixed);
        findings.find(|finding| finding.id == id).ok_or_else(|| Problem::missing("the audit has no such finding"))
    }
}

/// The findings of a file that is gone count as fixed. A file that an upload lacks may only have been left out.
fn may_exist(audit: &Audit, file: &str) -> bool {
    audit.path.as_ref().is_none_or(|path| Path::new(path).ancestors().any(|folder| folder.join(file).is_file()))
}
