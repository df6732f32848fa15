//! The real Ollama, with models so small that only the protocol is tested, and none of their judgement.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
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
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/test-ollama"));
    script.arg(store.join("ollama")).arg(port.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut ollama = script.spawn().unwrap();
    let ready = BufReader::new(ollama.stdout.take().unwrap()).lines().next().transpose().unwrap();

    let tree = Tree::of(&[("Points.sol", POINTS)]);
    let mut audit = tree.command(&["audit", "--only", "ai-properties,ai-logic,ai-rag,ai-audit", "--format", "json"]);
    audit.args(["--model", "chat", "--embedding-model", "embed", "--model-url", &format!("127.0.0.1:{port}")]);
    let run = Run::of(audit.args(["--no-cache", "--solc", "0.8.19", "--skip", "halmos"]).env("MIESC_HOME", store));
    ollama.wait().unwrap();

    assert_eq!(ready.as_deref(), Some("ready"), "scripts/test-ollama failed");
    let report = run.json();
    assert!(report["complete"] == true && report["coverage"]["functions_examined"] == 1, "{run:?}");
    assert!(!analyzer(&report, "ai-logic")["notes"].to_string().contains("was not asked"));
    assert_noted(&report, "ai-rag", "by keywords and `embed`");
    assert_noted(&report, "ai-properties", "properties: ");
}
