use super::*;

const COLLECT: [&str; 4] = ["batch", "collect", "--fail-on", "never"];

fn collect(tree: &Tree, args: &[&str]) -> Run {
    tree.run(&[&COLLECT, args].concat())
}

#[test]
fn collected_shards_equal_one_run_and_missing_ones_are_named() {
    let tree = banks(20);
    tree.batch(&["--shard", "2/4"]).assert_told(0, &["Shard 2/4 is finished"]);
    tree.batch(&["--shard", "3/4"]).assert_told(0, &[]);
    collect(&tree, &["out"]).assert_told(3, &["missing or unfinished: 1/4, 4/4"]);
    assert_eq!(read_json(&tree.path("out/summary.json"))["missing_shards"], json!(["1/4", "4/4"]));
    assert!((1..24).contains(&tree.results().len()));

    tree.batch(&["--shard", "1/4"]).assert_told(0, &[]);
    tree.batch(&["--shard", "4/4"]).assert_told(0, &[]);
    collect(&tree, &["--out", "out"]).assert_told(0, &[]);
    tree.assert_equals_unbroken_run("out");
    assert_eq!(tree.analyses(), 20, "copies fall to one shard");
}

#[test]
fn shards_from_machines_that_share_no_folder_are_joined() {
    let (tree, other) = (banks(6), banks(6));
    tree.batch(&["--shard", "1/2"]).assert_told(0, &[]);
    other.batch(&["--shard", "2/2"]).assert_told(0, &[]);
    collect(&tree, &["out", other.path("out").to_str().unwrap(), "--out", "all"]).assert_told(0, &[]);
    tree.assert_equals_unbroken_run("all");
}

#[test]
fn shards_of_other_targets_or_settings_are_not_joined() {
    let tree = banks(6);
    tree.batch(&["--shard", "1/2"]).assert_told(0, &[]);
    tree.run(&["batch", "in", "--out", "seeded", "--shard", "2/2", "--seed", "1"]).assert_told(0, &[]);
    collect(&tree, &["out", "seeded"]).assert_told(2, &["shard 2/2 does not go with shard 1/2", "seed"]);

    tree.write("in/0.sol", FIXED_BANK);
    tree.batch(&["--shard", "2/2"]).assert_told(0, &[]);
    collect(&tree, &["out"]).assert_told(2, &["the targets changed"]);
    tree.batch(&["--shard", "1/2"]).assert_told(0, &[]);
    collect(&tree, &["out"]).assert_told(0, &[]);
    tree.assert_equals_unbroken_run("out");
}
