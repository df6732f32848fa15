//! What the client is told. `scripts/reports` has the tests that need a browser.

use crate::*;

const DRAWS: &str = "pragma solidity 0.8.30; contract Draws {
    function f(address a) external { a.call('');
        a.call(''); }
    function g(address a) external { a.call(''); }
}";

fn bank() -> (Tree, String) {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let id = text(&reentrancy(&tree.scan(&[]).1)["id"]).to_owned();
    (tree, id)
}

fn markdown(tree: &Tree, args: &[&str]) -> String {
    let run = tree.run(&[&["scan", "--format", "markdown"], args].concat());
    assert!(!run.stdout.is_empty(), "{run:?}");
    run.stdout
}

#[test]
fn an_unknown_ending_names_the_formats_and_writes_nothing() {
    let (tree, _) = bank();
    tree.run(&["scan", "--output", "saved.json"]);
    for command in [&["scan"][..], &["report", "saved.json"], &["merge", "saved.json"]] {
        tree.run(&[command, &["-o", "client.docx"]].concat()).assert_told(2, &[".docx", ".md, .html, .pdf"]);
    }
    tree.run(&["threat-model", "-o", "client.pdf"]).assert_told(2, &[".pdf", "markdown"]);
    Run::of(tree.command(&["scan", "-o", "client.pdf"]).env("MIESC_BROWSER", "nowhere"))
        .assert_told(2, &["MIESC_BROWSER"]);
    assert!(!tree.path("client.docx").exists() && !tree.path("client.pdf").exists());
    tree.run(&["scan", "-o", "client.docx", "--format", "text"]).assert_told(1, &[]);
}

#[test]
fn titles_say_what_is_wrong_and_no_two_are_the_same() {
    let report = markdown(&Tree::of(&[("Draws.sol", DRAWS), ("Bank.sol", BANK)]), &[]);
    let mut titles: Vec<_> =
        report.lines().filter_map(|line| line.strip_prefix("### ")?.split_once(' ')).map(|it| it.1).collect();
    assert_eq!(
        titles[0],
        "Reentrancy: `withdraw` sends ether to `msg.sender` before it updates `balances[msg.sender]`"
    );
    let all = titles.len();
    titles.sort_unstable();
    titles.dedup();
    assert!(all >= 4 && titles.len() == all, "{report}");
}

#[test]
fn the_auditor_s_working_stays_out_and_the_tree_s_is_disclosed() {
    let (tree, id) = bank();
    tree.write("Broken.sol", "import 'gone.sol';");
    let rating = ["--severity", "medium", "--impact", "high", "--likelihood", "low"];
    tree.run(&[&["triage", "set", &id, "confirmed"], &rating[..]].concat()).assert_told(0, &[]);
    let run = Run::of(tree.command(&["audit", "--layers", "1,3", "--format", "markdown"]).env("PATH", ""));
    assert!(run.stdout.contains("- **Impact:** High\n- **Likelihood:** Low\n"), "{run:?}");
    for working in ["riage", " --", "skipped", "mythril", "Set aside", "miesc "] {
        assert!(!run.stdout.contains(working), "{working}: {}", run.stdout);
    }

    let ledger = fs::read_to_string(tree.path("miesc-triage.jsonl")).unwrap();
    let received = Tree::of(&[("Bank.sol", BANK), ("Old.sol", BANK), ("miesc.toml", "exclude = ['Old.sol']")]);
    for (ledger, told) in
        [(ledger.clone(), "rates it Medium"), (ledger.replace("confirmed", "false-positive"), "a false positive")]
    {
        received.write("miesc-triage.jsonl", ledger);
        let report = markdown(&received, &[]);
        assert!(report.split_once("## Set aside").unwrap().1.contains(told), "{report}");
        assert!(report.contains("Out of scope, by the settings in `miesc.toml`: `Old.sol`"), "{report}");
        assert!(!markdown(&received, &["--triage", "miesc-triage.jsonl"]).contains("Set aside"));
    }
}

#[test]
fn what_was_not_examined_is_named_for_both_readers_and_only_the_auditor_gets_advice() {
    let (tree, _) = bank();
    let mut report = tree.scan(&[]).1;
    report["coverage"]["problems"] = serde_json::json!([
        { "file": "Bank.sol", "analyzer": "fuzz", "reason": "stack too deep; pass --via-ir", "incomplete": true }
    ]);
    report["coverage"]["gaps"] = serde_json::json!([{
        "file": "Bank.sol", "line": 9, "contract": "Bank", "function": "deposit", "analyzer": "slither",
        "kind": "function_not_examined", "reason": "it has no IR"
    }]);
    tree.write("saved.json", report.to_string());
    let shown = |args: &[&str]| tree.run(&[&["report", "saved.json"], args].concat()).stdout;
    let (auditor, client) = (shown(&[]), shown(&["--format", "markdown"]));
    for text in [&auditor, &client] {
        assert!(text.contains("left out 1 function: `Bank.deposit`") && text.contains("stack too deep"), "{text}");
    }
    assert!(auditor.contains("--via-ir") && !client.contains("via-ir") && shown(&["-v"]).contains("it has no IR"));
}

