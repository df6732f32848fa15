use std::io::Write;
use std::process::Stdio;

use crate::*;

const FILE: &str = "miesc-triage.jsonl";

fn bank() -> (Tree, String) {
    let tree = Tree::of(&[("src/Bank.sol", BANK)]);
    let id = text(&reentrancy(&tree.scan(&[]).1)["id"]).to_owned();
    (tree, id)
}

fn dismissed_bank() -> (Tree, String) {
    let (tree, id) = bank();
    tree.run(&["triage", "set", &id, "false-positive", "--note", "only wallets call"]).assert_told(0, &[FILE]);
    (tree, id)
}

fn status(tree: &Tree) -> (i32, String) {
    let (code, report) = tree.scan(&[]);
    (code, text(&reentrancy(&report)["status"]).to_owned())
}

fn stored(tree: &Tree) -> String {
    fs::read_to_string(tree.path(FILE)).unwrap()
}

/// A project with this many findings, and their ids. Their report is `report.json`.
fn many(count: usize) -> (Tree, Vec<String>) {
    let functions: String =
        (0..count).map(|n| format!("function f{n}(address a) external {{ a.call(''); }}\n")).collect();
    let tree = Tree::of(&[("C.sol", &format!("pragma solidity 0.8.30; contract C {{\n{functions}}}"))]);
    tree.run(&["scan", "--output", "report.json"]);
    let report = read_json(&tree.path("report.json"));
    let unchecked = items(&report["findings"]).filter(|finding| finding["type"] == "unchecked-call");
    let ids: Vec<_> = unchecked.map(|finding| text(&finding["id"]).to_owned()).collect();
    assert_eq!(ids.len(), count);
    (tree, ids)
}

#[test]
fn a_dismissed_finding_passes_but_stays_in_json_and_sarif() {
    let (tree, _) = dismissed_bank();
    let (code, report) = tree.scan(&[]);
    assert_eq!((code, &report["summary"]["dismissed"]["High"]), (0, &1.into()));
    assert_eq!(reentrancy(&report)["triage"]["note"], "only wallets call");
    let sarif = tree.run(&["scan", "--format", "sarif"]).json();
    assert_eq!(sarif["runs"][0]["results"][0]["suppressions"][0]["justification"], "only wallets call");
    assert!(tree.run(&["scan"]).stdout.contains("Closed in triage: 1 High"));

    assert_eq!(tree.scan(&["--no-project-config"]).0, 1);
    assert_eq!(tree.scan(&["--no-project-config", "--triage", FILE]).0, 0);
    assert_eq!(Run::of(tree.command(&["scan"]).current_dir(tree.path("src"))).code, 0);
}

#[test]
fn a_decision_follows_reformatting_moves_and_renames() {
    let (tree, _) = dismissed_bank();
    fs::remove_file(tree.path("src/Bank.sol")).unwrap();
    let reformatted = format!("// Moved.\n\n{}", BANK.replace("    ", "\t").replace("uint256", "uint"));
    for source in [reformatted.clone(), reformatted.replace("VulnerableBank", "Vault")] {
        tree.write("src/core/Vault.sol", source);
        assert_eq!(status(&tree), (0, "false-positive".into()));
    }
    let renamed = text(&reentrancy(&tree.scan(&[]).1)["id"]).to_owned();
    tree.run(&["triage", "set", &renamed[6..12], "accepted"]).assert_told(0, &[]);
    assert_eq!(stored(&tree).lines().count(), 2);
    assert!(stored(&tree).contains("only wallets call"));
}

#[test]
fn a_copy_does_not_inherit_a_decision() {
    let (tree, _) = dismissed_bank();
    tree.write("src/a/Bank.sol", BANK);
    let statuses = |args| -> Vec<_> {
        let report = tree.scan(args).1;
        let found = items(&report["findings"]).filter(|finding| finding["type"] == "reentrancy");
        found.map(|it| format!("{} {}", text(&it["location"]["file"]), text(&it["status"]))).collect()
    };
    assert_eq!(statuses(&[]), ["src/Bank.sol false-positive", "src/a/Bank.sol open"]);
    assert_eq!(statuses(&["src/a"]), ["src/a/Bank.sol open"]);
}

