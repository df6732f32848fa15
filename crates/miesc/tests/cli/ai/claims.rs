//! Each analyzer keeps a true claim, and rejects a false one.

use expect_test::expect;
use serde_json::json;

use super::*;

const TILL: &str = "pragma solidity ^0.8.19;
contract Till {
    uint256 taken;
    function pay() external payable {
        uint256 fee = msg.value / 10;
        taken += fee;
    }
}";

#[test]
fn the_ten_logic_bugs_are_confirmed_in_the_buggy_twins_alone() {
    let server = Server::with_model(yes);
    let buggy = audit(&twins(|pair| pair.buggy.clone()), &server, "ai-logic", &[]).json();
    expect![[r#"
        approval-not-cleared.sol:8 approval-not-cleared flagged
        borrowed-votes.sol:12 borrowed-votes flagged
        checkpoint-order.sol:9 checkpoint-order flagged
        claimable-deposit.sol:10 claimable-deposit flagged
        first-deposit.sol:9 first-deposit flagged
        forced-purchase.sol:10 forced-purchase flagged
        interest-order.sol:8 interest-order flagged
        manipulable-price.sol:11 manipulable-price flagged
        no-slippage-limit.sol:7 no-slippage-limit flagged
        unauthorised-transfer.sol:9 unauthorised-transfer flagged"#]]
    .assert_eq(&claims(&buggy, "ai-logic").join("\n"));

    let tree = twins(Pair::fixed);
    for (bug, [(first, _), (second, _)]) in ROLES {
        // Some fixes take away the step that makes a function a candidate. The rest reach the confirmation.
        let server = Server::with_model(yes);
        let report = audit(&tree, &server, "ai-logic", &[&format!("{bug}.sol")]).json();
        let was_asked = server.questions().iter().any(|question| question.asks(first) && question.asks(second));
        assert!(claims(&report, "ai-logic").is_empty() && report["complete"] == true, "{bug}");
        assert_eq!(was_asked, !["manipulable-price", "forced-purchase", "borrowed-votes"].contains(&bug), "{bug}");
    }
}

#[test]
fn every_confirmation_rejects_parts_that_play_another_role() {
    let tree = twins(|pair| pair.buggy.clone());
    for (bug, [(first, _), (second, _)]) in ROLES {
        let server = Server::with_model(move |question| {
            let mut answer = yes(question);
            if question.asks(first) && question.asks(second) {
                // It is in the code, so it is not dropped as invented.
                (answer[first], answer[second]) = (json!("function"), json!("function"));
            }
            answer
        });
        let report = audit(&tree, &server, "ai-logic", &[&format!("{bug}.sol"), "--no-cache"]).json();
        assert!(!claims(&report, "ai-logic").iter().any(|claim| claim.contains(&format!(" {bug} "))), "{bug}");
        let tally = text(&analyzer(&report, "ai-logic")["notes"][0]);
        assert!(tally.starts_with("claims: ") && !tally.contains(" 0 rejected"), "{bug}: {tally}");
    }
}

#[test]
fn a_logic_bug_needs_the_scenario_the_property_and_the_right_names() {
    let tree = twins(|pair| pair.buggy.clone());
    let with = |field: &'static str, value: Value| {
        let server = Server::with_model(move |question| {
            let mut answer = yes(question);
            answer.get_mut(field).into_iter().for_each(|it| *it = value.clone());
            answer
        });
        let report = audit(&tree, &server, "ai-logic", &["borrowed-votes.sol", "--no-cache"]).json();
        (claims(&report, "ai-logic").len(), analyzer(&report, "ai-logic")["notes"].to_string())
    };
    assert_eq!(with("weight", json!("`token.balanceOf( msg.sender )`")).0, 1);
    assert_eq!(with("A", json!(false)), (0, "[]".to_owned()));
    assert_eq!(with("holds", json!(false)), (0, "[]".to_owned()));
    assert!(with("tally", json!("voted[msg.sender] = true;")).1.contains("0 kept, 1 rejected"));
    assert!(with("tally", json!("nays += weight;")).1.contains("0 kept, 0 rejected on checking, 1 dropped"));
}

#[test]
fn a_document_is_retrieved_by_meaning_and_must_say_what_is_cited() {
    // It shares no word with the code, so only the embeddings can find it.
    let spec = "\u{feff}# Überblick\r\n\r\nNothing here.\r\n# Charges\r\nOur levy is one percent at most.\r\n";
    let tree = Tree::of(&[("Till.sol", TILL), ("my docs/spéc.md", spec), ("my docs/old.pdf", "%PDF")]);
    tree.write("my docs/annex.md", "Too much to be shown whole. ".repeat(200));
    let with = |citation: &'static str, holds: bool| {
        let server = Server::with_model(move |question| match () {
            () if question.asks("passages") => {
                assert!(question.prompt.contains("P1: # Charges Our levy") && !question.prompt.contains("P9"));
                json!({ "passages": ["P1"] })
            }
            () if question.asks("citation") => json!({ "citation": citation, "holds": holds }),
            () => json!({ "reason": "It takes a tenth.", "code": "msg.value / 10" }),
        });
        audit(&tree, &server, "ai-rag", &["--knowledge", "my docs", "--no-cache"]).json()
    };
    let report = with("levy is ONE percent", true);
    assert_eq!(claims(&report, "ai-rag"), ["Till.sol:5 broken-specification suggested"]);
    let message = "The model says: It takes a tenth. It cites my docs/spéc.md:4: \"levy is one percent\"";
    assert_eq!(text(&report["findings"][0]["message"]).replace('\\', "/"), message);
    assert_noted(&report, "ai-rag", "old.pdf");
    assert_noted(&with("levy is two percent", true), "ai-rag", "0 kept, 0 rejected on checking, 1 dropped");
    assert_noted(&with("levy is one percent", false), "ai-rag", "0 kept, 1 rejected");
}

