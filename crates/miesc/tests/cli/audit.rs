//! The real Slither, Solhint and solc are installed on first use, into a store that outlives the test run.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use crate::*;

const AUDIT: [&str; 3] = ["audit", "--format", "json"];

fn with_real_tools(tree: &Tree, args: &[&str]) -> Run {
    let run = |args: &[&str]| Run::of(tree.command(args).env("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")));
    run(&["tools", "install", "slither", "solhint"]).assert_told(0, &[]);
    // Pinned, since a compiler that another test fetches meanwhile could be chosen the next time.
    let audit = run(&[&AUDIT[..], &["--solc", "0.8.19", "--only", "static,slither,solhint"], args].concat());
    assert_eq!(statuses(&audit.json()), ["static ok", "slither ok", "solhint ok"], "{}", audit.stderr);
    audit
}

/// An audit of the bank in which the only tool on `PATH` is a `solhint` that runs `script`.
fn with_broken_tool(tree: &Tree, script: &str, args: &[&str]) -> Command {
    tree.write("Bank.sol", BANK);
    tree.write("../bin/solhint", format!("#!/bin/sh\n[ \"$1\" = --version ] && echo 6.2.4 && exit\n{script}\n"));
    fs::set_permissions(tree.path("../bin/solhint"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = tree.command(&[&AUDIT[..], &["--fail-on", "never", "--layers", "1"], args].concat());
    command.env("PATH", tree.path("../bin"));
    command
}

fn statuses(report: &Value) -> Vec<String> {
    let first_layer = items(&report["analyzers"]).filter(|run| run["layer"] == 1);
    first_layer.map(|run| format!("{} {}", text(&run["name"]), text(&run["status"]))).collect()
}

fn wait_until_running(command_line: &str, count: usize) {
    let running = || {
        let listing = Run::of(Command::new("ps").args(["-A", "-o", "args="])).stdout;
        listing.lines().filter(|line| line.trim() == command_line).count()
    };
    let give_up = Instant::now() + Duration::from_mins(1);
    while running() != count {
        assert!(Instant::now() < give_up, "{} of `{command_line}` are running, not {count}", running());
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn the_bank_is_one_finding_from_two_analyzers_and_the_second_audit_is_cached() {
    let tree = Tree::of(&[]);
    // The cache outlives the test run too, so the source has to be new.
    tree.write("Bank.sol", format!("{BANK}// {:?}\n", SystemTime::now()));
    let is_cached = |args: &[&str]| {
        let run = with_real_tools(&tree, args);
        let mut report = run.json();
        assert_eq!((run.code, serious(&report)), (1, vec!["reentrancy Bank.sol:18".to_owned()]));
        assert_eq!(report["findings"][0]["detected_by"], json!(["static", "slither"]));
        assert_eq!(report["findings"][0]["id"], tree.scan(&[]).1["findings"][0]["id"]);
        report["analyzers"][1]["cached"].take()
    };
    assert_eq!([is_cached(&[]), is_cached(&[]), is_cached(&["--no-cache"])], [false, true, false]);
    assert_eq!(fs::read_dir(tree.path("")).unwrap().count(), 1, "the audited tree was written to");
}

#[test]
fn the_bank_is_proven_with_no_external_analyzer_and_the_text_shows_the_steps() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let args =
        ["audit", "--only", "static,fuzz", "--solc", "0.8.19", "--fuzz-runs", "8192", "--emit-tests", "proofs/new"];
    let run = Run::of(tree.command(&args).env("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")));
    let shown = [
        "critical[reentrancy]: `withdraw` sends ether",
        "= evidence: proven by static, fuzz",
        "= step: 3. the outsider's contract calls VulnerableBank.withdraw() and, when that calls it, calls",
        "= harm: An outsider takes 1 ether",
        "= balance: the outsider's contract: 1000 -> 1001 ether",
        "= assumed: each person",
        "Analyzers: static, fuzz",
    ];
    assert!(run.code == 1 && shown.iter().all(|line| run.stdout.contains(line)), "{run:?}");
    assert!(tree.path("proofs/new/VulnerableBank_withdraw_reentrancy.t.sol").exists());
}

#[test]
fn fuzzing_flags_that_cannot_work_are_refused_before_any_analysis() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    tree.run(&["audit", "--fuzz-runs", "0"]).assert_told(2, &["--fuzz-runs"]);
    tree.run(&["audit", "--skip", "fuzz", "--emit-tests", "out"]).assert_told(2, &["needs the analyzer `fuzz`"]);
    tree.run(&["audit", "--emit-tests", "Bank.sol"]).assert_told(2, &["cannot make Bank.sol"]);
}

#[test]
fn the_fixed_bank_passes() {
    let run = with_real_tools(&Tree::of(&[("Bank.sol", FIXED_BANK)]), &[]);
    assert_eq!((run.code, serious(&run.json())), (0, vec![]));
}

#[test]
fn a_missing_tool_matters_only_if_it_is_named() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK)]);
    let audit = |args: &[&str]| Run::of(tree.command(&[&AUDIT[..], args].concat()).env("PATH", ""));
    let run = audit(&["--layers", "1"]);
    assert_eq!(run.code, 0);
    assert_eq!(statuses(&run.json())[..3], ["static ok", "slither skipped", "solhint skipped"]);
    audit(&["--only", "static,slither"]).assert_told(3, &["slither", "miesc tools install slither"]);
}

