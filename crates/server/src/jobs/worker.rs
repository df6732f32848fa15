//! Takes audits from the queue, and runs them.

use std::sync::Arc;
use std::time::Duration;

use miesc_engine::{Cancellation, Info, Progress};
use miesc_findings::AnalyzerRun;

use super::audit::{Stage, Step};
use super::{Jobs, Running};
use crate::log;
use crate::problem::Problem;
use crate::service::blocking;

/// After the database has failed, as when the disk is full.
const RETRY: Duration = Duration::from_secs(5);

/// Puts the running audits back when the server stops.
struct Shift<'a>(&'a Jobs);

impl Drop for Shift<'_> {
    fn drop(&mut self) {
        // In this order, or an audit that is cut short would count as done. If it fails, the next start does the same.
        if self.0.store.put_back().is_ok() {
            self.0.running().values().for_each(|running| running.cancellation.cancel());
        }
    }
}

impl Jobs {
    /// Never ends by itself.
    pub(crate) async fn work(self: &Arc<Self>, stop: &Cancellation) {
        let _shift = Shift(self);
        loop {
            let turn = self.service.workers.turn().await;
            match tokio::task::block_in_place(|| self.claim()) {
                Ok(Some((id, cancellation))) => {
                    let job = Arc::new(Job { jobs: Arc::clone(self), id, stop: stop.clone() });
                    tokio::spawn(async move {
                        job.see_through(cancellation).await;
                        drop(turn);
                    });
                }
                Ok(None) => {
                    drop(turn);
                    self.submitted.notified().await;
                }
                Err(error) => {
                    log(&format!("cannot take an audit from the queue: {error}"));
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    fn claim(&self) -> rusqlite::Result<Option<(String, Cancellation)>> {
        // Locked first, so that whoever sees the claim also finds the means to cancel it.
        let mut running = self.running();
        let Some(id) = self.store.claim()? else { return Ok(None) };
        Ok(Some((id.clone(), running.entry(id).or_default().cancellation.clone())))
    }
}

struct Job {
    jobs: Arc<Jobs>,
    id: String,
    /// The server's.
    stop: Cancellation,
}

impl Job {
    async fn see_through(self: Arc<Self>, cancellation: Cancellation) {
        let (Self { jobs, id, .. }, job) = (&*self, Arc::clone(&self));
        log(&format!("audit {id} starts"));
        let result = blocking(move || job.run(cancellation)).await;
        log(&format!("audit {id} {}", if result.is_ok() { "ends" } else { "fails" }));
        if let Err(problem) = result {
            while let Err(error) = tokio::task::block_in_place(|| jobs.store.fail(id, &problem.detail)) {
                log(&format!("cannot record that audit {id} failed: {error}"));
                tokio::time::sleep(RETRY).await;
            }
        }
        jobs.running().remove(id);
        jobs.changed.send_replace(());
    }

    fn run(self: Arc<Self>, cancellation: Cancellation) -> Result<(), Problem> {
        let Self { jobs, id, stop } = &*self;
        let mut prepared = jobs.store.request(id)?.prepare(&jobs.service)?;
        prepared.run.plan.cancellation = cancellation;
        self.change(|running| running.steps = Step::planned(&prepared.run.plan));
        let audited = prepared.execute(&(Arc::clone(&self) as Arc<dyn Progress>))?;
        // Whoever is told that the audit has ended may count on its upload being gone.
        drop(prepared);
        // A service manager signals the tools too, so they may have failed only because the server is stopping.
        if stop.is_cancelled() {
            return Ok(());
        }
        Ok(jobs.store.finish(id, audited)?)
    }

    fn change(&self, change: impl FnOnce(&mut Running)) {
        self.jobs.running().get_mut(&self.id).map(change);
        self.jobs.changed.send_replace(());
    }

    fn change_step(&self, analyzer: &str, change: impl FnMut(&mut Step)) {
        self.change(|running| running.steps.iter_mut().filter(|step| step.name == analyzer).for_each(change));
    }
}

impl Progress for Job {
    fn started(&self, analyzer: &Info) {
        self.change_step(analyzer.name, |step| step.status = Stage::Running);
    }

    fn notice(&self, analyzer: &str, message: &str) {
        self.change_step(analyzer, |step| step.message = Some(message.to_owned()));
    }

    fn finished(&self, run: &AnalyzerRun) {
        self.change_step(&run.name, |step| *step = run.into());
    }
}