#[test]
fn the_logo_and_the_opening_chapters_come_from_files() {
    let (tree, _) = bank();
    tree.write("audit/logo é.svg", "<svg xmlns='http://www.w3.org/2000/svg'/>");
    tree.write("audit/summary.md", "\u{feff}# Summary\r\n\r\nIt can be **emptied**. <script>\r\n");
    tree.write("audit/overview.md", "People deposit ether.");
    tree.write("miesc.toml", "logo = 'audit/logo é.svg'\nsummary = 'audit/summary.md'");
    let report = markdown(&tree, &["--overview", "audit/overview.md"]);
    assert!(report.starts_with("![Logo](data:image/svg+xml;base64,"), "{report}");
    assert!(report.contains("## Executive summary\n\nIt can be **emptied**. `<script>`\n\n## Summary"), "{report}");
    assert!(report.contains("## Overview of the protocol\n\nPeople deposit ether."), "{report}");

    tree.run(&["scan", "-o", "a.html", "--logo", "Bank.sol"]).assert_told(2, &["logo Bank.sol", "no PNG"]);
    tree.run(&["scan", "-o", "a.html", "--summary", "none.md"]).assert_told(2, &["summary none.md"]);
    tree.run(&["scan", "-o", "audit/summary.md"]).assert_told(2, &["overwrite"]);
    for (setting, cause) in
        [("summary = '../a.md'", "outside"), ("overview = '.env'", ".md"), ("template = 'a.html'", "only you")]
    {
        tree.write("miesc.toml", setting);
        tree.run(&["scan"]).assert_told(2, &["miesc.toml", cause]);
    }
}

#[test]
fn a_template_lays_the_report_out_and_its_data_stays_text() {
    let (tree, id) = bank();
    tree.run(&["triage", "set", &id, "--title", "<b>*`a`*", "--note", "**Real** <img src=x>"]).assert_told(0, &[]);
    let layout =
        "{% set it = findings[0] %}{{ it.label }} {{ it.title | inline }} {{ client }}{{ it.note | markdown }}";
    for (name, expected) in [
        ("firm.html", "H-1 &lt;b&gt;*<code>a</code>* <p><strong>Real</strong> <code>&lt;img src=x&gt;</code></p>\n\n"),
        ("firm.md.j2", "H-1 &lt;b&gt;\\*`a`\\* **Real** `<img src=x>`\n"),
    ] {
        tree.write(name, layout);
        assert_eq!(tree.run(&["scan", "--template", name]).stdout, expected);
    }
    tree.run(&["scan", "--template", "firm.md.j2", "-o", "a.html"]).assert_told(2, &["it writes markdown"]);
    for (source, cause) in [("\n{% for %}", "syntax error"), ("\n{{ tittle }}", "undefined")] {
        tree.write("bad.html", source);
        tree.run(&["scan", "--template", "bad.html", "-o", "a.html"]).assert_told(2, &[cause, "bad.html:2"]);
    }
    assert!(!tree.path("a.html").exists());
}

#[test]
fn every_field_of_a_template_s_data_is_documented() {
    let (tree, _) = bank();
    let mut report = tree.scan(&[]).1;
    report["findings"][0]["evidence"]["level"] = "proven".into();
    tree.write("saved.json", report.to_string());
    let objects = "[findings[0], findings[0].proof, findings[0].places[0], counts[0], files[0], tools[0]]";
    tree.write(
        "keys.html",
        format!("{{% for it in {objects} %}}{{% for key in it %}}{{{{ key }}}} {{% endfor %}}{{% endfor %}}"),
    );
    let keys = tree.run(&["report", "saved.json", "--template", "keys.html"]).stdout;
    let page = include_str!("../../../../docs/templates.md");
    assert!(
        keys.contains("likelihood") && keys.split_whitespace().all(|key| page.contains(&format!("`{key}`"))),
        "{keys}"
    );
}

#[test]
fn the_terminal_ends_with_what_to_fix_and_folds_the_analyzers() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("Draws.sol", DRAWS)]);
    let audit =
        |more: &[&str]| Run::of(tree.command(&[&["audit", "--layers", "1,3,5"], more].concat()).env("PATH", "")).stdout;
    let brief = audit(&[]);
    let ending = brief.rsplit("\n\n").next().unwrap();
    assert!(ending.contains("Fix first:\n  High      Reentrancy in VulnerableBank.withdraw (Bank.sol:18)"), "{ending}");
    assert!(ending.lines().count() <= 10 && ending.contains("skipped (-v") && !ending.contains("mythril"), "{ending}");
    assert!(audit(&["-v"]).contains("mythril"));
}
