//! Shares `--budget` among the layers, by what each is expected to find and not by how slow it is.

use std::thread;
use std::time::Duration;

use crate::{Availability, Selected};

/// A weight for each layer: the sum of the expected yields of those of its analyzers that will run.
pub(crate) struct Shares(Vec<u32>);

impl Shares {
    pub(crate) fn of(layers: &[&[Selected]]) -> Self {
        let weight = |selected: &Selected| {
            let info = selected.analyzer.info();
            let will_run =
                selected.is_wanted() && matches!(selected.analyzer.availability(), Availability::Ready { .. });
            if will_run { info.expected_yield as u32 } else { 0 }
        };
        // Asking a tool whether it can run may take a second.
        thread::scope(|scope| {
            let asked: Vec<Vec<_>> =
                layers.iter().map(|layer| layer.iter().map(|it| scope.spawn(move || weight(it))).collect()).collect();
            Self(asked.into_iter().map(|layer| layer.into_iter().filter_map(|it| it.join().ok()).sum()).collect())
        })
    }

    /// A layer's part of the time `left`. What it does not use passes on to those after it.
    pub(crate) fn of_layer(&self, index: usize, left: Duration) -> Duration {
        match self.0[index] {
            0 => left,
            weight => left * weight / self.0[index..].iter().sum::<u32>(),
        }
    }
}
