//! The language server, by its protocol. `scripts/reports/neovim.test.mjs` tries it in an editor.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::json;

use crate::*;

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    version: i32,
    /// The messages that the server has shown.
    shown: Vec<String>,
}

impl Editor {
    /// With the tree as its workspace.
    fn start(tree: &Tree, uri: &str) -> Self {
        let root = format!("file://{}", tree.path("").display());
        let mut server = tree.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, uri) = (BufReader::new(server.stdout.take().unwrap()), uri.replace("ROOT/", &root));
        let mut editor = Self { server, output, uri, version: 0, shown: Vec::new() };
        editor
            .ask(
                "initialize",
                json!({ "rootUri": root, "capabilities": {}, "initializationOptions": { "pauseMs": 0 } }),
            )
            .unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.to_owned(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn next(&mut self) -> Message {
        let message = Message::read(&mut self.output).unwrap().expect("the server has ended");
        if let Message::Notification(Notification { method, params }) = &message
            && method == "window/showMessage"
        {
            self.shown.push(text(&params["message"]).to_owned());
        }
        message
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        Message::from(Request::new(1.into(), method.to_owned(), params))
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
        loop {
            if let Message::Response(response) = self.next() {
                return response.response_result;
            }
        }
    }

    fn ask_at(&mut self, method: &str, line: usize, character: usize) -> Value {
        let at = json!({ "line": line, "character": character });
        let (range, context) = (json!({ "start": at, "end": at }), json!({ "diagnostics": [] }));
        self.ask(
            method,
            json!({ "textDocument": { "uri": self.uri }, "position": at, "range": range, "context": context }),
        )
        .unwrap()
    }

    fn send_text(&mut self, text: &str) {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version, "languageId": "solidity", "text": text });
        let method = if self.version == 1 { "textDocument/didOpen" } else { "textDocument/didChange" };
        self.tell(method, json!({ "textDocument": document, "contentChanges": [{ "text": text }] }));
    }

    fn diagnostics(&mut self) -> Vec<Value> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.next()
                && params["version"] == self.version
            {
                return items(&params["diagnostics"]).cloned().collect();
            }
        }
    }

    fn type_in(&mut self, text: &str) -> Vec<Value> {
        self.send_text(text);
        self.diagnostics()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

fn with_code<'d>(diagnostics: &'d [Value], code: &str) -> Option<&'d Value> {
    diagnostics.iter().find(|it| it["code"] == code)
}

#[test]
fn unsaved_text_gets_findings_with_their_places_and_pages() {
    let tree = Tree::of(&[("a é.sol", FIXED_BANK)]);
    let marked = format!("\u{feff}{}", BANK.replace("(bool success", "/* 😀 */ (bool success").replace('\n', "\r\n"));
    // A file on disk, one that was never saved, and a buffer with no file.
    for uri in ["ROOT/a%20%C3%A9.sol", "ROOT/src/New.sol", "untitled:Untitled-1"] {
        let mut editor = Editor::start(&tree, uri);
        let found = editor.type_in(&marked);
        let found = with_code(&found, "reentrancy").unwrap_or_else(|| panic!("{uri}: {found:?}"));
        assert_eq!(found["range"]["start"], json!({ "line": 17, "character": 36 }));
        assert_eq!(found["relatedInformation"][0]["location"]["uri"], editor.uri);
        let page = text(&found["codeDescription"]["href"]).strip_prefix("file://").unwrap();
        assert!(fs::read_to_string(page).unwrap().starts_with("## reentrancy"));
        assert_eq!(with_code(&editor.type_in(FIXED_BANK), "reentrancy"), None);
    }
    assert_eq!(fs::read_to_string(tree.path("a é.sol")).unwrap(), FIXED_BANK);
}

#[test]
fn a_lens_names_callers_and_a_hover_names_writers() {
    let source = "contract A {\naddress owner; uint fee;\nfunction set(uint f) external { require(msg.sender == owner);\nfee = f; }\n}";
    let tree = Tree::of(&[("A.sol", "")]);
    let mut editor = Editor::start(&tree, "ROOT/A.sol");
    editor.send_text(source);
    let lens = editor.ask_at("textDocument/codeLens", 0, 0)[0].clone();
    assert_eq!(json!([lens["range"]["start"]["line"], lens["command"]["title"]]), json!([2, "Callers: owner"]));
    editor.ask("workspace/executeCommand", lens["command"].clone()).unwrap();
    assert_eq!(editor.shown, ["MIESC: Callers: owner. Writes: fee."]);
    for (line, character) in [(1, 21), (3, 0)] {
        assert_eq!(
            editor.ask_at("textDocument/hover", line, character)["contents"]["value"],
            "`fee` is written by:\n\n- `A.set`: `owner`"
        );
    }
    assert_eq!(editor.ask_at("textDocument/hover", 999, 999), Value::Null);
}

