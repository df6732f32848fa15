use crate::*;

const FILE: &str = "miesc-triage.jsonl";

fn pings(name: &str) -> String {
    let functions = "function f(address a) external { a.call(''); }\nfunction g(address a) external { a.call(''); }";
    format!("pragma solidity 0.8.30; contract {name} {{\n{functions}\n}}")
}

/// A project, and the ids of its unchecked calls: two in `src`, then two in `src old`.
fn project() -> (Tree, Vec<String>) {
    let tree = Tree::of(&[("src/A.sol", &pings("A")), ("src old/B.sol", &pings("B")), ("src/Bank.sol", BANK)]);
    let ids = calls(&tree).iter().map(|finding| text(&finding["id"]).to_owned()).collect();
    (tree, ids)
}

fn calls(tree: &Tree) -> Vec<Value> {
    let report = tree.scan(&[]).1;
    let mut calls: Vec<_> = items(&report["findings"]).filter(|it| it["type"] == "unchecked-call").cloned().collect();
    calls.sort_by_key(|it| (text(&it["location"]["contract"]).to_owned(), it["location"]["line"].as_u64()));
    calls
}

fn statuses(tree: &Tree) -> Vec<String> {
    calls(tree).iter().map(|finding| text(&finding["status"]).to_owned()).collect()
}

fn set(tree: &Tree, args: &[&str]) -> Run {
    tree.run(&[&["triage", "set"], args].concat())
}

#[test]
fn several_ids_are_decided_together_or_not_at_all() {
    let (tree, ids) = project();
    set(&tree, &[&ids[0], "0000", "accepted"]).assert_told(2, &["no finding 0000"]);
    set(&tree, &[&ids[0], "acepted"]).assert_told(2, &["neither an id nor a decision"]);
    set(&tree, &["accepted"]).assert_told(2, &["--rule"]);
    assert!(!tree.path(FILE).exists());
    set(&tree, &[&ids[0], &format!("{},{}", &ids[2][6..12], ids[3]), "accepted"])
        .assert_told(0, &["3 findings: accepted"]);
    assert_eq!(statuses(&tree), ["accepted", "open", "accepted", "accepted"]);
    tree.run(&["triage", "clear", &ids[0], &ids[2]]).assert_told(0, &["2 findings: cleared"]);
    assert_eq!(statuses(&tree), ["open", "open", "open", "accepted"]);
}

#[test]
fn a_rule_or_a_folder_is_decided_without_losing_earlier_decisions() {
    let (tree, ids) = project();
    set(&tree, &["--rule", "uncheked-call", "accepted"]).assert_told(2, &["uncheked-call"]);
    set(&tree, &["--in", "sr", "accepted"]).assert_told(2, &["no finding lies in sr"]);
    set(&tree, &[&ids[0], "confirmed"]).assert_told(0, &[]);
    set(&tree, &["--rule", "SWC-104", "--in", "./src/", "accepted"]).assert_told(0, &["already: 1", "--overwrite"]);
    assert_eq!(statuses(&tree), ["confirmed", "accepted", "open", "open"]);
    assert_eq!(reentrancy(&tree.scan(&[]).1)["status"], "open");

    set(&tree, &["--rule", "unchecked-call", "false-positive", "--overwrite"]).assert_told(0, &["4 findings"]);
    tree.write("miesc.toml", "");
    Run::of(tree.command(&["triage", "clear", "--in", "."]).current_dir(tree.path("src old"))).assert_told(0, &[]);
    assert_eq!(statuses(&tree), ["false-positive", "false-positive", "open", "open"]);
}

#[test]
fn a_duplicate_is_closed_only_while_its_original_is_reported() {
    let (tree, ids) = project();
    set(&tree, &[&ids[0], "--duplicate-of", &ids[0]]).assert_told(2, &["of itself"]);
    set(&tree, &["--rule", "unchecked-call", "--duplicate-of", &ids[0]]).assert_told(0, &["3 findings: duplicate"]);
    set(&tree, &[&ids[0], "--duplicate-of", &ids[1]]).assert_told(2, &["is a duplicate itself"]);
    let report = tree.run(&["scan", "--format", "markdown"]).stdout;
    assert!(report.contains("**Also at:**") && !report.contains("M-2"), "{report}");

    fs::rename(tree.path("src/A.sol"), tree.path("src/Renamed.sol")).unwrap();
    let renamed = text(&calls(&tree)[0]["id"]).to_owned();
    set(&tree, &[&renamed, "confirmed"]).assert_told(0, &[]);
    assert_eq!(statuses(&tree), ["confirmed", "duplicate", "duplicate", "duplicate"]);
    assert_eq!(calls(&tree)[3]["triage"]["duplicate_of"], renamed);

    tree.write("src/Renamed.sol", pings("A").replacen("a.call('');", "", 1));
    assert_eq!(statuses(&tree), ["open"; 3]);
    assert_eq!(calls(&tree)[0]["triage"]["overruled"], "original_gone");
}

#[test]
fn two_branches_that_make_each_the_other_s_duplicate_hide_nothing() {
    let (tree, ids) = project();
    let branch = |[duplicate, original]: [usize; 2]| {
        tree.write(FILE, "");
        set(&tree, &[&ids[duplicate], "--duplicate-of", &ids[original]]).assert_told(0, &[]);
        let lines = fs::read_to_string(tree.path(FILE)).unwrap();
        lines
            .lines()
            .filter(|line| !line.starts_with(&format!("{{\"id\":\"{}", ids[original])))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let union = [[0, 1], [1, 0]].map(branch).join("\n");
    assert!(union.starts_with("{\"miesc_triage_version\":2}"), "{union}");
    tree.write(FILE, union);
    assert_eq!(statuses(&tree), ["open"; 4]);
}
