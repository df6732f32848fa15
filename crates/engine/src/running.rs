//! The analyzers that are under way, each on a thread of its own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::job::{Finished, Job, Source, execute_together};
use crate::{Error, Progress};

/// How long an analyzer that was told to stop has to end its processes, before the run goes on without it.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

/// A job, with its position in the plan.
pub(crate) type Placed = (usize, Arc<Job>);
type Ended = (Placed, Result<Source, Error>);

pub(crate) struct Running<'p> {
    progress: &'p dyn Progress,
    /// By position, each with when it was first seen to be overdue.
    jobs: BTreeMap<usize, (Arc<Job>, Option<Instant>)>,
    sender: Sender<Ended>,
    endings: Receiver<Ended>,
}

impl<'p> Running<'p> {
    pub(crate) fn new(progress: &'p dyn Progress) -> Self {
        let (sender, endings) = mpsc::channel();
        Self { progress, jobs: BTreeMap::new(), sender, endings }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    /// Whether any is still within its share of the time, or winding up. Later stages wait only for those.
    pub(crate) fn has_any_in_time(&self) -> bool {
        let is_in_time = |job: &Job| {
            let winding_up = GRACE.min(job.cx.deadline().saturating_duration_since(job.started) / 10);
            job.cx.should_stop() || Instant::now() < job.cx.deadline() + winding_up
        };
        self.jobs.values().any(|(job, _)| is_in_time(job))
    }

    /// A thread runs one job, or all that share a pass.
    pub(crate) fn start(&mut self, jobs: Vec<Placed>) {
        let mut threads: BTreeMap<&str, Vec<Placed>> = BTreeMap::new();
        for (position, job) in jobs {
            let (info, pass) = (job.selected.analyzer.info(), job.selected.analyzer.shared_pass());
            self.progress.started(&info);
            self.jobs.insert(position, (Arc::clone(&job), None));
            threads.entry(pass.map_or(info.name, |pass| pass.name)).or_default().push((position, job));
        }
        threads.into_values().for_each(|jobs| self.start_thread(jobs));
    }

    /// The threads are not scoped, so that an analyzer that ignores its deadline cannot hold up the report.
    fn start_thread(&self, jobs: Vec<Placed>) {
        let (own, sender) = (jobs.clone(), self.sender.clone());
        let thread = thread::Builder::new().name(own[0].1.selected.analyzer.info().name.to_owned());
        let spawned = thread.stack_size(miesc_syntax::STACK_BYTES).spawn(move || {
            let results = match own[0].1.selected.analyzer.shared_pass() {
                Some(pass) => execute_together(pass, &own.iter().map(|(_, job)| &**job).collect::<Vec<_>>()),
                None => vec![own[0].1.execute()],
            };
            // The run may have gone on without them.
            own.into_iter().zip(results).for_each(|ended| drop(sender.send(ended)));
        });
        if let Err(error) = spawned {
            let failure = Error::Failed(format!("cannot start a thread: {error}"));
            jobs.into_iter().for_each(|job| drop(self.sender.send((job, Err(failure.clone())))));
        }
    }

    /// Waits a moment for one to end, or to be given up.
    pub(crate) fn poll(&mut self) -> Option<(Placed, Finished)> {
        let ((position, job), result) = self.endings.recv_timeout(POLL).ok().or_else(|| self.overdue())?;
        // One that was given up may still answer.
        self.jobs.get(&position).filter(|(running, _)| Arc::ptr_eq(running, &job))?;
        self.jobs.remove(&position);
        let finished = job.finish(result);
        self.progress.finished(&finished.run);
        Some(((position, job), finished))
    }

    fn overdue(&mut self) -> Option<Ended> {
        for (&position, (job, told_to_stop)) in &mut self.jobs {
            if job.cx.should_stop() && told_to_stop.get_or_insert_with(Instant::now).elapsed() >= GRACE {
                return Some(((position, Arc::clone(job)), Err(Error::Stopped)));
            }
        }
        None
    }
}
