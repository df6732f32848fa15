//! Shares `--budget` among the stages, by what each is expected to find and not by how slow it is.

use std::thread;
use std::time::Duration;

use crate::schedule::Stage;
use crate::{Availability, Selected};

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
