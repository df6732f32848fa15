use std::fs;
use std::path::Path;

use miesc_engine::Cache;
use miesc_findings::{GapKind, Metadata, Severity};

use crate::*;

fn cacheable(script: fn(&Context) -> Result<(), Error>) -> Scripted {
    Scripted { cache_key: Some("settings".into()), ..Scripted::new("tool", script) }
}

fn cached_plan(folder: &Path, analyzer: Scripted) -> Plan {
    Plan { cache: Some(Cache::new(folder)), ..plan([analyzer]) }
}

fn is_cached(source: &str, plan: &Plan) -> bool {
    run(source, plan).analyzers[0].cached
}

#[test]
fn a_cached_result_gives_the_same_report() {
    let folder = tempfile::tempdir().unwrap();
    let thorough = cacheable(|cx| {
        let observation = Observation::new("reentrancy", "check", CALL, "found").with_related(CALL, "here");
        cx.report(Observation { tool_severity: Some("loud".into()), ..observation.with_severity(Severity::Low) });
        cx.gap(GapKind::UnknownName, CALL, "unknown");
        cx.functions_examined(1);
        cx.note("solc 0.8.19");
        Ok(())
    });
    let plan = cached_plan(folder.path(), thorough);
    let [first, second] = [false, true].map(|cached| {
        let Report { mut findings, coverage, mut analyzers, .. } = run(SOURCE, &plan);
        assert_eq!(analyzers[0].cached, cached);
        findings[0].metadata = Metadata::default();
        (findings, coverage, analyzers.remove(0).notes)
    });
    assert_eq!(first, second);
}

#[test]
fn any_change_to_what_a_result_depends_on_misses() {
    let folder = tempfile::tempdir().unwrap();
    let with = |analyzer| cached_plan(folder.path(), analyzer);
    let plan = || with(cacheable(find));
    run(SOURCE, &plan());

    assert!(is_cached(SOURCE, &plan()));
    assert!(!is_cached(&SOURCE.replace("C", "D"), &plan()));
    let changed = [
        Plan { seed: 1, ..plan() },
        Plan { budget: Some(std::time::Duration::from_hours(1)), ..plan() },
        Plan { cache: None, ..plan() },
        with(Scripted { cache_key: Some("other settings".into()), ..cacheable(find) }),
        with(Scripted { availability: Availability::Ready { version: "2".into() }, ..cacheable(find) }),
    ];
    for (index, plan) in changed.iter().enumerate() {
        assert!(!is_cached(SOURCE, plan), "change {index}");
    }
}

#[test]
fn only_ok_results_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let partial = |cx: &Context| {
        cx.file_not_examined(CALL.file, "no");
        Ok(())
    };
    for script in [|_: &Context| Err(Error::Failed("no".into())), |_: &Context| Err(Error::Stopped), partial] {
        let plan = cached_plan(folder.path(), cacheable(script));
        run(SOURCE, &plan);
        assert!(!is_cached(SOURCE, &plan));
    }
}

#[test]
fn a_damaged_entry_is_replaced_and_an_unwritable_cache_is_done_without() {
    let folder = tempfile::tempdir().unwrap();
    let plan = cached_plan(folder.path(), cacheable(find));
    run(SOURCE, &plan);
    let entry = fs::read_dir(folder.path().join("results-v1")).unwrap().next().unwrap().unwrap().path();
    fs::write(&entry, "{\"observations\": [").unwrap();
    assert_eq!([is_cached(SOURCE, &plan), is_cached(SOURCE, &plan)], [false, true]);

    let report = run(SOURCE, &cached_plan(&entry, cacheable(find)));
    assert_eq!((report.complete, report.findings.len()), (true, 1));
}
