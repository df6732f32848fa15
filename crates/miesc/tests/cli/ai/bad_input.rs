//! Whatever goes wrong with a model, the run is incomplete, says why, and has no finding from it.

use std::sync::Mutex;

use serde_json::json;

use super::server::Request;
use super::*;

#[track_caller]
fn assert_incomplete(run: &Run, status: &str, words: &str) {
    assert_status(run, "ai-audit", status, words);
    assert!(run.code == 3 && claims(&run.json(), "ai-audit").is_empty(), "{run:?}");
}

fn audit_bank(server: &Server, args: &[&str]) -> Run {
    audit(&Tree::of(&[("Bank.sol", FIXED_BANK)]), server, "static,ai-audit", args)
}

fn chatting(script: impl Fn(Question) -> Reply + Send + Sync + 'static) -> Server {
    Server::start(move |request| request.question().map_or_else(|| about(request), &script))
}

#[test]
fn without_a_model_the_analyzers_are_skipped_with_advice() {
    let (tree, dead, server) =
        (Tree::of(&[("Bank.sol", FIXED_BANK)]), Server::start(|_| Reply::HangUp), Server::with_model(no));
    let unasked = |server: &Server, args: &[&str]| {
        Run::of(tree.command(args).env_remove("MIESC_MODEL_URL").env("OLLAMA_HOST", format!("0.0.0.0:{}", server.port)))
    };
    let layer = ["audit", "--layers", "7", "--format", "json"];
    let run = unasked(&dead, &layer);
    assert_status(&run, "ai-logic", "skipped", "install and start Ollama");
    assert_eq!(run.code, 0);
    assert_eq!(unasked(&dead, &[&layer[..], &["--model", "near"]].concat()).code, 3, "the user counted on it");
    assert_eq!(unasked(&server, &["tools"]).stdout.matches("run `ollama pull qwen3-coder:30b`").count(), 4);
    unasked(&dead, &["model-check"]).assert_told(2, &["no model server answers"]);

    assert_incomplete(&audit_bank(&server, &["--model", "absent"]), "skipped", "run `ollama pull absent`");
    assert_incomplete(&audit_bank(&server, &["--model", "embed"]), "skipped", "not a chat model");
    let old = Server::start(|_: &Request| Reply::Json(200, json!({ "version": "0.11.0" })));
    assert_incomplete(&audit_bank(&old, &[]), "skipped", "update it to 0.12.6");
}

#[test]
fn a_server_that_dies_breaks_or_stalls() {
    assert_incomplete(&audit_bank(&chatting(|_| Reply::HangUp), &[]), "failed", "no model server answers");
    let broken = chatting(|_| Reply::Json(500, json!({ "error": "out of memory" })));
    assert_incomplete(&audit_bank(&broken, &[]), "failed", "500 out of memory");
    assert_eq!(broken.questions().len(), 1);

    let stalled = chatting(|_| {
        loop {
            std::thread::park();
        }
    });
    let run = audit(&Tree::of(&[("Bank.sol", FIXED_BANK)]), &stalled, "ai-audit", &["--budget", "2s"]);
    assert_status(&run, "ai-audit", "timed_out", "--budget");
    assert!(run.code != 0 && run.json()["complete"] == false);
}

#[test]
fn a_cut_or_invalid_answer_is_tried_three_times_and_never_read() {
    let cut = chatting(|question| said(&yes(&question).to_string(), "length"));
    assert_incomplete(&audit_bank(&cut, &[]), "failed", "cut short, 3 times");
    assert_eq!(cut.questions().len(), 3);
    for content in ["Critical reentrancy on line 18!", "{}", "{\"bugs\": true}"] {
        assert_incomplete(&audit_bank(&chatting(move |_| said(content, "stop")), &[]), "failed", "no valid answer");
    }

    let flawed = |is_flawed: fn(&Question) -> bool| {
        Server::with_model(move |question| if is_flawed(question) { json!({ "bugs": 1 }) } else { no(question) })
    };
    let tree =
        Tree::of(&[("Bank.sol", FIXED_BANK), ("Till.sol", "contract Till { uint a; function f() public { a++; } }")]);
    let run = audit(&tree, &flawed(|question| question.data("contract") == "Till"), "ai-audit", &[]);
    assert_incomplete(&run, "partial", "`Till` was not examined, since the model gave no valid answer");
    assert_eq!(audit_bank(&flawed(|question| !question.prompt.contains("Correct that")), &[]).code, 0);

    let replies = Mutex::new(vec![Reply::Json(503, Value::Null)]);
    let busy_once =
        chatting(move |it| replies.lock().unwrap().pop().unwrap_or_else(|| said(&no(&it).to_string(), "stop")));
    assert_eq!(audit_bank(&busy_once, &[]).code, 0);
}

#[test]
fn nothing_is_cut_silently() {
    let long = "total += 1;\n".repeat(1_000);
    let source = format!(
        "contract Long {{ uint256 total;
            function whole() external {{ {long} }}
            function short() external {{ total = 0; helper(); }}
            function helper() internal {{ {long} }}
        }}"
    );
    let (tree, server) = (Tree::of(&[("Long.sol", &source)]), Server::with_model(no));
    let gaps = |run: &Run| -> Vec<_> {
        let report = run.json();
        items(&report["coverage"]["gaps"])
            .map(|it| format!("{}: {}", text(&it["function"]), text(&it["reason"])))
            .collect()
    };
    let run = audit(&tree, &server, "ai-audit", &[]);
    assert_incomplete(
        &run,
        "partial",
        "`whole` and 1 more were not examined, since it does not fit the model's context",
    );
    assert_eq!(gaps(&run)[1], "short: the model's context had no room for whole, helper");
    assert!(server.questions().iter().all(|question| !question.prompt.contains("total += 1")));

    let refusing = chatting(|_| Reply::Json(400, json!({ "error": "the input length exceeds the context length" })));
    assert_incomplete(&audit_bank(&refusing, &[]), "partial", "--model-context");
    let limited = audit(&Tree::of(&[("Bank.sol", FIXED_BANK)]), &server, "ai-rag", &["--model-functions", "1"]);
    assert_eq!(gaps(&limited), ["deposit: it is not among the 1 riskiest; raise --model-functions"]);
}

#[test]
fn documents_that_cannot_be_used_are_wrong_usage() {
    let (tree, server) = (Tree::of(&[("Bank.sol", BANK), ("scans/a.pdf", "%PDF")]), Server::with_model(no));
    tree.write("large/a.txt", vec![b'a'; (4 << 20) + 1]);
    for (folder, words) in
        [("absent", "--knowledge absent"), ("scans", "no text in a file"), ("large", "limit of 4 MB")]
    {
        audit(&tree, &server, "ai-rag", &["--knowledge", folder]).assert_told(2, &[words]);
    }
}
