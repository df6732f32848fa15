//! In `harmful/`, `//~ SEVERITY CHECK` marks the line of each proof. A fixture's fixed twin has the lines marked `//+`
//! and lacks those marked `//-`.

use std::sync::LazyLock;

use expect_test::expect;

use crate::forge::Foundry;
use crate::*;

const CALLS: u64 = 32_768;

/// One audit of all the fixtures, and the tests that it wrote.
static AUDIT: LazyLock<(Report, Sources)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let report = audit(
        fixtures("harmful"),
        Options { outputs: Outputs { emit_tests: Some(folder.path().into()), coverage: None }, ..runs(CALLS) },
    );
    (report, fixtures(folder.path().to_str().unwrap()))
});

fn twins() -> Sources {
    fixed(fixtures("harmful"))
}

fn finding_in(contract: &str) -> &'static Finding {
    proven(&AUDIT.0).find(|finding| finding.location.contract.as_deref() == Some(contract)).unwrap()
}

#[test]
fn each_harm_is_proven_once_on_its_line() {
    assert_eq!(proofs(&AUDIT.0), marked(fixtures("harmful")));
}

#[test]
fn no_twin_is_proven() {
    assert_eq!(proofs(&audit(twins(), runs(CALLS / 3))), [""; 0]);
}

#[test]
fn a_proof_raises_the_static_finding_and_keeps_its_words_and_id() {
    let unproven =
        audit_as(Project::from_sources(fixtures("harmful")), Options::default(), &["static"], Plan::default());
    for contract in ["Savings", "Registry", "Booth", "Plugins", "Tips", "Credits", "Forwarder"] {
        let finding = finding_in(contract);
        assert_eq!(finding.detected_by, ["static", "fuzz"], "{contract}");
        assert!(
            unproven.findings.iter().any(|it| (&it.id, &it.message) == (&finding.id, &finding.message)),
            "{contract}"
        );
    }
    let is_kept = |old: &Finding| AUDIT.0.findings.iter().any(|new| new.id == old.id && new.severity >= old.severity);
    assert!(unproven.findings.iter().all(is_kept));
}

#[test]
fn evidence_has_the_steps_the_balances_and_every_assumption() {
    let mut evidence = finding_in("Forwarder").evidence.clone();
    assert!(evidence.test.take().unwrap().source.contains("forward("));
    let evidence = serde_json::to_string_pretty(&evidence).unwrap();
    expect![[r#"
        {
          "level": "proven",
          "trace": [
            {
              "description": "the outsider calls Forwarder.forward(Alice, the outsider, 1e18)"
            }
          ],
          "outcome": "An outsider takes 1e18 units of Token1 through `Forwarder.forward`.",
          "balances": [
            {
              "account": "the outsider",
              "asset": "units of Token1",
              "before": "1000000e18",
              "after": "1000001e18"
            },
            {
              "account": "Alice",
              "asset": "units of Token1",
              "before": "1000000e18",
              "after": "999999e18"
            }
          ],
          "assumptions": [
            "each person, and each contract of the outsider's, starts with 1000 ether",
            "Token1 stands in for a plain ERC-20, of which each person has a million and has approved it all",
            "Feed2 stands in for a price feed that starts at 1",
            "Forwarder is behind a proxy",
            "the deployer has called Forwarder.initialize(Token1, Feed2)"
          ]
        }"#]]
    .assert_eq(&evidence);
}

#[test]
fn harm_that_speaks_for_itself_needs_no_static_finding() {
    let control = fixtures("harmful").into_iter().filter(|(name, _)| name == "Control.sol");
    let project = Project::from_sources(control.chain([("Bank.sol".into(), BANK.into())]));
    let expected = [
        "Bank.sol:18 Critical reentrant-theft",
        "Control.sol:10 Critical role-taken",
        "Control.sol:25 Critical destroyed",
        "Control.sol:34 Critical delegated",
    ];
    assert_eq!(proofs(&audit_as(project, runs(CALLS / 2), &["fuzz"], Plan::default())), expected);
}

#[test]
fn the_number_of_cores_does_not_change_the_result() {
    let with = |threads| {
        let project =
            Arc::new(Project::from_sources(fixtures("harmful").into_iter().filter(|(name, _)| name == "Ether.sol")));
        let fuzzer = Fuzzer::new(Arc::new(compilers()), runs(5000));
        let cx = miesc_engine::Context::new(project);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fuzzer.analyze(&cx)).unwrap();
        let output = cx.take_output();
        (output.observations, output.gaps)
    };
    let alone = with(1);
    assert!(!alone.0.is_empty());
    assert_eq!(alone, with(3));
}

#[test]
fn forge_fails_each_emitted_test_on_its_bug_and_passes_it_on_the_twin() {
    let (report, tests) = &*AUDIT;
    let project = Foundry::with(&Sources::new());
    project.write("test", tests);
    let failures = |sources: &Sources| {
        project.write("src", sources);
        let mut failures: Vec<_> = project.test(&[]).into_values().collect();
        failures.sort();
        failures
    };
    let mut harms: Vec<_> = proven(report).map(|finding| finding.evidence.outcome.clone()).collect();
    harms.sort();
    assert_eq!(failures(&fixtures("harmful")), harms);
    assert_eq!(failures(&twins()), vec![None; harms.len()]);
}
