use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use miesc_findings::{GapKind, Outcome, Severity, Status};

use crate::*;

fn statuses(report: &Report) -> Vec<Status> {
    report.analyzers.iter().map(|run| run.status).collect()
}

fn find_then_wait(cx: &Context) -> Result<(), Error> {
    find(cx)?;
    while !cx.should_stop() {
        thread::sleep(Duration::from_millis(5));
    }
    Err(Error::Stopped)
}

#[test]
fn a_layer_runs_side_by_side_and_the_next_sees_its_findings() {
    let both_running = Arc::new(Barrier::new(2));
    let meeting = |name| {
        let both_running = Arc::clone(&both_running);
        Scripted::new(name, move |cx| {
            both_running.wait();
            assert_eq!(cx.findings(), []);
            find(cx)
        })
    };
    let later = Scripted::new("later", |cx| {
        assert_eq!(cx.findings()[0].detected_by, ["a", "b"]);
        find(cx)
    });
    let report = run(SOURCE, &plan([later.in_layer(Layer::Symbolic), meeting("a"), meeting("b")]));

    assert_eq!(statuses(&report), [Status::Ok; 3]);
    let layers: Vec<_> = report.summary.by_layer.iter().map(|l| (l.layer, l.raw_findings, l.merged_findings)).collect();
    assert_eq!(layers, [(Layer::Static, 2, 1), (Layer::Symbolic, 1, 1)]);
    let outcomes = [Some(Severity::High), Some(Severity::Critical), None].map(|fail_on| report.outcome(fail_on));
    assert_eq!(outcomes, [Outcome::Findings, Outcome::Passed, Outcome::Passed]);
}

#[test]
fn a_failure_or_a_panic_keeps_what_was_found_and_costs_no_other_analyzer() {
    let failing = Scripted::new("failing", |cx| find(cx).and(Err(Error::Failed("it broke".into()))));
    let panicking = Scripted::new("panicking", |cx| find(cx).map(|()| panic!("index {} is out of range", cx.seed())));
    let report = run(SOURCE, &plan([failing, panicking, Scripted::new("sound", find)]));

    assert_eq!(statuses(&report), [Status::Failed, Status::Failed, Status::Ok]);
    assert!(report.analyzers[1].reason.as_ref().unwrap().contains("index 0 is out of range"));
    assert_eq!(report.findings[0].detected_by.len(), 3);
    assert_eq!(report.outcome(None), Outcome::Incomplete);
}

#[test]
fn the_budget_stops_even_an_analyzer_that_ignores_it() {
    let deaf = Scripted::new("deaf", |cx| find(cx).map(|()| thread::sleep(Duration::from_hours(1))));
    let plan = Plan { budget: Some(Duration::from_secs(1)), ..plan([Scripted::new("polite", find_then_wait), deaf]) };
    let report = run(SOURCE, &plan);

    assert_eq!(statuses(&report), [Status::TimedOut; 2]);
    assert_eq!(report.findings[0].detected_by, ["deaf", "polite"]);
    assert!(!report.complete);
}

#[test]
fn an_early_layer_cannot_take_the_whole_budget_and_passes_on_what_it_leaves() {
    let allowed = |name, minutes: std::ops::Range<u64>| {
        Scripted::new(name, move |cx| {
            let left = cx.deadline().duration_since(Instant::now()).as_secs() / 60;
            if minutes.contains(&left) { Ok(()) } else { Err(Error::Failed(format!("{left} minutes"))) }
        })
    };
    let layers = [allowed("first", 25..31), allowed("second", 55..61).in_layer(Layer::Fuzzing)];
    let report = run(SOURCE, &Plan { budget: Some(Duration::from_hours(1)), ..plan(layers) });
    assert_eq!(statuses(&report), [Status::Ok; 2], "{:?}", report.analyzers);
}

#[test]
fn a_tool_that_is_missing_is_kept_no_time() {
    let greedy = Scripted::new("greedy", |cx| {
        let has_all = cx.deadline().duration_since(Instant::now()) > Duration::from_mins(55);
        if has_all { Ok(()) } else { Err(Error::Failed("time was held back".to_owned())) }
    });
    let availability = Availability::Missing { reason: "not installed".into(), remedy: "install it".into() };
    let missing = Scripted { availability, ..Scripted::new("missing", find) }.in_layer(Layer::Symbolic);
    let report = run(SOURCE, &Plan { budget: Some(Duration::from_hours(1)), ..plan([greedy, missing]) });
    assert_eq!(statuses(&report), [Status::Ok, Status::Skipped]);
}

#[test]
fn an_interruption_keeps_what_was_found_and_starts_no_later_layer() {
    let cancellation = miesc_engine::Cancellation::default();
    let ctrl_c = cancellation.clone();
    let interrupted = Scripted::new("interrupted", move |cx| {
        ctrl_c.cancel();
        find_then_wait(cx)
    });
    let later = Scripted::new("later", find).in_layer(Layer::Fuzzing);
    let report = run(SOURCE, &Plan { cancellation, ..plan([interrupted, later]) });

    assert_eq!(statuses(&report), [Status::TimedOut; 2]);
    assert_eq!(report.analyzers[1].reason.as_deref(), Some("interrupted"));
    assert_eq!(report.findings[0].detected_by, ["interrupted"]);
}

#[test]
fn a_missing_tool_leaves_the_run_complete_unless_it_was_named_or_nothing_ran() {
    let outcome = |only: &[&str], skip: &[&str]| {
        let availability = Availability::Missing { reason: "not installed".into(), remedy: "install it".into() };
        let missing = Scripted { availability, ..Scripted::new("missing", find) };
        let [only, skip] = [only, skip].map(|names| names.iter().map(|&name| name.into()).collect());
        let selected =
            registry([missing, Scripted::new("quiet", |_| Ok(()))]).select(&Selection { only, skip, layers: vec![] });
        let report = run(SOURCE, &Plan { analyzers: selected.unwrap(), ..Plan::default() });
        assert_eq!(report.analyzers[0].reason.as_deref(), Some("not installed; install it"));
        (report.complete, report.outcome(Some(Severity::High)))
    };
    assert_eq!(outcome(&[], &[]), (true, Outcome::Passed));
    assert_eq!(outcome(&["missing", "quiet"], &[]), (false, Outcome::Incomplete));
    assert_eq!(outcome(&[], &["quiet"]), (false, Outcome::NothingAnalysed));
}

#[test]
fn a_file_that_is_not_seen_whole_makes_an_analyzer_partial() {
    let syntax_error = run("contract C { uint x = ; }", &plan([Scripted::new("ours", |_| Ok(()))]));
    assert_eq!(statuses(&syntax_error), [Status::Partial]);

    let refusing = Scripted::new("tool", |cx| {
        cx.file_not_examined(CALL.file, "it does not compile");
        Ok(())
    });
    let report = run(SOURCE, &plan([refusing]));
    assert_eq!(statuses(&report), [Status::Partial]);
    assert_eq!(report.coverage.problems[0].reason, "it does not compile");
    assert!(report.coverage.files_examined.is_empty());
}

#[test]
fn gaps_are_listed_and_leave_the_run_complete() {
    let unsure = Scripted::new("unsure", |cx| {
        cx.functions_examined(1);
        cx.gap(GapKind::UnknownName, CALL, "`x` is not declared");
        Ok(())
    });
    let Report { complete, coverage, .. } = run(SOURCE, &plan([unsure]));
    assert!(complete);
    assert_eq!((coverage.functions_examined, coverage.gaps[0].function.as_deref()), (1, Some("f")));
}
