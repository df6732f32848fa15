use crate::*;

#[test]
fn the_log_is_off_until_asked_for_and_leaves_the_report_alone() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("miesc.toml", "exclude = ['Old.sol']")]);
    assert_eq!(tree.run(&["scan"]).stderr, "");
    for args in [["-v", "scan", "--format=json"], ["scan", "--format=json", "--verbose"]] {
        let run = tree.run(&args);
        run.assert_told(1, &["file=\"miesc.toml\"", "exclude=[\"Old.sol\"]", "analyzers=static", "files=1 in_scope=1"]);
        assert!(!run.stderr.contains("DEBUG"), "{run:?}");
        reentrancy(&run.json());
    }
    tree.run(&["scan", "-vv"]).assert_told(1, &["loaded a file path=Bank.sol"]);
}

#[test]
fn the_variable_chooses_levels_by_crate_and_the_flag_overrules_it() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let with = |levels, args| Run::of(tree.command(args).env("MIESC_LOG", levels));
    with("debug", &["scan"]).assert_told(1, &["loaded a file", "planned"]);
    let run = with("miesc_driver::plan=info", &["scan"]);
    assert!(run.stderr.contains("planned") && run.stderr.lines().count() == 1, "{run:?}");
    with("off", &["scan", "-v"]).assert_told(1, &["planned"]);
    for wrong in ["loud", "rmcp=trace", "miesc=loud"] {
        with(wrong, &["scan"]).assert_told(2, &["MIESC_LOG cannot be", wrong]);
    }
}

#[cfg(unix)]
#[test]
fn audited_text_cannot_act_on_the_terminal_or_forge_a_line() {
    let run = Tree::of(&[("a\u{1b}[2J\u{202e}\nforged.sol", BANK)]).run(&["scan", "-vvv"]);
    run.assert_told(1, &["path=a\u{fffd}[2J\u{fffd} forged.sol"]);
    assert!(!run.stderr.contains(['\u{1b}', '\u{202e}']) && !run.stderr.contains("\nforged"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn a_batch_logs_its_workers_and_targets() {
    let run = Tree::of(&[("in/Bank.sol", BANK)]).run(&["-v", "batch", "in", "--out", "out"]);
    run.assert_told(1, &["starting a process", "--worker", "path=Bank.sol status=\"complete\""]);
}
