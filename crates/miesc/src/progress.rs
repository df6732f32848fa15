//! Progress on standard error.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use miesc_engine::{Cost, Info, Progress};
use miesc_findings::AnalyzerRun;
use miesc_render::one_line;
use tracing::level_filters::LevelFilter;

use crate::output;

/// A spinner for each running analyzer on a terminal. Elsewhere, and amid a log, only their notices.
pub(crate) fn for_standard_error() -> Arc<dyn Progress> {
    Arc::new(Spinners::default())
}

#[derive(Default)]
struct Spinners {
    screen: MultiProgress,
    running: Mutex<HashMap<&'static str, ProgressBar>>,
}

impl Progress for Spinners {
    fn started(&self, analyzer: &Info) {
        let is_logging = LevelFilter::current() != LevelFilter::OFF;
        if analyzer.cost == Cost::Instant || is_logging || !io::stderr().is_terminal() {
            return;
        }
        let style = ProgressStyle::with_template("{spinner:.cyan} {prefix:.dim} {msg} {elapsed:.dim}");
        let spinner = self
            .screen
            .add(ProgressBar::new_spinner().with_message(analyzer.name))
            .with_finish(ProgressFinish::AndClear);
        spinner.set_style(style.expect("the template is valid"));
        spinner.set_prefix(format!("[{}/7] {}:", analyzer.layer.number(), analyzer.layer.title()));
        spinner.enable_steady_tick(Duration::from_millis(100));
        self.running.lock().unwrap_or_else(PoisonError::into_inner).insert(analyzer.name, spinner);
    }

    fn notice(&self, analyzer: &str, message: &str) {
        self.screen.suspend(|| output::tell(&format!("{analyzer}: {}", one_line(message))));
    }

    fn finished(&self, run: &AnalyzerRun) {
        if let Some(spinner) = self.running.lock().unwrap_or_else(PoisonError::into_inner).remove(run.name.as_str()) {
            spinner.finish_and_clear();
        }
    }
}
