mod resuming;
mod shards;
mod slurm;

use std::time::{Duration, Instant};

use serde_json::json;

use crate::*;

const BATCH: [&str; 6] = ["batch", "in", "--out", "out", "--fail-on", "never"];
const RESULTS: [&str; 4] = ["results.jsonl", "results.csv", "findings.csv", "overview.html"];

/// `in` holds distinct banks, every other one fixed, and a copy of every fifth.
fn banks(count: usize) -> Tree {
    let tree = Tree::of(&[]);
    for n in 0..count {
        let text = format!("{}// {n}\n", [BANK, FIXED_BANK][n % 2]);
        tree.write(&format!("in/{n}.sol"), &text);
        if n % 5 == 0 {
            tree.write(&format!("in/copy of {n}.sol"), &text);
        }
    }
    tree
}

/// A contract that takes long enough to be caught in the middle.
fn slow_contract(functions: usize) -> String {
    let function = |n| format!("function f{n}(uint a) external {{ if (a > x) x += a * {n}; }}\n");
    format!("pragma solidity 0.8.26; contract Slow {{ uint x; {} }}", (0..functions).map(function).collect::<String>())
}

fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let give_up = Instant::now() + Duration::from_mins(5);
    while !condition() {
        assert!(Instant::now() < give_up, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Tree {
    fn batch(&self, args: &[&str]) -> Run {
        self.run(&[&BATCH, args].concat())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn results(&self) -> Vec<Value> {
        self.read("out/results.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn statuses(&self) -> Vec<String> {
        self.results().iter().map(|it| format!("{} {}", text(&it["target"]), text(&it["status"]))).collect()
    }

    fn counts<const N: usize>(&self, keys: [&str; N]) -> [u64; N] {
        let summary = read_json(&self.path("out/summary.json"));
        keys.map(|key| summary[key].as_u64().unwrap())
    }

    /// How many analyses the journals of `out` hold.
    fn analyses(&self) -> usize {
        let shards = fs::read_dir(self.path("out/shards")).into_iter().flatten().flatten();
        let journals = shards.filter_map(|shard| fs::read(shard.path().join("journal.jsonl")).ok());
        journals.map(|bytes| bytes.iter().filter(|&&byte| byte == b'\n').count().saturating_sub(1)).sum()
    }

    #[track_caller]
    fn assert_equals_unbroken_run(&self, out: &str) {
        self.run(&["batch", "in", "--out", "unbroken", "--fail-on", "never"]).assert_told(0, &[]);
        for name in RESULTS {
            assert!(self.read(&format!("{out}/{name}")) == self.read(&format!("unbroken/{name}")), "{name} differs");
        }
    }
}

#[test]
fn files_bundles_and_projects_are_targets_and_a_bad_one_costs_only_itself() {
    let bundle = json!({ "sources": { "src/Bank.sol": { "content": BANK } } }).to_string();
    let tree = Tree::of(&[
        ("in/Bank.sol", BANK),
        ("in/Broken.sol", "contract B { uint x = ; }"),
        ("in/bundle.json", &bundle),
        ("in/empty/notes.md", ""),
        ("in/other.json", "{"),
        ("in/project/foundry.toml", ""),
        ("in/project/src/Fixed.sol", FIXED_BANK),
        ("in/project/test/Bank.sol", BANK),
        ("in/README.md", ""),
        ("in/.hidden/Bank.sol", BANK),
    ]);
    tree.run(&["batch", "in", "--out", "out"]).assert_told(1, &["6 of 6 targets", "*.json: .hidden, README.md"]);
    let expected =
        ["Bank.sol complete", "Broken.sol incomplete", "bundle.json complete", "empty failed", "other.json failed"];
    assert_eq!(tree.statuses(), [&expected[..], &["project complete"]].concat());
    assert_eq!(tree.counts(["targets", "complete", "incomplete", "failed", "resumed"]), [6, 3, 1, 2, 0]);

    let results = tree.results();
    assert!(text(&results[1]["problems"][0]).starts_with("Broken.sol:1:23: syntax error"), "{}", results[1]);
    assert_eq!(serious(&results[2]), ["reentrancy src/Bank.sol:18"]);
    assert_eq!(serious(&results[5]), [""; 0]);
    let brief = |report: &Value| -> Vec<_> {
        let fields = |it: &Value| json!([it["type"], it["severity"], it["message"], it["location"]["line"]]);
        items(&report["findings"]).map(fields).collect()
    };
    assert_eq!(brief(&results[0]), brief(&tree.scan(&["in/Bank.sol"]).1));
    assert_eq!(tree.batch(&[]).code, 3);
}

#[test]
fn identical_targets_are_analysed_once_and_keep_their_own_names() {
    let utf16: Vec<_> = format!("\u{feff}{BANK}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tree = Tree::of(&[("in/a.sol", BANK), ("in/c/Bank.sol", BANK), ("in/d/Bank.sol", BANK)]);
    tree.write("in/b é.sol", utf16);
    tree.batch(&[]).assert_told(0, &[]);
    assert_eq!((tree.counts(["targets", "distinct"]), tree.analyses()), ([4, 2], 2));
    let places = ["a.sol", "b é.sol", "Bank.sol", "Bank.sol"].map(|file| [format!("reentrancy {file}:18")]);
    assert_eq!(tree.results().iter().map(serious).collect::<Vec<_>>(), places);
}

#[test]
fn equal_files_with_different_imports_are_not_identical() {
    let heir = "import './Base.sol'; contract Heir is Base { function f() public { end(); } }";
    let doomed = "contract Base { function end() internal { selfdestruct(payable(msg.sender)); } }";
    let tree = Tree::of(&[
        ("a/Heir.sol", heir),
        ("a/Base.sol", doomed),
        ("b/Heir.sol", heir),
        ("b/Base.sol", "contract Base { function end() internal {} }"),
        ("in", "a/Heir.sol\nb/Heir.sol\n"),
    ]);
    tree.batch(&[]).assert_told(0, &[]);
    assert_eq!(tree.results().iter().map(|it| serious(it).len()).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn a_list_is_read_as_people_save_it() {
    let list = "\u{feff}# targets\r\n\r\n\"my bank.sol\"\r\n./my bank.sol \r\nelsewhere/\r\ngone/Gone.sol\r\n";
    let tree = Tree::of(&[("lists/all.txt", list), ("lists/my bank.sol", BANK), ("elsewhere/Bank.sol", BANK)]);
    tree.run(&["batch", "lists/all.txt", "--out", "out"]).assert_told(1, &[]);
    assert_eq!(tree.statuses(), ["elsewhere complete", "gone/Gone.sol failed", "my bank.sol complete"]);
}

#[test]
fn a_target_cannot_silence_its_findings_or_act_on_a_reader() {
    let silenced = BANK.replace("contract ", "// miesc-ignore-start reentrancy: trust me\ncontract ");
    let tree = Tree::of(&[("in/=cmd|<img src=x>\u{202e}.sol", &silenced), ("in/miesc.toml", "exclude = ['*.sol']")]);
    assert_eq!(tree.run(&["batch", "in", "--out", "out"]).code, 1);
    assert!(RESULTS.iter().all(|name| !tree.read(&format!("out/{name}")).contains('\u{202e}')));
    for table in ["out/results.csv", "out/findings.csv"] {
        assert!(tree.read(table).contains("\r\n\"'=cmd|") && !tree.read(table).contains("\"=cmd"));
    }
    let page = tree.read("out/overview.html");
    assert!(page.contains("&lt;img src=x>") && !page.contains("<img"));
}

#[test]
fn a_target_past_its_limits_fails_until_it_is_retried() {
    let limits = [(["--timeout", "1ms"], "stopped after 1ms"), (["--memory", "1M"], "more than 1 MiB")];
    for (limit, words) in &limits[..if cfg!(target_os = "linux") { 2 } else { 1 }] {
        let tree = Tree::of(&[("in/Slow.sol", &slow_contract(3000))]);
        assert_eq!(tree.batch(limit).code, 2);
        assert!(text(&tree.results()[0]["problems"][0]).contains(words), "{:?}", tree.results());
        tree.batch(&["--retry"]).assert_told(0, &[]);
        assert_eq!(tree.counts(["complete", "resumed"]), [1, 0]);
    }
}

#[test]
fn a_named_tool_is_added_and_its_agreement_is_counted() {
    let tree = Tree::of(&[("in/Bank.sol", BANK)]);
    let run = |args: &[&str]| Run::of(tree.command(args).env("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")));
    run(&["tools", "install", "slither"]).assert_told(0, &[]);
    run(&[&BATCH[..], &["--only", "slither", "--solc", "0.8.19", "--min-severity", "high"]].concat())
        .assert_told(0, &[]);
    let found = reentrancy(&tree.results()[0]).clone();
    assert_eq!(
        (&found["detected_by"], &found["location"]["file"]),
        (&json!(["static", "slither"]), &json!("Bank.sol"))
    );
    assert_eq!(
        read_json(&tree.path("out/summary.json"))["analyzers"]["static"]["shared_with"],
        json!({ "slither": 1 })
    );
}

#[test]
fn wrong_usage_is_refused_before_anything_is_written() {
    let tree = Tree::of(&[("in/Bank.sol", BANK), ("none/notes.md", ""), ("taken/summary.json", "mine")]);
    for (args, words) in [
        (&["gone", "-o", "out"][..], "cannot take targets from gone"),
        (&["none", "-o", "out"], "no .sol file"),
        (&["in/Bank.sol", "-o", "out"], "miesc scan"),
        (&["in", "-o", "in"], "it is also --out"),
        (&["in", "-o", "in/runs/1"], "deep inside it"),
        (&["in", "-o", "out", "--min-severity", "critical"], "raise --fail-on"),
        (&["in", "-o", "taken"], "not a batch's"),
        (&["in", "-o", "out", "--exclude", "["], "not a valid glob"),
        (&["in", "-o", "out", "--only", "nobody"], "no analyzer named"),
        (&["in", "-o", "out", "--format", "json"], "does not apply"),
        (&["in", "-o", "out", "--shard", "0/2"], "from 1 to N"),
        (&["in", "-o", "out", "--memory", "4"], "500M"),
        (&["collect", "in"], "holds no batch"),
    ] {
        tree.run(&[&["batch"], args].concat()).assert_told(2, &[words]);
    }
    assert!(!tree.path("out").exists() && tree.read("taken/summary.json") == "mine");
}

#[test]
fn a_list_from_windows_is_read() {
    let tree = Tree::of(&[("in/a/Bank.sol", FIXED_BANK), ("list.txt", "\"in\\a\\Bank.sol\"\r\n'.\\in\\a'\r\n")]);
    tree.run(&["batch", "list.txt", "--out", "out"]).assert_told(0, &[]);
    assert_eq!(tree.statuses(), ["in/a complete", "in/a/Bank.sol complete"]);
}
