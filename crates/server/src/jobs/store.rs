//! Audits, reports and decisions in SQLite. Each change is one transaction, and is on disk when it returns.

use std::collections::BTreeSet;
use std::fs::DirBuilder;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{anyhow, ensure};
use miesc_driver::Audited;
use miesc_findings::{ReadError, Report, Tracking};
use rusqlite::Error::{FromSqlConversionFailure, ToSqlConversionFailure};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Result, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::AuditRequest;
use super::audit::{Audit, Outcome, State, Step};

/// `user_version` counts those that have been applied. One that was released never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/1-audits.sql"),
    include_str!("../../migrations/2-related-places.sql"),
    include_str!("../../migrations/3-hashes.sql"),
];
/// An audit that the server has died under this often may be the cause.
const MAX_ATTEMPTS: u32 = 10;

/// Its columns are an [`Audit`]'s.
const AUDITS: &str = "SELECT number, id, project, path, json_quote(state), attempts, created_at, started_at, \
                      finished_at, analyzers, coalesce(result, 'null'), error FROM audits";

pub(crate) struct Store(Mutex<Connection>);

pub(super) struct NewAudit<'a> {
    pub id: &'a str,
    pub project: &'a str,
    pub analyzers: &'a [Step],
    pub request: &'a AuditRequest,
}

pub(super) struct StoredReport {
    json: String,
    /// The text of the tree's triage file.
    pub triage: String,
    /// For each related place of each finding.
    related: Vec<Option<Tracking>>,
}

impl StoredReport {
    pub(super) fn report(&self) -> Result<Report, ReadError> {
        let mut report = Report::parse(&self.json)?;
        for (place, tracking) in report.findings.iter_mut().flat_map(|it| &mut it.related).zip(&self.related) {
            place.tracking.clone_from(tracking);
        }
        Ok(report)
    }
}

