//! The analyzers that ask a model: against scripted servers, and once against the real Ollama.

mod audits;
mod bad_input;
mod claims;
#[cfg(unix)]
mod properties;
#[cfg(unix)]
mod real;
mod server;
mod sovereignty;
mod trust;

use miesc_ai::check::Pair;

use self::server::{Question, Reply, Server, about, said};
use crate::*;

/// For each bug of `ai-logic`, the parts of its pair that play the two roles.
const ROLES: [(&str, [(&str, &str); 2]); 10] = [
    ("first-deposit", [("supply", "supply"), ("deposit", "amount")]),
    ("manipulable-price", [("source", "pool"), ("price", "price")]),
    ("forced-purchase", [("purchase", "router.swapExactTokensForTokens"), ("funds", "budget")]),
    ("no-slippage-limit", [("trade", "swapExactETHForTokens"), ("limit", "least")]),
    ("borrowed-votes", [("weight", "weight"), ("tally", "ayes += weight;")]),
    ("unauthorised-transfer", [("source", "from"), ("transfer", "points[from] -= amount;")]),
    (
        "approval-not-cleared",
        [("check", "require(allowed[from][msg.sender] >= amount)"), ("transfer", "held[from]-=amount")],
    ),
    ("claimable-deposit", [("recipient", "to"), ("amount", "added")]),
    ("checkpoint-order", [("change", "staked[msg.sender] += msg.value"), ("checkpoint", "settle(msg.sender);")]),
    ("interest-order", [("change", "debt -= msg.value;"), ("accrual", "accrue()")]),
];

/// A file for each pair, with the twin that `members` picks.
fn twins(members: impl Fn(&Pair) -> String) -> Tree {
    let tree = Tree::of(&[("interfaces.sol", include_str!("../../../../ai/tests/interfaces.sol"))]);
    for pair in Pair::all() {
        let (name, members) = (pair.name.replace('-', "_"), members(pair));
        let source =
            format!("pragma solidity ^0.8.19;\nimport './interfaces.sol';\ncontract {name}_ {{\n{members}}}\n");
        tree.write(&format!("{}.sol", pair.name), source);
    }
    tree
}

/// It agrees with everything, and quotes only what is there, so that none of its claims is dropped as invented.
fn yes(question: &Question) -> Value {
    let (contract, code) = (question.data("contract").trim_end_matches('_').replace('_', "-"), question.data("code"));
    let roles = ROLES.iter().filter(|(bug, _)| *bug == contract).flat_map(|(_, roles)| roles);
    let mut statements = code.lines().map(str::trim).filter(|line| line.ends_with(';') && line.len() <= 160);
    let statement =
        statements.clone().find(|line| line.contains(".call")).or(statements.next_back()).unwrap_or_default();
    question.answer(true, &|field| match (field, roles.clone().find(|(role, _)| *role == field)) {
        ("source", _) if contract == "manipulable-price" => {
            code.lines().find(|line| line.contains("uint price")).unwrap().to_owned()
        }
        (_, Some((_, quote))) => (*quote).to_owned(),
        ("citation", _) => question.data("passage").split(' ').take(5).collect::<Vec<_>>().join(" "),
        ("weakness", _) => "reentrancy".to_owned(),
        ("severity", _) => "High".to_owned(),
        ("body", _) => "return address(target).balance == 0;".to_owned(),
        ("reason" | "meaning" | "explanation", _) => "So it seems".to_owned(),
        _ => statement.to_owned(),
    })
}

fn no(question: &Question) -> Value {
    question.answer(false, &|_| "No".to_owned())
}

fn command(tree: &Tree, server: &Server, args: &[&str]) -> Command {
    let mut command = tree.command(args);
    command.env("MIESC_MODEL_URL", server.url()).env("MIESC_MODEL", "near").env("MIESC_EMBEDDING_MODEL", "embed");
    command
}

fn audit(tree: &Tree, server: &Server, only: &str, args: &[&str]) -> Run {
    Run::of(&mut command(tree, server, &[&["audit", "--format", "json", "--only", only], args].concat()))
}

#[track_caller]
fn analyzer<'a>(report: &'a Value, name: &str) -> &'a Value {
    items(&report["analyzers"]).find(|run| run["name"] == name).unwrap()
}

#[track_caller]
fn assert_noted(report: &Value, name: &str, words: &str) {
    let run = analyzer(report, name);
    assert!(items(&run["notes"]).any(|note| text(note).contains(words)), "{words}: {run}");
}

#[track_caller]
fn assert_status(run: &Run, name: &str, status: &str, words: &str) {
    let report = run.json();
    let analyzer = analyzer(&report, name);
    let reason = analyzer["reason"].as_str().unwrap_or_default();
    assert!(analyzer["status"] == status && reason.contains(words), "{status}, {words}: {analyzer}");
}

/// `FILE:LINE CHECK EVIDENCE` for each claim of an analyzer.
fn claims(report: &Value, analyzer: &str) -> Vec<String> {
    let all = items(&report["findings"]).flat_map(|finding| items(&finding["reports"]).map(move |it| (finding, it)));
    let line = |(finding, it): (&Value, &Value)| {
        format!("{}:{} {} {}", text(&it["file"]), it["line"], text(&it["check"]), text(&finding["evidence"]["level"]))
    };
    let mut claims: Vec<_> = all.filter(|(_, it)| it["analyzer"] == analyzer).map(line).collect();
    claims.sort();
    claims
}
