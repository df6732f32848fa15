//! Worlds from a project's own fixtures, scripts and suites.

use std::sync::LazyLock;

use expect_test::expect;
use miesc_evm::TestEnd;
use miesc_findings::execution::Execution;
use miesc_harness::Setup;

use crate::forge::Foundry;
use crate::*;

const CALLS: u64 = 16_384;

struct Audited {
    project: Foundry,
    report: Report,
}

/// One audit of `projects/market`, which leaves its tests and its LCOV file in the project.
static MARKET: LazyLock<Audited> = LazyLock::new(|| {
    let project = Foundry::with(&fixtures("projects/market"));
    let [tests, lcov] = ["test/proofs", "lcov.info"].map(|path| project.root().join(path));
    fs::create_dir(&tests).unwrap();
    let outputs = Outputs { emit_tests: Some(tests), coverage: Some(lcov) };
    Audited { report: project.audit(Options { outputs, ..runs(CALLS) }), project }
});

fn execution(report: &Report) -> &Execution {
    report.coverage.execution.as_ref().unwrap()
}

fn setups(report: &Report) -> String {
    let mut lines = Vec::new();
    for setup in &execution(report).setups {
        let outcome = setup.problem.clone().unwrap_or_else(|| format!("deploys {}", setup.deploys.join(", ")));
        lines.push(format!("{:?} {}: {outcome}; {} passed\n", setup.kind, setup.contract, setup.tests_passed));
        for test in setup.failed_tests.iter().filter(|_| setup.problem.is_none()) {
            lines.push(format!("{} failed {:?}: {}\n", test.contract, test.function, test.reason));
        }
    }
    lines.sort();
    lines.concat()
}

fn with_search(edit: impl FnOnce(&mut SearchOptions)) -> Options {
    let mut options = runs(CALLS);
    edit(&mut options.search);
    options
}