impl Store {
    pub(super) fn open(folder: &Path) -> anyhow::Result<Self> {
        let mut private = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        private.recursive(true).create(folder)?;

        let mut db = Connection::open(folder.join("miesc.sqlite"))?;
        // The lock lasts as long as the connection, so two servers never work through one queue.
        // A journal that is kept, as a write-ahead log is, would still hold the sources that we have deleted.
        let settings = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; \
                        PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; BEGIN EXCLUSIVE; COMMIT";
        db.execute_batch(settings).map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => anyhow!("another server uses that folder; give this one its own --data"),
            _ => anyhow!("{error}"),
        })?;
        migrate(&mut db)?;
        db.execute("UPDATE audits SET state = 'cancelled' WHERE state = 'cancelling'", [])?;
        db.execute(
            "UPDATE audits SET state = 'failed', error = ?2 WHERE state = 'running' AND attempts >= ?1",
            params![MAX_ATTEMPTS, format!("the server died {MAX_ATTEMPTS} times while it ran")],
        )?;
        db.execute("UPDATE audits SET state = 'queued', started_at = NULL WHERE state = 'running'", [])?;
        Ok(Self(Mutex::new(db)))
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// False if `limit` audits are waiting already.
    pub(super) fn enqueue(&self, NewAudit { id, project, analyzers, request }: NewAudit, limit: u32) -> Result<bool> {
        let (body, mut db) = (json(request)?, self.db());
        let change = db.transaction()?;
        if change.query_row("SELECT count(*) >= ? FROM audits WHERE state = 'queued'", [limit], |row| row.get(0))? {
            return Ok(false);
        }
        change.execute(
            "INSERT INTO audits (id, project, path, state, analyzers) VALUES (?, ?, ?, 'queued', ?)",
            params![id, project, request.code.path, json(&analyzers)?],
        )?;
        change.execute("INSERT INTO requests VALUES (?, ?)", [id, &body])?;
        change.commit().map(|()| true)
    }

    /// Marks the oldest waiting audit as running. One that was interrupted twice lets the others go first.
    pub(super) fn claim(&self) -> Result<Option<String>> {
        let claim = "UPDATE audits SET state = 'running', attempts = attempts + 1, \
                     started_at = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE number = \
                     (SELECT number FROM audits WHERE state = 'queued' ORDER BY max(attempts, 1), number LIMIT 1) \
                     RETURNING id";
        // The change is committed only once every row has been read.
        Ok(self.db().prepare(claim)?.query_map([], |row| row.get(0))?.collect::<Result<Vec<_>>>()?.pop())
    }

    pub(super) fn request(&self, id: &str) -> Result<AuditRequest> {
        self.db().query_row("SELECT body FROM requests WHERE audit = ?", [id], |row| parsed(row, 0))
    }

    /// Does nothing if the audit was deleted or put back meanwhile.
    pub(super) fn finish(&self, id: &str, Audited { report, triage, .. }: Audited) -> Result<()> {
        let analyzers: Vec<_> = report.analyzers.iter().map(Step::from).collect();
        let related = report.findings.iter().flat_map(|finding| &finding.related);
        let related = json(&related.map(|place| &place.tracking).collect::<Vec<_>>())?;
        let hashes = json(&report.sources.iter().map(|file| &file.sha256).collect::<Vec<_>>())?;
        let (text, mut db) = (json(&report)?, self.db());
        let change = db.transaction()?;
        let ended = change.execute(
            "UPDATE audits SET state = iif(state = 'running', 'done', 'cancelled'), analyzers = ?2, result = ?3, \
             hashes = ?4 WHERE id = ?1 AND state IN ('running', 'cancelling')",
            [id, &json(&analyzers)?, &json(&Outcome::from(&report))?, &hashes],
        )?;
        if ended > 0 {
            let triage = triage.unwrap_or_default().to_text();
            change.execute("INSERT INTO reports VALUES (?, ?, ?, ?)", [id, &text, &triage, &related])?;
        }
        change.commit()
    }

    pub(super) fn fail(&self, id: &str, error: &str) -> Result<()> {
        let fail =
            "UPDATE audits SET state = 'failed', error = ?2 WHERE id = ?1 AND state IN ('running', 'cancelling')";
        self.db().execute(fail, [id, error]).map(drop)
    }

    pub(super) fn cancel(&self, id: &str) -> Result<()> {
        let cancel = "UPDATE audits SET state = iif(state = 'queued', 'cancelled', 'cancelling') \
                      WHERE id = ? AND state IN ('queued', 'running')";
        self.db().execute(cancel, [id]).map(drop)
    }

    /// Undoes every claim.
    pub(super) fn put_back(&self) -> Result<()> {
        let undo =
            "UPDATE audits SET state = 'queued', attempts = attempts - 1, started_at = NULL WHERE state = 'running'";
        self.db().execute(undo, []).map(drop)
    }

    pub(super) fn delete(&self, id: &str) -> Result<bool> {
        Ok(self.db().execute("DELETE FROM audits WHERE id = ?", [id])? > 0)
    }

    pub(super) fn audit(&self, id: &str) -> Result<Option<Audit>> {
        self.db().query_row(&format!("{AUDITS} WHERE id = ?"), [id], audit).optional()
    }

    /// The newest first.
    pub(super) fn audits(&self, filter: &super::Filter, limit: u32) -> Result<Vec<Audit>> {
        let query = format!(
            "{AUDITS} WHERE (?1 IS NULL OR project = ?1) AND (?2 = 'null' OR json_quote(state) = ?2) AND number < ?3 \
             AND instr(lower(project || ' ' || id), lower(?5)) ORDER BY number DESC LIMIT ?4"
        );
        let search = filter.search.as_deref().unwrap_or_default().trim();
        let values = params![filter.project, json(&filter.state)?, filter.cursor.unwrap_or(i64::MAX), limit, search];
        self.db().prepare(&query)?.query_map(values, audit)?.collect()
    }

    pub(super) fn report(&self, id: &str) -> Result<Option<StoredReport>> {
        let stored = |row: &Row| Ok(StoredReport { json: row.get(0)?, triage: row.get(1)?, related: parsed(row, 2)? });
        self.db().query_row("SELECT report, triage, related FROM reports WHERE audit = ?", [id], stored).optional()
    }

    pub(super) fn projects(&self) -> Result<BTreeSet<String>> {
        let query = "SELECT project FROM audits UNION SELECT project FROM decisions";
        self.db().prepare(query)?.query_map([], |row| row.get(0))?.collect()
    }

    /// The project and the hashes of the files of recent uploads, the newest first.
    pub(super) fn uploads(&self) -> Result<Vec<(String, Vec<String>)>> {
        let query = "SELECT project, hashes FROM audits WHERE path IS NULL ORDER BY number DESC LIMIT 1000";
        self.db().prepare(query)?.query_map([], |row| Ok((row.get(0)?, parsed(row, 1)?)))?.collect()
    }

    pub(super) fn decisions(&self, project: &str) -> Result<Option<String>> {
        self.db().query_row("SELECT triage FROM decisions WHERE project = ?", [project], |row| row.get(0)).optional()
    }

    pub(super) fn set_decisions(&self, project: &str, triage: &str) -> Result<()> {
        self.db().execute("REPLACE INTO decisions VALUES (?, ?)", [project, triage]).map(drop)
    }
}