#[test]
fn a_decision_lapses_when_its_function_or_a_modifier_changes() {
    let guarded = BANK.replace("withdraw() external", "withdraw() external known").replacen(
        "    function deposit",
        "    modifier known() { require(msg.sender != address(0)); _; }\n    function deposit",
        1,
    );
    let tree = Tree::of(&[("Bank.sol", &guarded)]);
    let id = text(&reentrancy(&tree.scan(&[]).1)["id"]).to_owned();
    tree.run(&["triage", "set", &id, "accepted", "--severity", "low"]).assert_told(0, &[]);
    for changed in [guarded.replace("address(0)", "address(1)"), guarded.replace("external known", "external")] {
        tree.write("Bank.sol", changed);
        tree.run(&["triage", "set", &id, "--title", "New words revive nothing"]).assert_told(0, &[]);
        let (code, report) = tree.scan(&[]);
        assert_eq!((code, text(&reentrancy(&report)["triage"]["overruled"])), (1, "code_changed"));
    }
    tree.write("Bank.sol", guarded.replace("totalDeposits += ", "totalDeposits += 1 * "));
    assert_eq!(status(&tree), (0, "accepted".into()));
    assert!(tree.run(&["scan"]).stdout.contains("Lowered in triage from High or above: 1 finding"));
}

#[test]
fn a_fix_counts_only_once_the_finding_is_gone() {
    let (tree, id) = bank();
    tree.run(&["scan", "--output", "before.json"]);
    tree.run(&["triage", "set", &id, "fixed", "--response", "Done in the next commit."]).assert_told(0, &[]);
    assert_eq!(status(&tree), (1, "confirmed".into()));
    tree.run(&["scan", "--output", "after.json"]);
    let saved = |name| reentrancy(&tree.run(&["report", name, "--format", "json"]).json())["status"].clone();
    assert_eq!([saved("before.json"), saved("after.json")], ["fixed", "confirmed"]);
    tree.write("src/Bank.sol", FIXED_BANK);
    let (code, report) = tree.scan(&[]);
    assert_eq!((code, text(&report["fixed"][0]["id"])), (0, &*id));
    assert!(tree.run(&["scan", "--format", "markdown"]).stdout.contains("Done in the next commit."));
}

#[test]
fn the_tree_cannot_dismiss_a_proven_finding() {
    let (tree, _) = dismissed_bank();
    let mut report = tree.scan(&[]).1;
    report["findings"][0]["evidence"]["level"] = "proven".into();
    tree.write("report.json", report.to_string());
    let code = |more: &[&str]| tree.run(&[&["report", "report.json", "--fail-on", "high"], more].concat()).code;
    assert_eq!((code(&[]), code(&["--triage", FILE])), (1, 0));
}

#[test]
fn an_auditor_s_words_and_findings_appear_in_every_format() {
    let (tree, id) = bank();
    let edited = tree.run(&["triage", "show", &id]).stdout.replace("# Reentrancy", "# Drainable") + "\nWill fix.";
    tree.write("edit.md", edited);
    tree.run(&["triage", "set", &id, "--from", "edit.md"]).assert_told(0, &[]);
    tree.write(
        "own.md",
        "\u{feff}# No pause\r\n\r\nDeposits never stop.\r\n\r\n## Recommendation\r\n\r\nAdd a switch.\r\n",
    );
    let line = BANK.lines().position(|line| line.contains("totalDeposits +=")).unwrap() + 1;
    let add = ["triage", "add", "own.md", "--severity", "medium", "--at", &format!("src/Bank.sol:{line}")];
    let own = tree.run(&add).stdout.trim().to_owned();
    tree.run(&add).assert_told(2, &[&own, "already"]);

    for format in ["text", "json", "sarif", "markdown", "markdown-short", "html", "gitlab"] {
        let report = tree.run(&["scan", "--format", format]).stdout;
        for words in ["Drainable", "Will fix.", "No pause", "Deposits never stop.", "Add a switch."] {
            assert!(report.contains(words), "{format} lacks {words}");
        }
    }
    tree.write("src/Bank.sol", format!("\n\n{BANK}"));
    assert_eq!(tree.scan(&[]).1["findings"][1]["location"]["line"], line + 2);
    tree.run(&["triage", "clear", &own]).assert_told(0, &[]);
    assert!(!tree.run(&["triage", "list"]).stdout.contains("No pause"));
}