#[test]
fn a_readme_that_fits_goes_in_whole_without_its_folder_tree() {
    let readme =
        "# Layout\n├── Till.sol\n└── pay\n# One\na\n# Two\nb\n# Three\nc\n# Promise\nNobody ever loses money.\n";
    let server = Server::with_model(no);
    audit(&Tree::of(&[("Till.sol", TILL), ("README.md", readme)]), &server, "ai-rag", &[]);
    let prompt = &server.questions()[0].prompt;
    assert!(prompt.contains("P5: # Promise Nobody ever loses money.") && !prompt.contains('├'), "{prompt}");
}

#[test]
fn a_standard_is_retrieved_by_keywords_and_only_for_its_tokens() {
    let token = "contract Coin {
        mapping(address => uint256) public balanceOf;
        mapping(address => mapping(address => uint256)) public allowance;
        function approve(address spender, uint256 value) external { allowance[msg.sender][spender] += value; }
    }";
    let server = Server::with_model(yes);
    let tree = Tree::of(&[("Coin.sol", token), ("Till.sol", TILL)]);
    let report = audit(&tree, &server, "ai-rag", &["--embedding-model", "absent"]).json();
    assert_noted(&report, "ai-rag", "keywords alone, since Ollama has no model `absent`; run `ollama pull absent`");
    let cited: Vec<_> = items(&report["findings"]).filter(|it| text(&it["message"]).contains("summary of")).collect();
    assert!(cited.len() == 1 && text(&cited[0]["message"]).contains("ERC-20: \"`approve` replaces"), "{cited:?}");
}

#[test]
fn a_question_has_the_function_with_what_it_uses_and_who_calls_it() {
    let source = "contract Shop {
        struct Order { uint256 paid; }
        uint256 constant PRICE = 7;
        mapping(address => Order) orders;
        address owner;
        uint256 unrelated;
        modifier guarded() { require(msg.sender == owner); _; }
        function buy() public guarded { /* a remark */ book(); }
        function book() internal { orders[msg.sender].paid += PRICE; }
        function buyTwice() external { buy(); buy(); }
        function other() external { unrelated = 1; }
    }";
    let server = Server::with_model(no);
    audit(&Tree::of(&[("Shop.sol", source)]), &server, "ai-rag", &[]);
    let question = server.questions().into_iter().find(|question| question.data("function") == "buy").unwrap();
    expect![[r#"
        struct Order { uint256 paid; }
        uint256 constant PRICE = 7;
        mapping(address => Order) orders;
        address owner;
        modifier guarded() { require(msg.sender == owner); _; }
        function buy() public guarded { book(); }
        function book() internal { orders[msg.sender].paid += PRICE; }
        function buyTwice() external { buy(); buy(); }"#]]
    .assert_eq(question.data("code"));
}

#[test]
fn answers_are_constrained_seeded_and_cached() {
    let (tree, server) = (Tree::of(&[("Bank.sol", BANK)]), Server::with_model(yes));
    let asked = |args: &[&str]| {
        let before = server.questions().len();
        (claims(&audit(&tree, &server, "ai-audit", args).json(), "ai-audit"), server.questions().len() - before)
    };
    let first = asked(&["--seed", "7"]);
    assert_eq!(asked(&["--seed", "7"]), (first.0.clone(), 0));
    assert_eq!([asked(&["--seed", "7", "--no-cache"]), asked(&[])], [first.clone(), first]);

    let request = server.requests().into_iter().find(|it| it.question().is_some_and(|it| it.asks("bugs"))).unwrap();
    assert!(request.body.find("\"reason\":{") < request.body.find("\"severity\":{"), "the reason comes first");
    let body = request.json();
    let sent = ["/model", "/truncate", "/shift", "/options/temperature", "/options/seed", "/options/num_ctx"];
    assert_eq!(json!(sent.map(|it| body.pointer(it))), json!(["near:latest:local", false, false, 0, 7, 4096]));
}

#[test]
fn a_server_like_llama_cpps_gives_the_same_claims() {
    let server = Server::start(|request| match (request.path.as_str(), request.question()) {
        ("/v1/models", _) => Reply::Json(200, json!({ "data": [{ "id": "small.gguf" }] })),
        ("/v1/chat/completions", Some(question)) => {
            let choice = json!({ "message": { "content": yes(&question).to_string() }, "finish_reason": "stop" });
            Reply::Json(200, json!({ "choices": [choice] }))
        }
        _ => Reply::Json(404, Value::Null),
    });
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let report =
        tree.run(&["audit", "--only", "ai-audit", "-f", "json", "--model-url", &(server.url() + "/v1")]).json();
    let from_ollama = claims(&audit(&tree, &Server::with_model(yes), "ai-audit", &[]).json(), "ai-audit");
    assert!(!from_ollama.is_empty() && claims(&report, "ai-audit") == from_ollama, "{report}");
    assert_eq!(report["provenance"]["model"]["name"], "small.gguf");
    assert_status(&audit(&tree, &server, "ai-audit", &[]), "ai-audit", "skipped", "no model `near`, only: small.gguf");
}