#[test]
fn a_crashing_tool_costs_no_other_findings() {
    let run = Run::of(&mut with_broken_tool(&Tree::of(&[]), "echo 'out of cheese' >&2; exit 70", &[]));
    run.assert_told(3, &["solhint failed", "out of cheese", "--skip solhint"]);
    assert_eq!(serious(&run.json()), ["reentrancy Bank.sol:18"]);
}

#[test]
fn a_time_out_ends_the_whole_process_tree_and_keeps_what_was_found() {
    let sleep = format!("sleep 600.1{}", std::process::id());
    let run = Run::of(&mut with_broken_tool(&Tree::of(&[]), &format!("{sleep} & {sleep}"), &["--budget", "3s"]));
    run.assert_told(3, &["solhint timed out", "--budget"]);
    assert_eq!(serious(&run.json()), ["reentrancy Bank.sol:18"]);
    wait_until_running(&sleep, 0);
}

#[test]
fn a_signal_ends_the_whole_process_tree_and_still_gives_a_report() {
    ["-INT", "-TERM"].into_iter().chain(cfg!(target_os = "linux").then_some("-HUP")).for_each(interrupt);
}

#[test]
fn scratch_copies_are_private_and_those_of_a_killed_run_are_swept() {
    let tree = Tree::of(&[("../tmp/.keep", "")]);
    let scratch =
        || -> Vec<_> { fs::read_dir(tree.path("../tmp")).unwrap().flatten().filter(|it| it.path().is_dir()).collect() };
    let audit = |script: &str| {
        with_broken_tool(&tree, script, &[]).env("TMPDIR", tree.path("../tmp")).stdout(Stdio::null()).spawn().unwrap()
    };
    let sleep = format!("sleep 600.3{}", std::process::id());
    let mut killed = audit(&sleep);
    wait_until_running(&sleep, 1);
    audit("exit 1").wait().unwrap();
    let modes: Vec<_> =
        scratch().iter().map(|folder| folder.metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o700], "that of the run which is under way");

    killed.kill().and_then(|()| killed.wait()).unwrap();
    wait_until_running(&sleep, 0);
    assert_eq!(scratch().len(), 1);
    audit("exit 1").wait().unwrap();
    assert_eq!(scratch().len(), 0);
}

#[test]
fn a_missing_temporary_folder_is_named_as_the_cause() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK)]);
    let mut audit = tree.command(&["audit", "--only", "static,fuzz", "--solc", "0.8.19", "--no-cache"]);
    let run = Run::of(audit.env("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")).env("TMPDIR", tree.path("../gone")));
    run.assert_told(3, &["cannot use the temporary folder", "TMPDIR"]);
}

fn interrupt(signal: &str) {
    let tree = Tree::of(&[]);
    let sleep = format!("sleep 600.2{}", std::process::id());
    let mut command = with_broken_tool(&tree, &format!("{sleep} & {sleep}"), &[]);
    let audit = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until_running(&sleep, 2);
    assert!(Command::new("kill").args([signal, &audit.id().to_string()]).status().unwrap().success());

    let run = Run::from(audit.wait_with_output().unwrap());
    // On a busy machine the signal can come before `static` has examined anything.
    let report = run.json();
    let is_empty_handed = report["coverage"]["files_examined"][0].is_null() && report["findings"][0].is_null();
    run.assert_told(if is_empty_handed { 2 } else { 3 }, &["solhint was cancelled"]);
    assert_eq!(report["complete"], false);
    wait_until_running(&sleep, 0);
}