fn migrate(db: &mut Connection) -> anyhow::Result<()> {
    let change = db.transaction()?;
    let (found, known): (u32, _) =
        (change.pragma_query_value(None, "user_version", |row| row.get(0))?, MIGRATIONS.len());
    ensure!(found as usize <= known, "a newer MIESC wrote it (version {found}, and this one reads up to {known})");
    for migration in &MIGRATIONS[found as usize..] {
        change.execute_batch(migration)?;
    }
    change.pragma_update(None, "user_version", known as u32)?;
    Ok(change.commit()?)
}

fn audit(row: &Row) -> Result<Audit> {
    Ok(Audit {
        number: row.get(0)?,
        id: row.get(1)?,
        project: row.get(2)?,
        path: row.get(3)?,
        state: parsed::<State>(row, 4)?,
        attempts: row.get(5)?,
        created_at: row.get(6)?,
        started_at: row.get(7)?,
        finished_at: row.get(8)?,
        analyzers: parsed(row, 9)?,
        result: parsed(row, 10)?,
        open: None,
        error: row.get(11)?,
    })
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| ToSqlConversionFailure(error.into()))
}

fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str()?;
    serde_json::from_str(text).map_err(|error| FromSqlConversionFailure(column, Type::Text, error.into()))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use miesc_driver::settings::Source;
    use miesc_driver::{Depth, Input, Request, Run};
    use miesc_engine::Silent;

    use super::*;

    fn enqueue(store: &Store, id: &str) {
        let request = &serde_json::from_str(r#"{"sources": {"A.sol": ""}}"#).unwrap();
        assert!(store.enqueue(NewAudit { id, project: "A", analyzers: &[], request }, 10).unwrap());
    }

    #[test]
    fn an_audit_that_the_server_keeps_dying_under_yields_and_then_fails() {
        let folder = tempfile::tempdir().unwrap();
        let restart = || Store::open(folder.path()).unwrap();
        ["deadly", "other"].into_iter().for_each(|id| enqueue(&restart(), id));
        let claims: Vec<_> = (0..3).map(|_| restart().claim().unwrap().unwrap()).collect();
        assert_eq!(claims, ["deadly", "deadly", "other"]);

        restart().cancel("other").unwrap();
        assert_eq!(std::iter::from_fn(|| restart().claim().unwrap()).count(), MAX_ATTEMPTS as usize - 2);
        let store = restart();
        let deadly = store.audit("deadly").unwrap().unwrap();
        assert!(deadly.state == State::Failed && deadly.finished_at.is_some());
        assert!(store.request("deadly").is_err(), "its sources are gone");
    }

    #[test]
    fn a_stored_audit_keeps_the_fingerprints_of_its_related_places() {
        let bank = include_str!("../../../../examples/VulnerableBank.sol");
        let upload = Input::Upload(serde_json::json!({ "sources": { "Bank.sol": { "content": bank } } }).to_string());
        let mut source = Source::default();
        source.settings.audit.only = vec!["static".to_owned()];
        let run = Run::prepare(Request { depth: Depth::AUDIT, ..Request::scan(upload, source) });
        let audited = run.unwrap().execute(&(Arc::new(Silent) as _)).unwrap();
        let fingerprints = |report: &Report| -> Vec<_> {
            report.findings.iter().flat_map(|it| &it.related).map(|place| place.tracking.clone().unwrap()).collect()
        };
        let before = fingerprints(&audited.report);
        assert!(!before.is_empty());

        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        enqueue(&store, "bank");
        store.claim().unwrap();
        store.finish("bank", audited).unwrap();
        assert_eq!(fingerprints(&store.report("bank").unwrap().unwrap().report().unwrap()), before);
    }

    #[test]
    fn a_database_of_a_newer_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        Store::open(folder.path()).unwrap().db().pragma_update(None, "user_version", 99).unwrap();
        let error = Store::open(folder.path()).err().unwrap().to_string();
        assert!(error.starts_with("a newer MIESC wrote it (version 99"), "{error}");
    }
}
