use std::process::Stdio;

use serde_json::json;

use crate::*;

#[test]
fn the_bank_has_one_serious_finding_and_its_twin_none() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("Fixed.sol", FIXED_BANK)]);
    let (code, report) = tree.scan(&["Bank.sol"]);
    assert_eq!((code, serious(&report)), (1, vec!["reentrancy Bank.sol:18".to_owned()]));
    assert_eq!([&report["schema_version"], &report["complete"]], [&json!(1), &json!(true)]);
    assert_eq!(report["coverage"]["files_examined"], json!(["Bank.sol"]));

    let finding = &report["findings"][0];
    assert_eq!([&finding["location"]["contract"], &finding["location"]["function"]], ["VulnerableBank", "withdraw"]);
    assert_eq!(finding["detected_by"], json!(["static"]));
    let classes = &finding["classifications"];
    assert_eq!(
        [&classes["swc_id"], &classes["cwe_id"], &classes["owasp"]],
        ["SWC-107", "CWE-841", "SC08:2026-Reentrancy"]
    );
    assert_eq!(classes["owasp_editions"][0], "SC01:2023-Reentrancy");

    let (code, report) = tree.scan(&["Fixed.sol"]);
    assert_eq!((code, serious(&report)), (0, vec![]));
}

#[test]
fn text_is_coloured_only_on_request_and_counts_what_it_does_not_show() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let Run { stdout, stderr, .. } = tree.run(&["scan"]);
    assert!(stdout.starts_with("high[reentrancy]") && stdout.contains("--> Bank.sol:18:"), "{stdout}");
    assert!(stdout.contains("below Medium") && !stdout.contains("[floating-pragma]"), "{stdout}");
    assert!(!stdout.contains('\u{1b}') && stderr.is_empty(), "{stderr}");

    assert!(tree.run(&["scan", "--min-severity", "informational"]).stdout.contains("[floating-pragma]"));
    assert!(Run::of(tree.command(&["scan"]).env("CLICOLOR_FORCE", "1")).stdout.contains('\u{1b}'));
}

#[test]
fn the_exit_code_follows_fail_on_and_not_what_is_listed() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    assert_eq!(["never", "critical", "HIGH", "low"].map(|level| tree.scan(&["--fail-on", level]).0), [0, 0, 1, 1]);

    let (code, report) = tree.scan(&["--min-severity", "critical"]);
    assert_eq!((code, &report["findings"], &report["summary"]["by_severity"]["High"]), (1, &json!([]), &json!(1)));
}

#[test]
fn findings_do_not_depend_on_the_number_of_threads() {
    let tree = Tree::of(&[]);
    (0..12).for_each(|n| tree.write(&format!("{n}/Bank.sol"), BANK));
    let [one, many] = ["1", "8"].map(|jobs| {
        let mut findings = tree.scan(&["--jobs", jobs]).1["findings"].take();
        findings.as_array_mut().unwrap().iter_mut().for_each(|finding| finding["metadata"] = Value::Null);
        findings
    });
    assert!(items(&one).count() >= 12);
    assert_eq!(one, many);
}

#[test]
fn an_output_file_gets_its_format_from_its_name_and_is_replaced_whole() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("out.sarif", &"old".repeat(200_000))]);
    let run = tree.run(&["scan", "--output", "out.sarif"]);
    run.assert_told(1, &["1 High"]);
    assert_eq!(run.stdout, "");
    assert_eq!(read_json(&tree.path("out.sarif"))["runs"][0]["results"][0]["ruleId"], "reentrancy");

    tree.run(&["scan", "--output", "out.txt"]);
    assert!(fs::read_to_string(tree.path("out.txt")).unwrap().contains("informational[floating-pragma]"));
}

#[test]
fn the_report_never_overwrites_the_input() {
    let bundle = json!({ "language": "Solidity", "sources": { "Bank.sol": { "content": BANK } } }).to_string();
    let tree = Tree::of(&[("Bank.sol", BANK), ("input.json", &bundle)]);
    tree.run(&["scan", "--output", "Bank.sol"]).assert_told(2, &["would overwrite Bank.sol"]);
    tree.run(&["scan", "input.json", "--output", "./input.json"]).assert_told(2, &["would overwrite"]);
    tree.run(&["scan", "--output", "no/folder.json"]).assert_told(2, &["cannot write the report to no/folder.json"]);
    assert_eq!(serious(&tree.scan(&["Bank.sol", "input.json"]).1).len(), 2);
}

#[test]
fn sarif_paths_start_at_the_repository_s_root() {
    let tree = Tree::of(&[(".git/HEAD", ""), ("app/my src/Bank.sol", BANK)]);
    let log = Run::of(tree.command(&["scan", "--format", "sarif"]).current_dir(tree.path("app"))).json();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "app/my%20src/Bank.sol");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(tree.command(&["scan"]).stdout(Stdio::from(writer)));
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn wrong_usage_names_the_cause_and_writes_no_report() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let mistakes: [(&[&str], &str); 9] = [
        (&["scan", "--format", "xml"], "sarif"),
        (&["scan", "--fail-on", "severe"], "never"),
        (&["scan", "--jobs", "0"], "--jobs"),
        (&["scan", "--exclude", "a[b"], "glob"),
        (&["scan", "--remap", "nonsense"], "PREFIX=FOLDER"),
        (&["scan", "--scope", "gone.txt"], "gone.txt"),
        (&["audit", "--only", "slyther"], "slither"),
        (&["audit", "--layers", "8"], "1 to 7"),
        (&["audit", "--budget", "10"], "10m"),
    ];
    for (args, word) in mistakes {
        let run = tree.run(args);
        run.assert_told(2, &[word]);
        assert_eq!(run.stdout, "");
    }
}
