//! The queue of audits. The database has the last word on each; memory holds only the progress of those that run.

mod audit;
mod desk;
mod store;
mod worker;

use std::collections::HashMap;
use std::num::NonZeroU8;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use miesc_driver::Input;
use miesc_engine::Cancellation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, watch};

pub(crate) use self::audit::{Audit, AuditRequest};
use self::audit::{State, Step};
pub(crate) use self::desk::Desk;
use self::store::{NewAudit, Store};
use crate::Service;
use crate::problem::Problem;
use crate::request::MAX_NAME_BYTES;

const PAGE: u8 = 50;

/// Its methods block, `work` aside.
pub(crate) struct Jobs {
    pub service: Arc<Service>,
    store: Store,
    queue_limit: u32,
    running: Mutex<HashMap<String, Running>>,
    /// Held while a project's decisions are read, changed and written.
    deciding: Mutex<()>,
    submitted: Notify,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct Running {
    cancellation: Cancellation,
    steps: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Filter {
    /// Only this project's.
    project: Option<String>,
    /// Only those in this state.
    state: Option<State>,
    /// How many a page holds; 50 by default.
    limit: Option<NonZeroU8>,
    /// The last page's `next_cursor`.
    cursor: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct AuditPage {
    /// The newest first.
    audits: Vec<Audit>,
    /// Null on the last page.
    next_cursor: Option<i64>,
}

impl Jobs {
    pub(crate) fn open(service: Arc<Service>, folder: &Path, queue_limit: u32) -> anyhow::Result<Arc<Self>> {
        let (running, deciding, submitted, changed) = Default::default();
        Ok(Arc::new(Self { service, store: Store::open(folder)?, queue_limit, running, deciding, submitted, changed }))
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes when any audit changes.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub(crate) fn submit(&self, mut request: AuditRequest) -> Result<Audit, Problem> {
        let subject = request.code.clone().subject(&self.service.roots)?;
        if let Input::Confined { path, .. } = &subject.input {
            // After a restart with other roots, a relative path could mean something else.
            request.code.path = Some(path.to_string_lossy().into_owned());
        }
        let analyzers = &Step::planned(&self.service.operator.prepare(subject, Some(&request.options))?.plan);
        let (id, project) = (&uuid::Uuid::new_v4().to_string(), project_of(&request)?);
        if !self.store.enqueue(NewAudit { id, project, analyzers, request: &request }, self.queue_limit)? {
            return Err(Problem::busy(format!("the queue is full, at {}; try again later", self.queue_limit)));
        }
        self.submitted.notify_one();
        self.audit(id)
    }

    pub(crate) fn audit(&self, id: &str) -> Result<Audit, Problem> {
        Ok(self.with_progress(self.store.audit(id)?.ok_or_else(unknown)?))
    }

    pub(crate) fn list(&self, filter: &Filter) -> Result<AuditPage, Problem> {
        let limit = filter.limit.map_or(PAGE, NonZeroU8::get);
        let mut audits = self.store.audits(filter, u32::from(limit) + 1)?;
        let has_more = audits.len() > limit.into();
        audits.truncate(limit.into());
        let next_cursor = audits.last().filter(|_| has_more).map(|last| last.number);
        Ok(AuditPage { audits: audits.into_iter().map(|audit| self.with_progress(audit)).collect(), next_cursor })
    }

    fn with_progress(&self, mut audit: Audit) -> Audit {
        if let Some(running) = self.running().get(&audit.id).filter(|it| !it.steps.is_empty()) {
            audit.analyzers.clone_from(&running.steps);
        }
        audit
    }

    pub(crate) fn cancel(&self, id: &str) -> Result<Audit, Problem> {
        self.store.cancel(id)?;
        self.stop(id);
        self.audit(id)
    }

    pub(crate) fn delete(&self, id: &str) -> Result<(), Problem> {
        self.store.delete(id)?.then(|| self.stop(id)).ok_or_else(unknown)
    }

    fn stop(&self, id: &str) {
        self.running().get(id).inspect(|running| running.cancellation.cancel());
        self.changed.send_replace(());
    }
}

fn unknown() -> Problem {
    Problem::missing("there is no such audit")
}

fn project_of(AuditRequest { project, code, .. }: &AuditRequest) -> Result<&str, Problem> {
    if project.as_ref().is_some_and(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
        return Err(Problem::invalid(format!("`project` is a name of up to {MAX_NAME_BYTES} bytes")));
    }
    let is_library = |name: &&String| ["@", "lib/", "node_modules/"].iter().any(|start| name.starts_with(start));
    let first_source = || code.sources.as_ref()?.keys().min_by_key(is_library);
    Ok(project.as_ref().or(code.path.as_ref()).or_else(first_source).map_or("", String::as_str))
}
