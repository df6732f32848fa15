//! Runs that do not come to their end are never `ok`.

use std::time::Duration;

use miesc_findings::GapKind;
use miesc_toolchain::write_executable;

use crate::*;

/// Its tests are in scope, and with no state to change it gets no harness.
const PROPERTIES: &str = "pragma solidity ^0.8.19;
contract Props {
    function echidna_broken() public pure returns (bool) { return true; }
    function echidna_open() public pure returns (bool) { return true; }
}";
const FALSIFIED: &str = "[10:00:00.00] [Worker 0] Test echidna_broken falsified!\n  Call sequence:\nProps.poke(9)\n";

/// Echidna is in no registry, so a script prints what its source would.
fn echidna_that(script: &str, share: Duration) -> Run {
    let home = tempfile::tempdir().unwrap();
    let (store, package) = (Store::under(home.path()).unwrap(), profile("echidna").package);
    let fill = |dir: &Path| {
        write_executable(&dir.join("bin/python"), b"#!/bin/sh\necho 3.11.0")?;
        write_executable(&dir.join("bin/echidna"), format!("#!/bin/sh\n{script}").as_bytes())
    };
    store.get_or_install(package.name, &package.version, &|| false, fill).unwrap();
    let project = Project::from_sources([("Props.sol", PROPERTIES)]);
    let toolbox = toolbox_with(store, Options::default());
    Run::in_context(toolbox, "echidna", project, |cx| cx.with_budget(share, Duration::from_hours(1)))
}

#[test]
fn a_crashed_worker_holds_no_property_and_keeps_its_failure() {
    let summary = "echidna_open: passing\nTotal calls: 7";
    let log = format!("{FALSIFIED}\n[10:00:01.00] [Worker 0] Crashed:\n\nPrelude.head: empty list\n\n{summary}");
    let run = echidna_that(&format!("echo '{log}'; exit 1"), Duration::from_hours(1));
    assert!(run.left_out()[0].contains("a worker died: Prelude.head"), "{:?}", run.left_out());
    assert!(run.output.observations[0].message.contains("with poke(9)"), "{:?}", run.output.observations);
    assert!(run.output.gaps.iter().all(|(kind, ..)| *kind != GapKind::BoundedSearch), "{:?}", run.output.gaps);
}

#[test]
fn a_failure_is_read_from_the_log_of_a_campaign_that_is_killed_while_shrinking() {
    let [only] = &miesc_adapters::echidna::failures(FALSIFIED)[..] else { panic!() };
    assert!(
        only.test == "echidna_broken"
            && matches!(&only.result, miesc_adapters::TestResult::Failed { calls, .. } if calls.len() == 1)
    );
    assert_eq!(echidna_that("sleep 3600", Duration::from_secs(2)).result, Err(Error::Stopped));
}

#[test]
fn an_invariant_suite_or_a_harness_whose_time_runs_out_has_timed_out() {
    install("foundry");
    let suite = "pragma solidity ^0.8.19; contract Suite { function invariant_holds() public {} }";
    for (source, contract) in [(suite, "`Suite`"), (FIXED_BANK, "BankTest`")] {
        let project = Project::from_sources([("A.sol", source)]);
        let run = Run::in_context(toolbox(), "foundry", project, |cx| {
            cx.with_budget(Duration::ZERO, Duration::from_hours(1))
        });
        assert_eq!(run.result, Err(Error::Stopped));
        assert!(
            run.output.gaps.iter().any(|(.., why)| why.ends_with(&format!("{contract} ran out"))),
            "{:?}",
            run.output.gaps
        );
    }
}
