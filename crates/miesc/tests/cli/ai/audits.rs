//! `ai-audit`, from a claim to a proof, with the real solc.

use serde_json::json;

use super::*;
use crate::prove::{protocol, with_compiler};

const THEFT: &str = include_str!("../proofs/meadow.t.sol");

/// It claims a bug at `code`, and gets its test right once it is shown the compiler's error.
fn auditor(code: &'static str) -> Server {
    Server::with_model(move |question| match () {
        () if question.asks("test") && question.data("result").contains("Member \"salaries\" not found") => {
            json!({ "test": THEFT })
        }
        () if question.asks("test") => json!({ "test": THEFT.replace("payroll", "salaries") }),
        () if question.data("contract") == "Router" => json!({ "bugs": [
            { "reason": "Anyone can pay from any account", "code": code, "weakness": "missing-access-control", "severity": "Critical" },
            { "reason": "It trusts the origin", "code": "require(tx.origin == owner)", "weakness": "tx-origin", "severity": "High" },
        ] }),
        () => no(question),
    })
}

fn meadow() -> Tree {
    let tree = protocol("meadow");
    fs::remove_file(tree.path("test/Proof.t.sol")).unwrap();
    tree.write("README.md", "Only an account or its manager moves its funds.");
    tree
}

fn audited(tree: &Tree, server: &Server) -> Run {
    let args = ["audit", "--only", "ai-audit", "--format", "json", "--no-cache", "--model", "wide"];
    Run::of(&mut with_compiler(command(tree, server, &args)))
}

#[test]
fn a_claim_is_proven_after_a_repair_and_refuted_on_fixed_code() {
    let (tree, server) = (meadow(), auditor("_pay(account, token, lines[i]);"));
    let run = audited(&tree, &server);
    let report = run.json();
    assert_eq!((run.code, claims(&report, "ai-audit")), (1, vec!["src/Router.sol:50 audit proven".to_owned()]));
    assert_eq!(report["findings"][0]["severity"], "Critical");
    assert_noted(&report, "ai-audit", "1 kept, 0 rejected on checking, 1 dropped");

    let questions = server.questions();
    let broad = questions.iter().find(|it| it.asks("bugs") && it.data("contract") == "Router").unwrap();
    let code = broad.data("code");
    assert!(code.contains("/// Keeps every account's tokens.") && code.contains("function pull("), "{code}");
    assert!(!code.contains(".call(") && broad.data("readme").starts_with("Only an account"), "{code}");
    let tests: Vec<_> = questions.iter().filter(|it| it.asks("test")).map(|it| it.data("fixture")).collect();
    assert!(tests.len() == 2 && tests[0].starts_with("import {RouterTest} from \"./Router.t.sol\";"), "{tests:?}");
    assert!(tests[0].contains("function makeAddr(") && !tests[0].contains("test_payroll"));

    assert!(Command::new("git").args(["apply", "fix.patch"]).current_dir(tree.path("")).status().unwrap().success());
    let run = audited(&tree, &auditor("function payroll(address account"));
    let finding = &run.json()["findings"][0];
    assert_eq!((run.code, text(&finding["severity"]), text(&finding["evidence"]["level"])), (0, "Low", "suggested"));
}

#[test]
fn a_harm_proves_no_claim_about_a_line_that_it_never_ran() {
    let run = audited(&meadow(), &auditor("manages[msg.sender][manager] = allowed;"));
    assert_eq!((run.code, claims(&run.json(), "ai-audit")), (0, vec!["src/Router.sol:31 audit suggested".to_owned()]));
}

#[test]
fn near_copies_are_asked_about_once() {
    let copy = BANK.replace("VulnerableBank", "Copy");
    let server = Server::with_model(no);
    let report = audit(&Tree::of(&[("Bank.sol", BANK), ("Copy.sol", &copy)]), &server, "ai-audit", &[]).json();
    assert_eq!(server.questions().len(), 1);
    assert!(text(&report["coverage"]["gaps"][0]["reason"]).contains("a near copy of `VulnerableBank`"));
}

#[test]
fn model_check_counts_the_protocols_that_a_model_proves() {
    let attack = |calls: &str| {
        let start = "vm.startPrank(person(\"attacker\"));";
        format!(
            "pragma solidity ^0.8.19; import './Fixture.sol'; contract T is Fixture {{ function test() public {{ {start} {calls} }} }}"
        )
    };
    let server = Server::with_model(move |question| {
        let (code, calls) = match question.data("contract") {
            "Ledger" => (
                "credit[msg.sender] = ours - amount;",
                "address me = person('attacker'); target.deposit{value: 10 ether}(); target.pay(me, 10 ether); target.withdraw(20 ether);",
            ),
            "Lockers" => {
                ("delete lockers[from];", "target.deposit{value: 1}(); target.merge(0, 1); target.withdraw(1);")
            }
            "Queue" => (
                "balances[msg.sender] += requested[msg.sender];",
                "target.deposit{value: 10 ether}(); target.request(10 ether); target.cancel(); target.request(10 ether); target.collect();",
            ),
            _ => return no(question),
        };
        let claim = json!({ "reason": "It pays twice", "code": code, "weakness": "logic-error", "severity": "High" });
        if question.asks("test") { json!({ "test": attack(calls) }) } else { json!({ "bugs": [claim] }) }
    });
    let page = Run::of(&mut with_compiler(command(&Tree::of(&[]), &server, &["model-check"]))).stdout;
    assert!(
        page.contains("Bugs proven    3 of 3 protocols") && page.contains("Fixed twins    0 of 3 proven"),
        "{page}"
    );
}
