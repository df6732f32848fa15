//! Shares `--budget` among the stages, by what each is expected to find and not by how slow it is.

use std::thread;
use std::time::Duration;

use miesc_findings::Status;

use crate::job::{Finished, Job};
use crate::schedule::Stage;
use crate::{Availability, Cost, Selected};

/// A search that takes this much of its share was ended by the clock, and not by running out of things to try.
const USED_UP: f64 = 0.8;
/// Nothing gets anywhere in less.
const LEAST_FOR_A_SECOND_TRY: Duration = Duration::from_secs(1);

/// A weight for each stage: the sum of the expected yields of those of its analyzers that will run.
pub(crate) struct Shares(Vec<u32>);

impl Shares {
    pub(crate) fn of(stages: &[Stage]) -> Self {
        let weight = |selected: &Selected| {
            let info = selected.analyzer.info();
            let will_run =
                selected.is_wanted() && matches!(selected.analyzer.availability(), Availability::Ready { .. });
            if will_run { info.expected_yield as u32 } else { 0 }
        };
        // Asking a tool whether it can run may take a second.
        thread::scope(|scope| {
            let asked: Vec<Vec<_>> = stages
                .iter()
                .map(|stage| stage.iter().map(|&(_, it)| scope.spawn(move || weight(it))).collect())
                .collect();
            Self(asked.into_iter().map(|stage| stage.into_iter().filter_map(|it| it.join().ok()).sum()).collect())
        })
    }

    /// A stage's part of the time `left`. What it does not use passes on to those after it.
    pub(crate) fn of_stage(&self, index: usize, left: Duration) -> Duration {
        match self.0[index] {
            0 => left,
            weight => left * weight / self.0[index..].iter().sum::<u32>(),
        }
    }
}

/// Whether running `job` again for the time `left` can get further than it did.
pub(crate) fn deserves_second_try(job: &Job, first: &Finished, left: Duration) -> bool {
    let share = job.cx.deadline().saturating_duration_since(job.started);
    let took = Duration::from_millis(first.run.duration_ms);
    let has_used_its_share = first.info.cost == Cost::Minutes && took >= share.mul_f64(USED_UP);
    let can_get_further = match first.run.status {
        // What it compiled is kept, so even less time than before may do.
        Status::TimedOut => true,
        Status::Ok | Status::Partial => has_used_its_share && left > took.max(share),
        Status::Skipped | Status::Failed => false,
    };
    can_get_further && left >= LEAST_FOR_A_SECOND_TRY && !job.is_second_try && !job.cx.should_stop()
}
