use crate::*;

const FILE: &str = "miesc-policies.toml";
const MANUAL: &str = include_str!("../../../../docs/policies.md");

/// The manual's first block in a language.
fn example(language: &str) -> String {
    let manual = MANUAL.replace("\r\n", "\n");
    manual.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

fn vault() -> Tree {
    Tree::of(&[("Vault.sol", &example("solidity")), (FILE, &example("toml"))])
}

/// As `ID SEVERITY FUNCTION`.
fn breaches(report: &Value) -> Vec<String> {
    let found = items(&report["findings"]).filter(|it| it["type"] == "custom-rule" && it["status"] == "open");
    found
        .map(|it| [&it["reports"][0]["check"], &it["severity"], &it["location"]["function"]].map(text).join(" "))
        .collect()
}

fn after_edit(tree: &Tree, from: &str, to: &str) -> Vec<String> {
    assert!(example("solidity").contains(from), "{from}");
    tree.write("Vault.sol", example("solidity").replacen(from, to, 1));
    breaches(&tree.scan(&[]).1)
}

#[test]
fn each_of_the_manual_s_policies_catches_an_edit_that_breaks_it() {
    let tree = vault();
    let (_, report) = tree.scan(&[]);
    assert!(report["complete"] == true && breaches(&report).is_empty(), "{report}");
    for (from, to, expected) in [
        ("setFee(uint256 next) external onlyOwner", "setFee(uint256 next) external", "fee-by-owner High setFee"),
        ("withdraw(uint256 amount) external whenOpen", "withdraw(uint256 amount) external", "pausable Medium withdraw"),
        ("require(!paused);", "if (fee > 0) require(!paused);", "pausable Medium deposit"),
        ("require(!paused);", "require(paused);", "pausable Medium deposit"),
        ("totalShares -= amount;", "", "shares-add-up High withdraw"),
        ("totalShares -= amount;", "if (fee > 0) totalShares -= amount;", "shares-add-up High withdraw"),
        ("paused = on;", "paused = on; msg.sender.call('');", "known-callees Low setPaused"),
    ] {
        let found = after_edit(&tree, from, to);
        let id = expected.split(' ').next().unwrap();
        assert!(found.iter().any(|it| it == expected) && found.iter().all(|it| it.starts_with(id)), "{to}: {found:?}");
    }
    let both_sides = "if (fee > 0) totalShares -= amount; else totalShares = totalShares - amount;";
    assert_eq!(after_edit(&tree, "totalShares -= amount;", both_sides), [""; 0]);
    let excused = "\n// miesc-ignore fee-by-owner: a test\nfunction setFee(uint256 next) external";
    assert_eq!(after_edit(&tree, "function setFee(uint256 next) external onlyOwner", excused), [""; 0]);
}

#[test]
fn a_name_that_the_code_lacks_fails_the_run() {
    for (from, to, told) in [
        ("[\"fee\"]", "[\"fees\"]", "no variable `fees`"),
        ("contract = \"Vault\"", "contract = \"Valt\"", "no contract `Valt`"),
        ("[\"owner\"]", "[\"onwer\"]", "no role `onwer`"),
        ("!paused", "!pause", "no variable or view `!pause`"),
        ("token.transferFrom", "token.transferFro", "no call `token.transferFro`"),
    ] {
        let tree = vault();
        tree.write(FILE, example("toml").replacen(from, to, 1));
        tree.run(&["scan", "--fail-on", "never"]).assert_told(3, &["policies failed", told]);
    }
}

#[test]
fn a_scan_of_other_files_does_not_need_what_a_policy_names() {
    let tree = vault();
    tree.write("Other.sol", "contract Other {}");
    let (code, report) = tree.scan(&["Other.sol"]);
    let run = items(&report["analyzers"]).find(|it| it["name"] == "policies").unwrap();
    assert!(code == 0 && text(&run["notes"][0]).contains("checked in part"), "{run}");
    tree.write(FILE, example("toml").replacen("[\"fee\"]", "[\"fees\"]", 1));
    tree.run(&["scan", "Other.sol"]).assert_told(3, &["no variable `fees`"]);
}

#[test]
fn a_bad_file_is_wrong_usage_unless_the_tree_is_not_trusted() {
    for (from, to, told) in [
        ("writes =", "write =", "unknown field `write`"),
        ("version = 1", "version = 2", "reads only 1"),
        ("\"high\"", "\"critical\"", "only a proof"),
        ("only = [\"owner\"]", "", "demands nothing"),
        ("id = \"pausable\"", "id = \"fee-by-owner\"", "same id"),
    ] {
        let tree = vault();
        tree.write(FILE, format!("\u{feff}{}", example("toml").replacen(from, to, 1).replace('\n', "\r\n")));
        tree.run(&["scan"]).assert_told(2, &[FILE, told]);
        assert_eq!(tree.scan(&["--no-project-config"]).1["complete"], true);
    }
    vault().run(&["scan", "--policies", "gone.toml"]).assert_told(2, &["gone.toml", "no such file"]);
}

#[test]
fn init_writes_down_who_may_call_what_and_a_dropped_modifier_fails() {
    let tree = Tree::of(&[("Vault.sol", &example("solidity"))]);
    tree.run(&["init", "--policies"]).assert_told(0, &[FILE]);
    let (_, report) = tree.scan(&[]);
    assert!(report["complete"] == true && breaches(&report).is_empty(), "{report}");
    assert_eq!(after_edit(&tree, "(bool on) external onlyOwner", "(bool on) external"), ["Vault.owner High setPaused"]);
    assert_eq!(tree.scan(&[]).0, 1);
    Tree::of(&[("A.sol", "contract A {}")])
        .run(&["init", "--policies"])
        .assert_told(2, &["no function in scope has a guard"]);
}