#[test]
fn the_walk_saves_each_answer_and_asks_only_about_the_rest() {
    let (tree, _) = many(3);
    let walk = |answers: &str| {
        let mut child = tree.command(&["triage"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
        Run::from(child.wait_with_output().unwrap()).stdout
    };
    assert!(walk("what\nf\nby design\ns\nr\nlow\nc\n\n").contains("2 of "));
    assert!(
        stored(&tree).contains(r#""note":"by design""#) && stored(&tree).contains(r#""confirmed","severity":"Low""#)
    );
    assert!(!walk("").contains("by design"));
}

#[test]
fn an_auditor_can_triage_what_the_tree_excludes() {
    let (tree, id) = bank();
    tree.write("miesc.toml", "exclude = ['src']");
    let own = ["--no-project-config", "--triage", "../own.jsonl"];
    tree.run(&["triage", "list", own[0]]).assert_told(2, &["--triage"]);
    tree.run(&[&["triage", "set", &id, "accepted"], &own[..]].concat()).assert_told(0, &["own.jsonl"]);
    assert_eq!(reentrancy(&tree.scan(&own).1)["status"], "accepted");
}

#[test]
fn a_bad_file_is_named_and_left_alone() {
    let (tree, id) = dismissed_bank();
    let good = stored(&tree);
    for (bad, cause) in [
        (format!("{good}<<<<<<< ours\n=======\n>>>>>>> theirs\n"), "line 3 is a merge-conflict marker"),
        (good[..good.len() - 40].to_owned(), "damaged: line 2"),
        (good.replace("version\":1", "version\":99"), "newer MIESC"),
        ("notes\n".to_owned(), "not a MIESC triage file"),
    ] {
        tree.write(FILE, &bad);
        tree.run(&["triage", "set", &id, "accepted"]).assert_told(2, &[FILE, cause]);
        tree.run(&["scan"]).assert_told(2, &[FILE, cause]);
        assert_eq!(stored(&tree), bad);
    }
    tree.write(FILE, format!("\u{feff}{}", good.replace('\n', "\r\n")));
    assert_eq!(tree.scan(&[]).0, 0);
    tree.run(&["scan", "--output", FILE]).assert_told(2, &["overwrite"]);
}

#[test]
fn the_union_of_two_branches_is_a_valid_file() {
    let (tree, ids) = many(2);
    let branch = |id: &String| {
        tree.write(FILE, "");
        tree.run(&["triage", "set", id, "accepted"]).assert_told(0, &[]);
        stored(&tree)
    };
    tree.write(FILE, ids.iter().map(branch).collect::<String>());
    assert_eq!(tree.scan(&[]).1["summary"]["dismissed"]["Medium"], 2);
}

fn start_set(tree: &Tree, id: &str, note: &str) -> std::process::Child {
    let args = ["triage", "set", id, "confirmed", "--report", "report.json", "--note", note];
    tree.command(&args).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn decisions_made_at_once_are_all_kept() {
    let (tree, mut ids) = many(24);
    let children: Vec<_> = ids.iter().map(|id| start_set(&tree, id, "")).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    ids.sort();
    let kept: Vec<_> = stored(&tree).lines().skip(1).map(|line| line[7..29].to_owned()).collect();
    assert_eq!(kept, ids);
}

#[cfg(unix)]
#[test]
fn a_command_killed_in_mid_write_loses_nothing() {
    let (tree, ids) = many(2);
    assert!(start_set(&tree, &ids[0], &"long ".repeat(10_000)).wait().unwrap().success());
    let before = stored(&tree);
    // The kernel kills a process that writes past this size.
    let limited = "ulimit -c 0; ulimit -f 16; exec \"$0\" triage set \"$1\" accepted --report report.json";
    let mut shell = Command::new("sh");
    shell.args(["-c", limited, env!("CARGO_BIN_EXE_miesc"), &ids[1]]).current_dir(tree.path(""));
    assert_eq!(shell.status().unwrap().code(), None);
    let draft = tree.path(&format!("{FILE}.tmp"));
    assert!(draft.exists() && stored(&tree) == before);

    assert!(start_set(&tree, &ids[1], "").wait().unwrap().success());
    assert!(!draft.exists() && stored(&tree).lines().count() == 3);
}

#[test]
fn an_auditor_s_range_is_kept_whole_as_it_moves() {
    let body: String = (0..60).map(|n| format!("        total += {n}; // step {n}.\r\n")).collect();
    let source = format!("contract Long {{\r\n    uint total;\r\n    function run() external {{\r\n{body}    }}\r\n}}");
    let source = source.replace("total += 6;", "").replace("total += 46;", "");
    let tree = Tree::of(&[("Long.sol", &source)]);
    tree.run(&["triage", "add", "--title", "Sums", "--severity", "high", "--at", "Long.sol:10-50"]).assert_told(0, &[]);
    for (shift, range) in [("", "Long.sol:10-50"), ("\n\n", "Long.sol:12-52")] {
        tree.write("Long.sol", format!("{shift}{source}"));
        for format in ["text", "markdown"] {
            let report = tree.run(&["scan", "--format", format]).stdout;
            assert!((6..=46).all(|n| report.contains(&format!("step {n}."))), "{report}");
            assert!(format == "text" || report.contains(range), "{report}");
        }
    }
}

#[test]
fn a_damaged_cached_report_is_told_of() {
    let (tree, _) = bank();
    assert_eq!(tree.run(&["triage", "list"]).stderr, "");
    for cached in fs::read_dir(tree.path("../home/cache/reports-v1")).unwrap() {
        fs::write(cached.unwrap().path(), "{\"schema_version\": 1, ").unwrap();
    }
    tree.run(&["triage", "list"]).assert_told(0, &["warning", "damaged", "run `miesc scan` again"]);
}
