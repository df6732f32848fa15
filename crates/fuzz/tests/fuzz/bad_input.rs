use std::time::Duration;

use expect_test::expect;

use crate::*;

fn with_bank(name: &str, code: &str) -> Sources {
    vec![("Bank.sol".into(), BANK.into()), (name.into(), format!("pragma solidity ^0.8.19;\n{code}"))]
}

#[test]
fn hostile_contracts_cost_only_themselves() {
    let contracts = format!(
        r#"contract Spins {{ uint n; function spin() external {{ while (true) n ^= 1; }} }}
        contract Hoards {{ function grow() external pure {{ for (;;) new uint[](1 << 14); }} }}
        contract Breeds {{ function breed() external {{ for (;;) new Spins(); }} }}
        contract Refuses {{ constructor(uint n) {{ require(n > n, "never \x1b[31m"); }} }}
        contract Stalls {{ constructor() {{ for (;;) {{}} }} }}
        contract Wide {{ constructor(uint[2**20] memory) {{}} }}
        contract Stillborn {{ function poke() external {{}} function echidna_no() external pure returns (bool) {{}} }}
        contract Locked {{ function initialize() external {{ revert("no"); }} }}
        contract Huge {{ function text() external pure returns (string memory) {{ return "{}"; }} }}"#,
        "x".repeat(miesc_evm::MAX_CODE_BYTES)
    );
    let report = audit(with_bank("Hostile.sol", &contracts), runs(8192));
    assert_eq!(proofs(&report), ["Bank.sol:18 Critical reentrant-theft"]);
    let left_out = [GapKind::ContractNotDeployed, GapKind::FunctionNotExamined].map(|kind| gaps(&report, kind));
    expect![[r#"
        Refuses: its constructor reverts with "never \u{1b}[31m", with the best guess at its arguments
        Stalls: its constructor runs out of gas
        Wide: its constructor's arguments are too large to make
        Locked: it was searched without being initialised, since `initialize` reverts with "no"
        Huge: its code is 262473 bytes, and the limit is 262144
        Stillborn: the property is false as soon as the contract is deployed, so no search was made for it"#]]
    .assert_eq(&left_out.concat().join("\n"));
}

#[test]
fn a_file_that_does_not_compile_leaves_the_others_and_its_static_findings() {
    let broken = "contract Broken { function close() external { selfdestruct(payable(msg.sender)); uint n = true; } }";
    let report = audit(with_bank("Broken.sol", broken), runs(8192));
    assert_eq!((status(&report), proven(&report).count()), (Status::Partial, 1));
    assert!(report.coverage.problems.iter().any(|problem| problem.reason.contains("TypeError")));
    assert!(report.findings.iter().any(|finding| finding.weakness == "unprotected-selfdestruct"));

    let alone = audit(with_bank("Broken.sol", broken).split_off(1), runs(1));
    assert_eq!(status(&alone), Status::Failed);
    assert!(alone.analyzers[1].reason.as_ref().unwrap().contains("TypeError"));
}

#[test]
fn a_library_alone_is_skipped() {
    let report = audit(with_bank("Sums.sol", "library Sums {}").split_off(1), runs(1));
    assert_eq!((status(&report), report.complete), (Status::Skipped, true));
}

#[test]
fn a_budget_that_cuts_the_asked_calls_short_is_a_time_out() {
    let plan = Plan { budget: Some(Duration::from_secs(3)), ..Plan::default() };
    let report = audit_as(Project::from_sources([("Bank.sol", BANK)]), runs(u64::MAX), &["fuzz"], plan);
    assert_eq!((status(&report), report.complete), (Status::TimedOut, false));
}