#[test]
fn each_contract_gets_a_world_from_a_fixture_a_suite_or_a_script() {
    expect![[r#"
        Fixture CounterSuite: deploys Counter; 0 passed
        Fixture TreasuryTest: deploys Vault; 1 passed
        Fixture VaultTest: deploys Vault; 1 passed
        Script Deploy: deploys Fuse; 0 passed
        Suite CounterSuite: deploys Counter; 0 passed
        TreasuryTest failed Some("test_isStale()"): it reverts with `Closed`
    "#]]
    .assert_eq(&setups(&MARKET.report));
}

#[test]
fn tests_open_the_way_mocks_are_no_help_and_a_suite_keeps_to_its_targets() {
    expect![[r#"
        src/Counter.sol:8 High property-failed
        src/Trésor.sol:31 Critical reentrant-theft"#]]
    .assert_eq(&proofs(&MARKET.report).join("\n"));
    let outcomes: Vec<_> = proven(&MARKET.report).filter_map(|it| it.evidence.outcome.as_deref()).collect();
    assert!(outcomes.iter().any(|it| it.contains("invariant_belowThree")), "{outcomes:?}");
}

#[test]
fn what_was_not_reached_is_named_with_the_check_that_stopped_it() {
    let mut text = String::new();
    for contract in &execution(&MARKET.report).contracts {
        text += &format!("{} {}: {} of {}\n", contract.file, contract.contract, contract.lines_reached, contract.lines);
        for blocked in &contract.blocked {
            let check = blocked.check.as_ref().map(|check| (check.line, &check.code));
            text += &format!("  {} {} at {check:?}\n", blocked.function, blocked.reason);
        }
    }
    expect![[r#"
        src/Counter.sol Counter: 7 of 7
        src/Counter.sol Fuse: 2 of 2
        src/Trésor.sol Vault: 17 of 18
          unseal reverts with `Sealed` at Some((37, "if (uint256(keccak256(abi.encode(secret))) > 9) revert Sealed();"))
        src/other/Vault.sol Vault: 12 of 12
    "#]]
    .assert_eq(&text);

    let lcov = fs::read_to_string(MARKET.project.root().join("lcov.info")).unwrap();
    let record = lcov.split("end_of_record").find(|it| it.contains("SF:src/Trésor.sol\n")).unwrap();
    assert!(record.contains("DA:37,1\nDA:38,0\n"), "{record}");
    let source = MARKET.report.sources.iter().find(|it| it.path == "src/Trésor.sol").unwrap();
    assert!(source.excerpts.iter().flat_map(|it| &it.lines).any(|line| line.contains("isOpen = false;")));
}

#[test]
fn an_emitted_test_inherits_the_fixture_and_fails_under_forge_until_the_fix() {
    let Audited { project, .. } = &*MARKET;
    let path = "test/proofs/Vault_withdraw_reentrancy.t.sol";
    let test = fs::read_to_string(project.root().join(path)).unwrap();
    assert!(test.contains("import {TreasuryTest as "), "{test}");
    let attack = test.split_once("function attack() external {\n").unwrap().1;
    assert!(attack.lines().count() <= 30 && !attack.contains("0x") && !attack.contains("hex\""), "{attack}");

    let flags = ["--match-path", path, "--match-test", "test_isFixed"];
    let failures: Vec<_> = project.test(&flags).into_values().collect();
    assert!(matches!(&failures[..], [Some(reason)] if reason.starts_with("An outsider takes")), "{failures:?}");
    project.write("", &fixed(fixtures("projects/market")));
    assert_eq!(project.test(&flags).into_values().collect::<Vec<_>>(), [None]);
}

#[test]
fn setup_names_one_fixture_or_none_and_attacker_an_account() {
    let project = Foundry::with(&fixtures("projects/market"));
    let guessed = project.audit(with_search(|it| it.setup = Setup::None));
    assert_eq!((setups(&guessed), proofs(&guessed)), (String::new(), Vec::new()));

    let named = |label: &str| {
        with_search(|it| {
            it.setup = Setup::Named { file: project.root().join("test/Trésor.t.sol"), contract: None };
            it.attacker = Some(label.to_owned());
        })
    };
    let report = project.audit(named("mallory"));
    assert_eq!(execution(&report).setups.len(), 1);
    let assumptions = &proven(&report).next().unwrap().evidence.assumptions;
    assert!(assumptions.iter().any(|it| it.contains("the fixture's account \"mallory\"")), "{assumptions:?}");

    let misspelt = project.audit(named("malory"));
    assert_eq!((status(&misspelt), misspelt.complete), (Status::Partial, false));
}

#[test]
fn a_hostile_fixture_costs_only_itself_and_says_so() {
    let project = Foundry::with(&fixtures("projects/hostile"));
    project.write("", &vec![(".env".into(), "KEY=1".into()), ("../outside.txt".into(), "private".into())]);
    std::os::unix::fs::symlink(project.root().join("../outside.txt"), project.root().join("link.txt")).unwrap();
    let report = project.audit(runs(256));
    expect![[r#"
        Fixture ClimbsTest: `setUp` calls `vm.readFile`, which is refused a path outside the project; 0 passed
        Fixture FollowsTest: `setUp` calls `vm.readFile`, which is refused a path outside the project; 0 passed
        Fixture ForksTest: `setUp` calls `vm.createSelectFork`, which is refused, since it needs a network; 0 passed
        Fixture InventsTest: deploys Invents; 1 passed
        Fixture LoopsTest: `setUp` runs out of gas; 0 passed
        Fixture PriesTest: `setUp` calls `vm.readFile`, which is refused a hidden file; 0 passed
        Fixture RevertsTest: `setUp` reverts with "not today"; 0 passed
        Fixture RunsTest: `setUp` calls `vm.ffi`, which is refused, since it runs a program; 0 passed
        InventsTest failed Some("test_unknown()"): it calls `vm.makeCoffee`, which MIESC does not have
    "#]]
    .assert_eq(&setups(&report));
    assert!(report.complete && execution(&report).contracts.iter().all(|it| it.lines_reached == it.lines));
    assert_eq!(execution(&report).contracts.len(), 8);
}

#[test]
fn cheatcodes_pass_and_fail_the_tests_that_they_do_under_forge() {
    let folder = Foundry::with(&fixtures("projects/cheatcodes"));
    let theirs: Vec<_> = folder.test(&[]).into_iter().map(|((_, test), failure)| (test, failure.is_none())).collect();
    assert!(theirs.iter().all(|(test, passed)| *passed != test.starts_with("test_wrong")), "{theirs:?}");

    let cx = miesc_engine::Context::new(Arc::new(folder.load()));
    let outcomes = miesc_harness::run_project_tests(&compilers(), cx.model(), &|| false);
    let mut ours: Vec<_> = outcomes.into_iter().map(|it| (it.signature, it.end == TestEnd::Passed)).collect();
    ours.sort();
    assert_eq!(ours, theirs);
}

#[test]
fn a_guessed_world_reaches_fallbacks_and_what_a_factory_makes() {
    let report = audit(fixtures("routes"), runs(CALLS));
    let mut contracts: Vec<_> = proven(&report).filter_map(|it| it.location.contract.as_deref()).collect();
    contracts.sort_unstable();
    assert_eq!(contracts, ["Factory", "Meter", "Router"]);
}

#[test]
fn a_property_that_is_never_evaluated_leaves_the_run_incomplete() {
    let source = "pragma solidity ^0.8.19; contract Shut { constructor() { require(block.number == 0); } \
                  function echidna_holds() external pure returns (bool) { return true; } }";
    let report = audit(vec![("Shut.sol".into(), source.into())], runs(1));
    assert_eq!((status(&report), report.complete), (Status::Partial, false));
}
