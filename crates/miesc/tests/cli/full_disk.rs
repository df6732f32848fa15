//! A limit on the size of files fails a write halfway, as a full disk does.

use std::fs::File;
use std::process::Stdio;

use crate::*;

/// Runs with no file larger than `blocks` of 512 bytes.
fn cramped(tree: &Tree, blocks: usize, args: &[&str]) -> Run {
    let (miesc, mut shell) = (tree.command(args), Command::new("sh"));
    shell.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]).arg(miesc.get_program());
    let variables = miesc.get_envs().filter_map(|(name, value)| Some((name, value?)));
    Run::of(shell.args(args).envs(variables).current_dir(tree.path("")))
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.collect();
    names.sort();
    names
}

#[test]
fn a_report_or_settings_file_is_whole_or_not_there() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("old.json", "the last report")]);
    for name in ["old.json", "new.json"] {
        cramped(&tree, 1, &["scan", "--output", name]).assert_told(2, &["cannot write the report", name]);
    }
    cramped(&tree, 1, &["init"]).assert_told(2, &["cannot write miesc.toml"]);
    assert_eq!(names_in(&tree.path("")), ["Bank.sol", "old.json"]);
    assert_eq!(fs::read_to_string(tree.path("old.json")).unwrap(), "the last report");
}

#[test]
fn a_batch_stops_and_resumes_when_there_is_room() {
    let tree = Tree::of(&[]);
    (0..8).for_each(|n| tree.write(&format!("in/{n}.sol"), format!("{BANK}// {}", n % 2)));
    let batch = ["batch", "in", "--out", "out"];
    cramped(&tree, 1, &batch).assert_told(2, &["cannot write", "journal.jsonl", "resumes"]);
    cramped(&tree, 12, &batch).assert_told(2, &["cannot write out/results.jsonl"]);
    assert_eq!(names_in(&tree.path("out")), ["shards"]);
    tree.run(&batch).assert_told(1, &[]);
    assert_eq!(read_json(&tree.path("out/summary.json"))["resumed"], 8);
}

#[test]
fn full_or_closed_standard_streams_cause_no_panic() {
    let tree = Tree::of(&[("in/Bank.sol", BANK), ("in/Broken.sol", "contract {")]);
    let full = || File::create("/dev/full").unwrap();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for args in [&["scan", "--format", "json"][..], &["scan"], &["scan", "-v"], &["batch", "in", "--out", "out"]] {
        Run::of(tree.command(args).stdout(full())).assert_told(2, &["cannot write to standard output", "No space"]);
        assert_eq!(Run::of(tree.command(args).stdout(closed()).stderr(closed())).code, 1);
        assert_eq!(Run::of(tree.command(args).stderr(full())).code, 1);
    }
}
