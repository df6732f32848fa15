use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use super::*;

fn start(tree: &Tree) -> Child {
    tree.command(&BATCH).args(["--jobs", "2"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn killed_at_twenty_random_moments_it_loses_and_repeats_nothing() {
    const DISTINCT: usize = 300;
    let (tree, mut random) = (banks(DISTINCT), fastrand::Rng::with_seed(0));
    let mut kills = 0;
    while kills < 20 {
        let (mut batch, enough) = (start(&tree), tree.analyses() + random.usize(0..DISTINCT / 15));
        wait_until("it is time to kill", || tree.analyses() >= enough || batch.try_wait().unwrap().is_some());
        std::thread::sleep(Duration::from_micros(random.u64(0..20_000)));
        batch.kill().unwrap();
        kills += usize::from(batch.wait().unwrap().signal().is_some());
        if tree.path("out/summary.json").exists() {
            tree.assert_equals_unbroken_run("out");
        }
    }
    let before = tree.analyses();
    tree.batch(&[]).assert_told(0, &[]);
    tree.assert_equals_unbroken_run("out");
    assert_eq!((tree.counts(["targets"]), tree.analyses()), ([360], DISTINCT));
    assert!(before > 0 && tree.counts(["resumed"])[0] >= before as u64);
}

#[test]
fn a_rerun_analyses_only_what_is_new_changed_or_torn() {
    let tree = banks(4);
    tree.batch(&["--jobs", "1"]).assert_told(0, &[]);
    tree.batch(&[]).assert_told(0, &[]);
    assert_eq!((tree.counts(["targets", "resumed"]), tree.analyses()), ([5, 5], 4));

    let journal = "out/shards/1-of-1/journal.jsonl";
    tree.write(journal, tree.read(journal).trim_end());
    tree.write("in/1.sol", BANK);
    tree.write("in/new.sol", FIXED_BANK);
    fs::remove_file(tree.path("in/2.sol")).unwrap();
    tree.batch(&[]).assert_told(0, &[]);
    assert_eq!(tree.counts(["targets", "resumed"]), [5, 2]);
    tree.assert_equals_unbroken_run("out");
}

#[test]
fn other_settings_are_not_mixed_in() {
    let tree = banks(1);
    tree.batch(&[]).assert_told(0, &[]);
    tree.batch(&["--min-severity", "high"]).assert_told(2, &["min-severity: unset, and not high", "another --out"]);
    tree.batch(&["--shard", "1/2"]).assert_told(2, &["in 1 shard(s), and not in 2"]);
    assert_eq!(tree.counts(["complete"]), [2]);
}

#[test]
fn an_interrupted_batch_blames_no_target() {
    let tree = Tree::of(&[("in/Bank.sol", BANK), ("in/Slow.sol", &slow_contract(50_000))]);
    let batch = start(&tree);
    wait_until("the bank is analysed", || tree.analyses() > 0);
    assert!(Command::new("kill").arg(batch.id().to_string()).status().unwrap().success());
    Run::from(batch.wait_with_output().unwrap()).assert_told(3, &["interrupted after 1 of 2", "resumes"]);
    assert!(tree.analyses() == 1 && !tree.path("out/summary.json").exists());
}

#[test]
fn two_runs_at_once_take_turns() {
    let tree = banks(10);
    for batch in [start(&tree), start(&tree)] {
        Run::from(batch.wait_with_output().unwrap()).assert_told(0, &[]);
    }
    assert_eq!(tree.analyses(), 10);
    tree.assert_equals_unbroken_run("out");
}

#[test]
fn a_run_s_turn_lasts_until_its_results_are_written() {
    let (tree, collection) = (banks(2), "out/shards/collect.lock");
    tree.write(collection, "");
    let collection = fs::File::open(tree.path(collection)).unwrap();
    collection.lock().unwrap();
    let first_words = |batch: &mut Child| {
        let mut stderr = BufReader::new(batch.stderr.as_mut().unwrap()).lines();
        stderr.next().unwrap().unwrap()
    };

    let mut first = start(&tree);
    assert!(first_words(&mut first).starts_with("Went through"));
    let mut second = start(&tree);
    let told = first_words(&mut second);
    collection.unlock().unwrap();
    for batch in [first, second] {
        Run::from(batch.wait_with_output().unwrap()).assert_told(0, &[]);
    }
    assert!(told.starts_with("Waiting for another run"), "{told}");
}
