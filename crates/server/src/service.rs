//! Runs the driver for asynchronous callers, a bounded number at a time.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use miesc_driver::{Audited, Run, registry};
use miesc_engine::{Cancellation, Info, Progress, Silent};
use miesc_findings::AnalyzerEntry;
use miesc_render::rules::{Entry, Page};
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::notebook::Notebook;
use crate::problem::Problem;
use crate::request::{AuditOptions, Code};
use crate::{Operator, Roots};

/// Those that run and those that wait, together.
const MAX_CALLS: usize = 128;
/// A scan spends part of its time handing over between threads.
const CALLS_PER_CORE: usize = 2;
/// Analyzers have two seconds to stop.
const SHUTDOWN: Duration = Duration::from_secs(5);

pub struct Service {
    pub(crate) operator: Operator,
    pub(crate) roots: Roots,
    pub(crate) notebook: Notebook,
    /// One for each audit that may run.
    pub(crate) workers: Lane,
    /// Asking every tool for its version takes seconds.
    probes: Lane,
    /// For all other work, so that it never waits for an audit's turn.
    quick: Lane,
    admitted: Semaphore,
}

pub(crate) struct Lane(Arc<Semaphore>);

impl Lane {
    pub(crate) async fn turn(&self) -> OwnedSemaphorePermit {
        Arc::clone(&self.0).acquire_owned().await.expect("it is never closed")
    }
}

/// Stops the work when nobody waits for it any more.
#[derive(Default)]
struct Interest(Cancellation);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Service {
    pub fn new(operator: Operator, roots: Roots, workers: usize) -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let [workers, probes, quick] =
            [workers, 1, cores * CALLS_PER_CORE].map(|turns| Lane(Arc::new(Semaphore::new(turns))));
        let (notebook, admitted) = (Notebook::default(), Semaphore::new(MAX_CALLS));
        Arc::new(Self { operator, roots, notebook, workers, probes, quick, admitted })
    }

    pub(crate) fn prepare(&self, code: Code, audit: Option<&AuditOptions>) -> Result<Run, Problem> {
        Ok(self.operator.prepare(code.subject(&self.roots)?, audit)?)
    }

    pub(crate) fn scan(&self, code: Code, cancellation: Cancellation) -> Result<Audited, Problem> {
        let mut run = self.prepare(code, None)?;
        run.plan.cancellation = cancellation;
        Ok(run.execute(&(Arc::new(Silent) as Arc<dyn Progress>))?)
    }

    pub(crate) async fn analyzers(self: &Arc<Self>) -> Result<Vec<AnalyzerEntry>, Problem> {
        self.in_lane(&self.probes, |service, _| service.operator.analyzers().map_err(Problem::internal)).await
    }

    pub(crate) async fn planned(self: &Arc<Self>) -> Result<Vec<Info>, Problem> {
        self.in_lane(&self.probes, |service, _| service.operator.planned().map_err(Problem::internal)).await
    }

    pub(crate) fn explain(&self, name: &str) -> Result<Vec<Entry>, Problem> {
        let entries: Vec<_> = Page::find(&registry::checks(), name).into_iter().map(Entry::from).collect();
        if entries.is_empty() {
            return Err(Problem::missing("that is no finding's `type`, no rule's name and no tag such as SWC-107"));
        }
        Ok(entries)
    }

    /// Does blocking work that takes about as long as a scan. Dropping the future cancels it.
    pub(crate) async fn quickly<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self, Cancellation) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.in_lane(&self.quick, work).await
    }

    pub(crate) async fn in_lane<T: Send + 'static>(
        self: &Arc<Self>,
        lane: &Lane,
        work: impl FnOnce(&Self, Cancellation) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let admitted = self.admitted.try_acquire();
        let _admitted =
            admitted.map_err(|_| Problem::busy(format!("{MAX_CALLS} calls are under way; try again soon")))?;
        let (turn, interest) = (lane.turn().await, Interest::default());
        let (service, cancellation) = (Arc::clone(self), interest.0.clone());
        blocking(move || {
            let _turn = turn;
            work(&service, cancellation)
        })
        .await
    }
}

/// A panic fails this one piece of work.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let broke = |error| Problem::internal(format!("a bug in MIESC, please report it: {error}"));
    tokio::task::spawn_blocking(work).await.map_err(broke)?
}

/// Drives `serving` until it ends or `stop` is set, and then gives blocking work the time to stop.
pub(crate) fn run_until(stop: &Cancellation, serving: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = runtime().context("cannot start threads")?;
    let stopped = async {
        while !stop.is_cancelled() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    let result = runtime.block_on(async {
        tokio::select! {
            result = serving => result,
            () = stopped => Ok(()),
        }
    });
    runtime.shutdown_timeout(SHUTDOWN);
    result
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(miesc_syntax::STACK_BYTES).build()
}
