use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use miesc_engine::Yield;
use miesc_findings::Status;

use crate::*;

fn with_budget(budget: Duration, analyzers: impl IntoIterator<Item = Scripted>) -> Report {
    run(SOURCE, &Plan { budget: Some(budget), ..plan(analyzers) })
}

/// It cannot start in less than 45 minutes.
fn demanding(cx: &Context) -> Result<(), Error> {
    if cx.deadline() < Instant::now() + Duration::from_mins(45) { Err(Error::Stopped) } else { Ok(()) }
}

#[test]
fn what_later_stages_leave_goes_to_an_analyzer_that_was_cut_short() {
    let first = Scripted::new("first", |cx| demanding(cx).inspect_err(|_| find(cx).unwrap()));
    let report =
        with_budget(Duration::from_hours(1), [first, Scripted::new("quick", |_| Ok(())).in_layer(Layer::Fuzzing)]);

    assert!(report.complete && report.analyzers[0].notes[0].contains("a second time"), "{:?}", report.analyzers);
    assert_eq!(report.findings[0].detected_by, ["first"], "what the first try found is kept");
}

#[test]
fn no_analyzer_is_tried_a_third_time_nor_a_second_time_without_a_budget() {
    for (budget, expected) in [(Some(Duration::from_mins(10)), 2), (None, 1)] {
        let tries = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&tries);
        let hopeless = Scripted::new("hopeless", move |_| {
            counter.fetch_add(1, Ordering::Relaxed);
            Err(Error::Stopped)
        });
        let report = run(SOURCE, &Plan { budget, ..plan([hopeless]) });
        assert_eq!((report.analyzers[0].status, tries.load(Ordering::Relaxed)), (Status::TimedOut, expected));
    }
}

#[test]
fn an_analyzer_that_overruns_its_share_finishes_beside_the_later_stages() {
    let later_runs = Arc::new(AtomicUsize::new(0));
    let seen = Arc::clone(&later_runs);
    let mut slow = Scripted::new("slow", move |cx| {
        while seen.load(Ordering::Relaxed) == 0 && !cx.should_stop() {
            std::thread::sleep(Duration::from_millis(5));
        }
        if cx.should_stop() { Err(Error::Stopped) } else { find(cx) }
    });
    slow.info = slow.info.yielding(Yield::Low);
    // So many that the first stage's share is a fraction of a second.
    let later = (0..50).map(|number| {
        let runs = Arc::clone(&later_runs);
        let count = move |_: &Context| {
            runs.fetch_add(1, Ordering::Relaxed);
            Ok(())
        };
        Scripted::new(format!("later{number}").leak(), count).in_layer(Layer::Fuzzing)
    });
    let report = with_budget(Duration::from_mins(1), [slow].into_iter().chain(later));

    assert!(report.complete && report.analyzers[0].notes.is_empty(), "{:?}", report.analyzers[0]);
    assert_eq!(report.findings[0].detected_by, ["slow"]);
}
