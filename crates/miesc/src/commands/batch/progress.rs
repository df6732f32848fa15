//! A bar on a terminal. Elsewhere, as in a cluster's logs, a line now and then.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use miesc_batch::Progress;

use crate::output;

const SECONDS_BETWEEN_LINES: u64 = 10;

pub(super) struct Meter {
    bar: ProgressBar,
    /// How many of those intervals had passed at the last line.
    told: AtomicU64,
}

impl Meter {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar:.cyan} {msg}").expect("the template is valid");
        Self { bar: ProgressBar::hidden().with_style(style), told: AtomicU64::new(0) }
    }

    pub(super) fn start(&self, targets: usize) {
        self.bar.set_length(targets as u64);
        self.bar.reset();
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.set_message(self.count());
    }

    /// How far it got, and in what time.
    pub(super) fn end(&self) -> String {
        let tally = format!("{} in {:.1} s", self.count(), self.bar.elapsed().as_secs_f64());
        self.bar.finish_and_clear();
        tally
    }

    fn count(&self) -> String {
        format!("{} of {} targets", self.bar.position(), self.bar.length().unwrap_or_default())
    }
}

impl Progress for Meter {
    fn waiting(&self) {
        output::tell("Waiting for another run that is writing to the same folder.");
    }

    fn target_done(&self) {
        self.bar.inc(1);
        let (rate, unit) = match self.bar.per_sec() {
            rate if rate < 1.0 => (rate * 60.0, "minute"),
            rate => (rate, "second"),
        };
        let line = format!("{}, {rate:.1} a {unit}, {} left", self.count(), HumanDuration(self.bar.eta()));
        let intervals = self.bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if !self.bar.is_hidden() {
            self.bar.set_message(line);
        } else if self.told.fetch_max(intervals, Ordering::Relaxed) < intervals {
            output::tell(&line);
        }
    }
}
