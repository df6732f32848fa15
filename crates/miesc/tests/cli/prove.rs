//! `miesc prove`, with the real solc. It is installed into a store that outlives the test run.

use crate::*;

const CHEATS: &str = include_str!("proofs/Cheats.t.sol");
const PROOF: &str = "test/Proof.t.sol";

/// One of the fuzzer's protocols, with a test of its harm.
pub(crate) fn protocol(name: &str) -> Tree {
    let (tree, crate_folder) = (Tree::of(&[]), Path::new(env!("CARGO_MANIFEST_DIR")));
    for part in ["common", name].map(|it| crate_folder.join("../fuzz/tests/fuzz/protocols").join(it)) {
        for file in walkdir::WalkDir::new(&part).into_iter().map(Result::unwrap).filter(|it| it.path().is_file()) {
            tree.write(file.path().strip_prefix(&part).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
    }
    tree.write(PROOF, fs::read(crate_folder.join(format!("tests/cli/proofs/{name}.t.sol"))).unwrap());
    tree
}

fn safe() -> Tree {
    Tree::of(&[("foundry.toml", ""), ("src/Safe.sol", include_str!("proofs/Safe.sol")), (PROOF, CHEATS)])
}

pub(crate) fn with_compiler(mut command: Command) -> Command {
    command.envs([("MIESC_HOME", env!("CARGO_TARGET_TMPDIR")), ("MIESC_SOLC", "0.8.39")]);
    command
}

fn prove(tree: &Tree, args: &[&str]) -> Run {
    Run::of(&mut with_compiler(tree.command(&[&["prove"], args].concat())))
}

#[track_caller]
fn assert_shown(run: &Run, code: i32, words: &[&str]) {
    assert!(
        run.code == code && words.iter().all(|word| run.stdout.contains(word)),
        "{words:?}: {}{}",
        run.stdout,
        run.stderr
    );
}

/// A patch that replaces a line of a file with others.
fn patch(tree: &Tree, file: &str, old: &str, new: &str) {
    let source = fs::read_to_string(tree.path(file)).unwrap();
    let (index, line) = source.lines().enumerate().find(|(_, line)| line.contains(old)).unwrap();
    let (number, changed) = (index + 1, line.replace(old, new));
    tree.write("my.patch", format!("--- a/{file}\n+++ b/{file}\n@@ -{number},1 +{number},1 @@\n-{line}\n+{changed}\n"));
}

#[track_caller]
fn assert_proven_until_fixed(name: &str, harm: &str) {
    let tree = protocol(name);
    assert_shown(&prove(&tree, &[PROOF]), 1, &[&format!("proven: {harm}"), "1 test: 1 proven."]);
    assert_shown(&prove(&tree, &[PROOF, "--patch", "fix.patch"]), 0, &["The fix holds"]);
}

#[test]
fn a_contract_of_the_attackers_moves_a_price_with_a_flash_loan() {
    assert_proven_until_fixed("kestrel", "The attacker gains");
}

#[test]
fn an_attacker_takes_a_users_claim() {
    assert_proven_until_fixed("meadow", "The attacker gains 6e10 units of Token, and firm can get out");
}

#[test]
fn an_exit_that_never_works_needs_no_attacker() {
    assert_proven_until_fixed("quarry", "`ExitQueue.complete` can never succeed");
}

#[test]
fn a_stranded_user_needs_no_attacker() {
    assert_proven_until_fixed("tundra", "After `BondPool.leaveEarly`");
}

#[test]
fn rewards_are_claimed_twice() {
    assert_proven_until_fixed("willow", "After `StakedToken.transfer`, `Distributor.claim` fails for alice");
}

#[test]
fn a_trace_shows_time_passing_and_a_revert_after_the_calls_that_led_to_it() {
    let trials = prove(&protocol("quarry"), &[PROOF, "--format", "json"]).json();
    let lines: Vec<_> = items(&trials["tests"][0]["trace"]).map(|line| text(&line["text"])).collect();
    let last = &lines[lines.iter().position(|line| *line == "time passes: 30days").unwrap() + 1..];
    let starts =
        ["alice calls ExitQueue.complete", "ExitQueue calls Reserve.pay", "it reverts", "it reverts", "MIESC replayed"];
    assert!(
        last.len() == starts.len() && last.iter().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{last:#?}"
    );
}

#[test]
fn every_cheat_is_void_with_its_reason() {
    let run = prove(&safe(), &[PROOF, "--match", "Cheats.", "--format", "json"]);
    let (result, mut wrong) = (run.json(), Vec::new());
    let marked: Vec<_> = CHEATS.split("// void: ").skip(1).map(|rest| rest.split_once('\n').unwrap()).collect();
    for (words, code) in &marked {
        let name = format!("Cheats.{}", code.split(['(', ' ']).find(|word| word.starts_with("test_")).unwrap());
        let test = items(&result["tests"]).find(|test| test["name"] == name).unwrap();
        if test["result"] != "void" || !text(&test["reason"]).contains(words) {
            wrong.push(format!("{name}: {} {}", test["result"], test["reason"]));
        }
    }
    assert!(wrong.is_empty() && marked.len() >= 20 && run.code == 3, "{wrong:#?}");
}

#[test]
fn a_broken_test_never_looks_like_safe_code() {
    let tree = safe();
    let harmless = prove(&tree, &[PROOF, "--match", "OwnDeposit"]);
    assert_shown(&harmless, 0, &["the attacker calls Safe.deposit(5e18)", "no harm", "event Note(\"\\x1b[2J\")"]);
    assert_shown(&prove(&tree, &[PROOF, "--match", "Guard"]), 3, &["reverted: ", "not yours", "at src/Safe.sol:46"]);
    prove(&tree, &[PROOF, "--match", "absent"]).assert_told(2, &["declares no public function"]);
    prove(&tree, &["test/absent.sol"]).assert_told(2, &["cannot read test/absent.sol"]);
    for (source, words) in [
        ("contract A { function test_a() public { b(); } }", "Undeclared identifier"),
        ("contract A {\nfunction test_a() public { b() } }", "test/Bad.t.sol:2"),
        ("import './Absent.sol'; contract A { function test_a() public {} }", "test/Absent.sol"),
    ] {
        tree.write("test/Bad.t.sol", source);
        prove(&tree, &["test/Bad.t.sol"]).assert_told(2, &["does not compile", words]);
    }
}

#[test]
fn a_fix_that_only_reverts_or_misses_the_bug_is_refused() {
    let tree = protocol("meadow");
    let review = || prove(&tree, &[PROOF, "--patch", "my.patch"]);
    patch(&tree, "src/Router.sol", "calldata lines) external {", "calldata lines) external { revert NotManager();");
    assert_shown(&review(), 3, &["now reverts: `Router.payroll`", "no longer do: `RouterTest.test_payroll`"]);
    patch(
        &tree,
        "src/Router.sol",
        "calldata lines) external {",
        "calldata lines) external { require(lines.length < 9);",
    );
    assert_shown(&review(), 1, &["still proves a harm"]);
    patch(
        &tree,
        "src/Router.sol",
        "_pay(account, token, lines[i]);",
        "require(lines[i].amount != 60_000e6); _pay(account, token, lines[i]);",
    );
    assert_shown(&review(), 1, &["a variant of `Proof.test_harm` is proven"]);
    patch(&tree, PROOF, "router.payroll(firm, usdc, lines);", "");
    review().assert_told(2, &["changes the test that is to judge it"]);

    let tree = protocol("quarry");
    patch(
        &tree,
        "src/ExitQueue.sol",
        "function complete(uint256 id) external {",
        "function complete(uint256 id) external { require(id > 999);",
    );
    assert_shown(&prove(&tree, &[PROOF, "--patch", "my.patch"]), 3, &["fail for an honest user: `ExitQueue.complete`"]);
}

#[test]
fn a_patch_fits_whatever_the_line_ends_and_wherever_it_is_run_from() {
    let tree = protocol("meadow");
    let saved = |name: &str| format!("\u{feff}{}", fs::read_to_string(tree.path(name)).unwrap().replace('\n', "\r\n"));
    tree.write("my fixes/réparé.diff", saved("fix.patch"));
    tree.write("src/Router.sol", saved("src/Router.sol"));
    let mut elsewhere = with_compiler(tree.command(&["prove", "../test/Proof.t.sol", "--patch", "réparé.diff"]));
    assert_shown(&Run::of(elsewhere.current_dir(tree.path("my fixes"))), 0, &["The fix holds"]);

    tree.write("src/Router.sol", saved("src/Router.sol").replace("payroll", "wages"));
    prove(&tree, &[PROOF, "--patch", "fix.patch"]).assert_told(2, &["does not fit"]);
    prove(&tree, &[PROOF, "--patch", "foundry.toml"]).assert_told(2, &["the patch"]);
}

#[test]
fn the_fuzzers_own_tests_are_proofs_and_review_a_fix() {
    let tree = protocol("meadow");
    let audit = ["audit", "--only", "fuzz", "--fuzz-runs", "131072", "--emit-tests", "test/proofs"];
    Run::of(&mut with_compiler(tree.command(&audit))).assert_told(1, &[]);
    let emitted = fs::read_dir(tree.path("test/proofs")).unwrap().next().unwrap().unwrap().path();
    assert_shown(&prove(&tree, &[emitted.to_str().unwrap()]), 1, &["1 proven"]);
    assert_shown(&prove(&tree, &[emitted.to_str().unwrap(), "--patch", "fix.patch"]), 0, &["The fix holds"]);
}

#[test]
fn an_auditors_finding_is_proven_only_at_a_line_that_ran_on_this_machine_and_this_code() {
    let tree = protocol("meadow");
    let run = |args: &[&str]| Run::of(&mut with_compiler(tree.command(args)));
    let add = |title, at| run(&["triage", "add", "--title", title, "--severity", "high", "--at", at, "--proof", PROOF]);
    add("Open payroll", "src/Router.sol:48-52").assert_told(0, &["added as proven"]);
    add("Elsewhere", "src/Router.sol:31").assert_told(0, &["never runs src/Router.sol:31", "not proven"]);
    let levels = |report: Value| {
        let level =
            |title| items(&report["findings"]).find(|it| it["title"] == title).unwrap()["evidence"]["level"].clone();
        ["Open payroll", "Elsewhere"].map(level)
    };
    let scan = ["scan", "--format", "json"];
    assert_eq!(levels(run(&scan).json()), ["proven", "flagged"]);
    assert!(run(&["scan", "--format", "markdown"]).stdout.contains("router.payroll(firm, usdc, lines);"));
    assert_eq!(levels(tree.scan(&[]).1), ["flagged", "flagged"], "another machine has only the file's word");
    assert_eq!(levels(tree.scan(&["--triage", "miesc-triage.jsonl"]).1), ["proven", "flagged"]);
    tree.write("src/Custody.sol", fs::read_to_string(tree.path("src/Custody.sol")).unwrap().replace("-=", "+="));
    assert_eq!(levels(run(&scan).json()), ["flagged", "flagged"]);
}
