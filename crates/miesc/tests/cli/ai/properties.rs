//! Generated properties, with the real solc and Halmos. They are installed into a store that outlives the test run.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::json;

use super::*;

const COVERED: &str = "return address(target).balance >= target.total();";

/// `more` is further members.
fn jar(more: &str) -> Tree {
    let source = format!(
        "pragma solidity ^0.8.19;
        contract Jar {{
            uint256 public total;
            function deposit() external payable {{ total += msg.value; }}
            {more}
        }}"
    );
    Tree::of(&[("Jar.sol", &source)])
}

/// A model that writes these bodies, one after another.
fn writing(bodies: &[&'static str]) -> Server {
    let bodies = Mutex::new(VecDeque::from(bodies.to_vec()));
    Server::with_model(
        move |_| json!({ "meaning": "It is covered", "body": bodies.lock().unwrap().pop_front().unwrap() }),
    )
}

fn run(tree: &Tree, server: &Server, args: &[&str]) -> Run {
    let settings = [("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")), ("MIESC_NO_CACHE", "true"), ("MIESC_SOLC", "0.8.19")];
    Run::of(command(tree, server, args).envs(settings))
}

const AUDIT: [&str; 5] = ["audit", "--only", "ai-properties", "--format", "json"];

#[test]
fn a_property_is_repaired_and_its_counterexample_is_only_a_suggestion() {
    let tree = jar("function bonus() external { total += 1; }");
    let (vacuous, false_at_deployment) = ("return target.total() == target.total();", "return target.total() > 0;");
    let server = writing(&[
        "return target.sum() >= 0;",
        "return true; } function escape() {",
        COVERED,
        vacuous,
        false_at_deployment,
    ]);
    let audit = run(&tree, &server, &AUDIT);
    let report = audit.json();
    assert_noted(&report, "ai-properties", "0 held, 1 failed; dropped: 0 that do not compile, 1 vacuous, 1 false at");
    assert!(server.questions()[1].data("errors").contains("Member \"sum\" not found"));

    assert_eq!(
        (audit.code, claims(&report, "ai-properties")),
        (0, vec!["Jar.sol:5 generated-property suggested".into()])
    );
    let evidence = &report["findings"][0]["evidence"];
    assert!(text(&evidence["trace"][0]["description"]).contains("Jar.bonus()"), "{evidence}");
    assert!(text(&evidence["outcome"]).starts_with("This proves only that the generated property fails"));
}

#[test]
fn a_harness_saves_what_held_and_halmos_finds_what_the_fuzzer_misses() {
    let tree = jar("function bonus(uint256 key) external { unchecked { if (key * 3 == 1 << 200) total += 1; } }");
    let (never_compiles, harmless) = ("return abi.encode(1).length > 0;", "return target.total() < 2 ** 100;");
    let server = writing(&[COVERED, harmless, never_compiles, never_compiles, never_compiles]);
    run(&tree, &server, &["tools", "install", "halmos"]).assert_told(0, &[]);
    run(&tree, &server, &["harness", "test"])
        .assert_told(0, &["1 held, 1 failed; dropped: 1 that do not", "not saved"]);
    let harness = fs::read_to_string(tree.path("test/JarHarness.t.sol")).unwrap();
    assert!(harness.contains(harmless) && !harness.contains(COVERED), "{harness}");
    assert_eq!(harness.matches("assert(harness.echidna_").count(), 2);
}

#[test]
fn a_property_of_solvency_is_tried_in_the_projects_own_world() {
    const SOLVENT: &str =
        "return BondPoolToken(target.token()).balanceOf(address(target)) + target.parked() >= target.totalBonded();";
    let server = Server::with_model(|question| {
        let body = if question.data("contract") == "BondPool" { SOLVENT } else { "return true;" };
        json!({ "meaning": "It holds what it owes", "body": body })
    });
    let tree = crate::prove::protocol("tundra");
    let report =
        Run::of(crate::prove::with_compiler(command(&tree, &server, &AUDIT)).args(["--no-cache", "--skip", "halmos"]))
            .json();
    let finding = &report["findings"][0];
    assert!(finding["location"]["function"] == "leaveEarly", "{report}");
    assert!(text(&finding["evidence"]["assumptions"][0]).contains(".setUp` does it"), "{finding}");
}
