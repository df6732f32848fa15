//! The real Ollama, with models so small that only the protocol is tested, and none of their judgement.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

const POINTS: &str = "pragma solidity ^0.8.19;
contract Points {
    mapping(address => uint256) public held;
    function take(address from) external { held[from] -= 1; }
}";

#[test]
fn all_four_analyzers_run_to_the_end_on_ollama() {
    let store = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/test-ollama"));
    script.arg(store.join("ollama")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut ollama = script.spawn().unwrap();
    let told = BufReader::new(ollama.stdout.take().unwrap()).lines().next().transpose().unwrap();
    let address = told.unwrap_or_else(|| panic!("scripts/test-ollama ended with {:?}", ollama.wait()));

    let tree = Tree::of(&[("Points.sol", POINTS)]);
    let mut audit = tree.command(&["audit", "--only", "ai-properties,ai-logic,ai-rag,ai-audit", "--format", "json"]);
    audit.args(["--model", "chat", "--embedding-model", "embed", "--model-url", &address]);
    let run = Run::of(audit.args(["--no-cache", "--solc", "0.8.19", "--skip", "halmos"]).env("MIESC_HOME", store));
    ollama.wait().unwrap();

    let report = run.json();
    assert!(report["complete"] == true && report["coverage"]["functions_examined"] == 1, "{run:?}");
    assert!(!analyzer(&report, "ai-logic")["notes"].to_string().contains("was not asked"));
    assert_noted(&report, "ai-rag", "by keywords and `embed`");
    assert_noted(&report, "ai-properties", "properties: ");
}
