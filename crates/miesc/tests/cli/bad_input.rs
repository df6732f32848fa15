use crate::*;

/// The trouble is told, the run is incomplete, and a sound file beside it is still analysed.
#[track_caller]
fn assert_costs_only_itself(name: &str, content: impl AsRef<[u8]>, words: &[&str]) {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    tree.write(name, content);
    let run = tree.run(&["scan", "--format", "json", "--fail-on", "never"]);
    run.assert_told(3, &[&[name], words].concat());
    assert_eq!(run.json()["complete"], false);
    assert_eq!(serious(&run.json()), ["reentrancy Bank.sol:18"]);

    let run = tree.run(&["scan"]);
    assert!(run.code == 1 && run.stdout.contains("Incomplete"), "{run:?}");
}

#[test]
fn nothing_to_analyse_still_gives_a_report() {
    let tree = Tree::of(&[("empty/notes.md", "")]);
    for (path, words) in [("gone", ["no such file", "spelling"]), ("empty", ["no Solidity files", "name a folder"])] {
        let run = tree.run(&["scan", path, "--format", "json"]);
        run.assert_told(2, &words);
        assert_eq!(run.json()["complete"], false);
        let log = tree.run(&["scan", path, "--format", "sarif"]).json();
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], false);
        assert!(tree.run(&["scan", path]).stdout.ends_with("Nothing was analysed.\n"));
    }
}

#[test]
fn a_missing_path_beside_a_good_one() {
    Tree::of(&[("Fixed.sol", FIXED_BANK)]).run(&["scan", "Fixed.sol", "Gone.sol"]).assert_told(3, &["Gone.sol"]);
}

#[test]
fn a_syntax_error_costs_only_its_statement() {
    assert_costs_only_itself("Broken.sol", "contract B {\n uint x = ; }", &[":2:11: syntax error", "correct it"]);

    let (_, report) = Tree::of(&[("Bank.sol", &BANK.replace("totalDeposits += msg.value", "+= ("))]).scan(&[]);
    assert_eq!(serious(&report), ["reentrancy Bank.sol:18"]);
    assert_eq!(report["analyzers"][0]["status"], "partial");
}

#[test]
fn an_unresolved_import() {
    assert_costs_only_itself("User.sol", "import '@gone/A.sol';", &["@gone/A.sol", "--remap"]);
}

#[test]
fn contradictory_pragmas() {
    assert_costs_only_itself("Old.sol", "pragma solidity ^0.6.0; import './Bank.sol';", &["no compiler satisfies"]);
}

#[test]
fn a_binary_file() {
    assert_costs_only_itself("Image.sol", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &["not a text file", "--exclude"]);
}

#[test]
fn a_file_over_the_limit() {
    assert_costs_only_itself("Huge.sol", vec![b' '; 17 << 20], &["16 MB"]);
}

#[test]
fn ten_thousand_nested_brackets() {
    let [open, close] = ["(", ")"].map(|bracket| bracket.repeat(10_000));
    assert_costs_only_itself("Deep.sol", format!("contract D {{ uint x = {open}1{close}; }}"), &["256"]);
}

#[test]
fn the_deepest_code_that_parses_is_analysed() {
    let [open, close] = ["if (a > 0) {", "}"].map(|part| part.repeat(120));
    let sum = vec!["a"; 1500].join(" + ");
    let code = format!("contract D {{ uint t; function f(uint a) external {{ {open} t = {sum}; {close} }} }}");
    let (_, report) = Tree::of(&[("Deep.sol", &code)]).scan(&[]);
    assert_eq!(report["complete"], true, "{}", report["coverage"]);
}

#[cfg(unix)]
#[test]
fn a_link_loop_is_a_warning() {
    let tree = Tree::of(&[("src/Bank.sol", BANK)]);
    std::os::unix::fs::symlink(".", tree.path("src/again")).unwrap();
    assert_eq!(serious(&tree.scan(&[]).1), ["reentrancy src/Bank.sol:18"]);
    let run = tree.run(&["scan", "--fail-on", "never"]);
    assert!(run.code == 0 && run.stdout.contains("warning: src/again: a symbolic link"), "{run:?}");
}

#[test]
fn a_bundle_s_paths_stay_inside_it() {
    let bundle = serde_json::json!({ "sources": { "../../Bank.sol": { "content": BANK } } });
    let (_, report) = Tree::of(&[("input.json", &bundle.to_string())]).scan(&["input.json"]);
    let found = serious(&report);
    assert!(found.len() == 1 && !found[0].contains(".."), "{found:?}");
}

#[test]
fn how_a_file_is_saved_changes_no_finding() {
    let source = BANK.replace("Pays before", "Pays a café before");
    let utf16 = || "\u{feff}".encode_utf16().chain(source.encode_utf16());
    let findings = |folder: &str, bytes: Vec<u8>| {
        let tree = Tree::of(&[]);
        tree.write(&format!("{folder}/Bank.sol"), bytes);
        let (code, report) = tree.scan(&[folder]);
        let identity = |f: &Value| [&f["id"], &f["location"]["line"], &f["location"]["column"]].map(Value::clone);
        (code, items(&report["findings"]).map(identity).collect::<Vec<_>>())
    };
    let clean = findings("src", source.clone().into());
    assert_eq!(clean.0, 1);
    for (folder, bytes) in [
        ("with a BOM", format!("\u{feff}{source}").into()),
        ("UTF-16 LE", utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 BE", utf16().flat_map(u16::to_be_bytes).collect()),
        ("CRLF", source.replace('\n', "\r\n").into()),
        ("Latin-1 é", source.chars().map(|c| c as u8).collect()),
    ] {
        assert_eq!(findings(folder, bytes), clean, "{folder}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_s_name_stays_text() {
    let tree = Tree::of(&[("\u{1b}]0;x\u{7}\u{202e}.sol", &format!("{BANK} import '\\x1b[2J';"))]);
    for format in ["text", "json", "sarif"] {
        let Run { code, stdout, stderr } = tree.run(&["scan", "--format", format]);
        assert!(code == 1 && !(stdout + &stderr).contains(['\u{1b}', '\u{7}', '\u{202e}']), "{format}");
    }
}

#[test]
fn an_idle_exclusion_is_told_unless_it_is_for_the_rest_of_the_project() {
    let tree = Tree::of(&[("src/Fixed.sol", FIXED_BANK), ("miesc.toml", "exclude = ['*Mock.sol']")]);
    for (args, warnings) in [(&[][..], 1), (&["src/Fixed.sol"], 0), (&["src/Fixed.sol", "--exclude", "typo"], 1)] {
        let (code, report) = tree.scan(args);
        assert_eq!((code, items(&report["coverage"]["problems"]).count()), (0, warnings), "{args:?}");
    }
}

#[test]
fn incomplete_sarif_can_be_uploaded_and_stays_incomplete_when_it_is_merged() {
    let tree = Tree::of(&[("A.sol", "import './Gone.sol'; contract A {}")]);
    assert_eq!(tree.run(&["scan", "--output", "a.sarif"]).code, 3);
    assert_eq!(read_json(&tree.path("a.sarif"))["runs"][0]["invocations"][0]["executionSuccessful"], true);
    assert_eq!(tree.run(&["merge", "a.sarif", "--format", "json"]).json()["complete"], false);
}