#[test]
fn a_finding_is_suppressed_with_a_reason_or_decided_on() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let mut editor = Editor::start(&tree, "ROOT/Bank.sol");
    editor.send_text(BANK);
    let actions = editor.ask_at("textDocument/codeAction", 17, 0);
    let action = |title| items(&actions).find(|it| text(&it["title"]).starts_with(title)).unwrap();
    let edit = &action("Suppress reentrancy")["edit"]["changes"][&editor.uri][0];
    let with_reason = |reason: &str| {
        let mut lines: Vec<_> = BANK.lines().map(str::to_owned).collect();
        lines.insert(
            edit["range"]["start"]["line"].as_u64().unwrap() as usize,
            text(&edit["newText"]).replace('\n', reason),
        );
        lines.join("\n")
    };
    let unexplained = editor.type_in(&with_reason(""));
    assert!(
        with_code(&unexplained, "reentrancy").is_some()
            && json!(unexplained).to_string().contains("needs a rule and a reason")
    );
    assert_eq!(with_code(&editor.type_in(&with_reason("a test")), "reentrancy"), None);

    editor.send_text(BANK);
    editor.ask("workspace/executeCommand", action("Record reentrancy as a false")["command"].clone()).unwrap();
    assert_eq!(with_code(&editor.diagnostics(), "reentrancy"), None);
    assert_eq!(reentrancy(&tree.scan(&[]).1)["status"], "false-positive");
}

#[test]
fn the_last_audit_s_proof_shows_until_the_bug_is_fixed() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    // The compiler is kept between runs of the tests, and the report goes beside it.
    let home = Path::new(env!("CARGO_TARGET_TMPDIR"));
    Run::of(tree.command(&["audit", "--only", "static,fuzz"]).env("MIESC_HOME", home)).assert_told(1, &[]);
    std::os::unix::fs::symlink(home, tree.0.path().join("home")).unwrap();
    let mut editor = Editor::start(&tree, "ROOT/Bank.sol");
    let mut messages = |source: &str| json!(editor.type_in(source)).to_string();
    assert!(messages(BANK).contains("Proven by the last audit: "));
    assert!(messages(&format!("\n{BANK}")).contains("Proven by the last audit, before the code changed"));
    let mended = BANK.replace("balances[msg.sender] = 0;\n        totalDeposits -= amount;", "");
    assert!(
        !messages(&mended.replace("(bool", "balances[msg.sender] = 0; totalDeposits -= amount;\n(bool"))
            .contains("Proven")
    );
}

#[test]
fn half_typed_code_and_bad_messages_never_end_it() {
    let tree = Tree::of(&[("Bank.sol", "")]);
    let mut editor = Editor::start(&tree, "ROOT/Bank.sol");
    for end in (0..BANK.len()).step_by(7) {
        editor.send_text(&BANK[..end]);
        assert!(editor.ask_at("textDocument/codeLens", 0, 0).is_array());
    }
    assert_eq!(editor.shown, [""; 0]);
    assert!(json!(editor.type_in("contract A { function")).to_string().contains("Not fully analysed"));
    // Only the last of a burst of edits is sure to be scanned.
    (0..BANK.len()).step_by(5).for_each(|end| editor.send_text(&BANK[..end]));
    assert!(with_code(&editor.type_in(BANK), "reentrancy").is_some());

    editor.tell("textDocument/didChange", json!({ "textDocument": 1 }));
    assert_eq!(editor.ask("textDocument/hover", json!({})).unwrap_err().code, -32602);
    assert_eq!(editor.ask("textDocument/completion", json!({})).unwrap_err().code, -32601);
    tree.write("miesc.toml", "no-such-key = 1");
    assert_eq!(editor.type_in(BANK), [Value::Null; 0]);
    assert!(editor.shown[0].contains("no-such-key"), "{:?}", editor.shown);

    editor.ask("shutdown", Value::Null).unwrap();
    editor.tell("exit", Value::Null);
    assert!(editor.server.wait().unwrap().success());
}
