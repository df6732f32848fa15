//! Progress, with an estimate of the time left.

use std::time::{Duration, Instant};

/// Work that ends sooner needs no word.
const FIRST_WORD: Duration = Duration::from_secs(3);
const INTERVAL: Duration = Duration::from_secs(30);

pub(crate) struct Pace {
    total: usize,
    done: usize,
    plural: &'static str,
    started: Instant,
    next_word: Duration,
}

impl Pace {
    pub(crate) fn new(total: usize, plural: &'static str) -> Self {
        Self { total, done: 0, plural, started: Instant::now(), next_word: FIRST_WORD }
    }

    /// Counts one as done, and now and then has something to tell.
    pub(crate) fn step(&mut self) -> Option<String> {
        self.done += 1;
        let Self { total, done, plural, .. } = *self;
        let elapsed = self.started.elapsed();
        if elapsed < self.next_word || done == total {
            return None;
        }
        self.next_word = elapsed + INTERVAL;
        let left = match (elapsed * (total - done) as u32 / done as u32).as_secs() {
            seconds @ ..90 => format!("{} s", seconds.max(1)),
            seconds => format!("{} min", (seconds + 30) / 60),
        };
        Some(format!("{done} of {total} {plural}, about {left} left"))
    }
}
