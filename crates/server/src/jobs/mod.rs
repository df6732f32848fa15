//! The queue of audits. The database has the last word on each; memory holds only the progress of those that run.

mod audit;
mod desk;
mod projects;
mod request;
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

pub(crate) use self::audit::Audit;
use self::audit::{State, Step};
use self::desk::Counted;
pub(crate) use self::desk::{Change, Desk};
pub(crate) use self::projects::Suggestion;
pub(crate) use self::request::AuditRequest;
use self::store::{NewAudit, Store};
use crate::Service;
use crate::problem::Problem;

const PAGE: u8 = 50;

/// Its methods block, `work` aside.
pub(crate) struct Jobs {
    pub service: Arc<Service>,
    store: Store,
    queue_limit: u32,
    running: Mutex<HashMap<String, Running>>,
    /// Held while a project's decisions are read, changed and written.
    deciding: Mutex<()>,
    /// By the audit's id.
    counted: Mutex<HashMap<String, Counted>>,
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
    /// Only those whose project or id holds this text.
    search: Option<String>,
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
        let (running, deciding, counted, submitted, changed) = Default::default();
        Ok(Arc::new(Self {
            service,
            store: Store::open(folder)?,
            queue_limit,
            running,
            deciding,
            counted,
            submitted,
            changed,
        }))
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn counted(&self) -> MutexGuard<'_, HashMap<String, Counted>> {
        self.counted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes when any audit changes.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub(crate) fn submit(&self, mut request: AuditRequest) -> Result<Audit, Problem> {
        if let Some(named) = &mut request.code.path
            && let Input::Confined { path, .. } = self.service.roots.find(named)?
        {
            // After a restart with other roots, a relative path could mean something else.
            *named = path.to_string_lossy().into_owned();
        }
        let prepared = request.prepare(&self.service)?;
        let analyzers = &Step::planned(&prepared.run.plan);
        let (id, project) = (&uuid::Uuid::new_v4().to_string(), &self.project_of(&request, &prepared)?);
        if !self.store.enqueue(NewAudit { id, project, analyzers, request: &request }, self.queue_limit)? {
            return Err(Problem::busy(format!("the queue is full, at {}; try again later", self.queue_limit)));
        }
        self.submitted.notify_one();
        self.audit(id)
    }

    pub(crate) fn audit(&self, id: &str) -> Result<Audit, Problem> {
        Ok(self.as_of_now(self.store.audit(id)?.ok_or_else(unknown)?))
    }

    pub(crate) fn list(&self, filter: &Filter) -> Result<AuditPage, Problem> {
        let limit = filter.limit.map_or(PAGE, NonZeroU8::get);
        let mut audits = self.store.audits(filter, u32::from(limit) + 1)?;
        let has_more = audits.len() > limit.into();
        audits.truncate(limit.into());
        let next_cursor = audits.last().filter(|_| has_more).map(|last| last.number);
        Ok(AuditPage { audits: audits.into_iter().map(|audit| self.as_of_now(audit)).collect(), next_cursor })
    }

    /// Adds what the database does not hold.
    fn as_of_now(&self, mut audit: Audit) -> Audit {
        audit.open = self.open_findings(&audit);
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
        self.counted().remove(id);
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
