use super::*;

fn slurm(program: &str, args: &[&str]) -> String {
    let run = Run::of(Command::new(program).args(args));
    run.assert_told(0, &[]);
    run.stdout
}

fn wait_for_empty_queue() {
    wait_until("the queue is empty", || {
        std::thread::sleep(Duration::from_millis(250));
        slurm("squeue", &["--noheader"]).is_empty()
    });
}

#[test]
fn without_slurm_it_says_so() {
    let tree = banks(1);
    Run::of(tree.command(&BATCH).arg("--slurm").env("PATH", "/none")).assert_told(2, &["--slurm needs", "squeue"]);
}

#[test]
#[ignore = "needs root and Slurm: scripts/slurm-cluster cargo test -p miesc --test cli slurm -- --ignored"]
fn a_killed_task_is_submitted_again_and_the_results_equal_one_machine_s() {
    const OUT: &str = "it's 100%a out";
    let tree = banks(400);
    let submit = |extra: &[&str]| {
        let run =
            tree.run(&[&["batch", "in", "--out", OUT, "--fail-on=never", "--slurm", "--shards=4"], extra].concat());
        run.assert_told(0, &[]);
        run.stdout
    };
    let told = submit(&["--sbatch=--hold"]);
    let array = told.split_once("Submitted 4 as job array ").unwrap().1.split_once('.').unwrap().0;
    let again = submit(&[]);
    assert!(again.contains("4 are in the queue") && !again.contains("Submitted"), "{again}");

    let jobs = slurm("squeue", &["--noheader", "--format=%F"]);
    slurm("scontrol", &["release", &jobs.split_whitespace().collect::<Vec<_>>().join(",")]);
    let journal = tree.path(&format!("{OUT}/shards/2-of-4/journal.jsonl"));
    wait_until("task 2 is under way", || fs::read_to_string(&journal).is_ok_and(|text| text.lines().count() > 3));
    slurm("scancel", &["--signal=KILL", "--full", &format!("{array}_2")]);
    wait_for_empty_queue();
    let summary = || read_json(&tree.path(&format!("{OUT}/summary.json")));
    assert_eq!(summary()["missing_shards"], json!(["2/4"]));

    let told = submit(&[]);
    assert!(told.contains("3 of 4 shards are finished") && told.contains("Submitted 1 as"), "{told}");
    wait_for_empty_queue();
    assert_eq!((&summary()["missing_shards"], &summary()["targets"]), (&json!([]), &json!(480)));
    assert!(summary()["resumed"].as_u64().unwrap() >= 3);
    tree.assert_equals_unbroken_run(OUT);
    assert!(submit(&[]).starts_with("4 of 4 shards are finished"));
}
