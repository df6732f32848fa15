use crate::*;

const GUARD: &str = "pragma solidity 0.8.30; abstract contract Guard {
    address owner = msg.sender;
    modifier onlyOwner() { require(msg.sender == owner); _; }
}";
const SAFE: &str = "pragma solidity 0.8.30; import './Guard.sol'; import 'dep/Dep.sol';
contract Safe is Guard, Dep { function close() external onlyOwner { selfdestruct(payable(msg.sender)); } }";

fn git(tree: &Tree, args: &[&str]) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]).args(args);
    let run = Run::of(git.current_dir(tree.path("")));
    assert_eq!(run.code, 0, "{run:?}");
}

fn commit(tree: &Tree) {
    [&["init"][..], &["add", "."], &["commit", "-m", "change"]].iter().for_each(|args| git(tree, args));
}

fn with_baseline() -> Tree {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    tree.run(&["scan", "--output", "old.json"]);
    tree
}

/// The new findings at High or above, as `TYPE FUNCTION`.
fn new(report: &Value) -> Vec<String> {
    let findings = items(&report["findings"]).filter(|it| it["baseline"] == "new" && it["severity"] == "High");
    findings.map(|it| format!("{} {}", text(&it["type"]), text(&it["location"]["function"]))).collect()
}

#[test]
fn a_renamed_file_is_unchanged_and_a_copied_function_is_new() {
    let tree = with_baseline();
    fs::remove_file(tree.path("Bank.sol")).unwrap();
    tree.write("Vault.sol", format!("\n{BANK}"));
    let (code, report) = tree.scan(&["--baseline", "old.json"]);
    assert!(code == 0 && items(&report["findings"]).all(|finding| finding["baseline"] == "unchanged"), "{report}");

    let (start, end) = (BANK.find("function withdraw").unwrap(), BANK.rfind('}').unwrap());
    tree.write(
        "Vault.sol",
        format!("{}{}{}", &BANK[..start], BANK[start..end].replace("withdraw()", "exit()"), &BANK[start..]),
    );
    let (code, report) = tree.scan(&["--baseline", "old.json"]);
    assert_eq!((code, new(&report)), (1, vec!["reentrancy exit".to_owned()]));
}

#[test]
fn a_finding_is_fixed_only_if_it_was_looked_for() {
    let tree = with_baseline();
    tree.write("Bank.sol", FIXED_BANK.replace("FixedBank", "VulnerableBank"));
    tree.write("Other.sol", "pragma solidity 0.8.30;");
    let fate = |args: &[&str]| {
        let report = tree.scan(&[&["--baseline", "old.json"], args].concat()).1;
        ["fixed", "not_rechecked"].map(|list| items(&report[list]).any(|finding| finding["type"] == "reentrancy"))
    };
    assert_eq!(fate(&[]), [true, false]);
    assert_eq!(fate(&["Other.sol"]), [false, true]);
    tree.write("Bank.sol", "contract VulnerableBank { function withdraw( }");
    assert_eq!(fate(&[]), [false, true]);

    tree.write("Bank.sol", FIXED_BANK);
    let mut old = read_json(&tree.path("old.json"));
    old["findings"][0]["detected_by"] = serde_json::json!(["slither"]);
    tree.write("old.json", old.to_string());
    assert_eq!(fate(&[]), [false, true]);
}

#[test]
fn a_change_makes_a_new_bug_in_an_untouched_file() {
    let tree = Tree::of(&[
        ("contracts/Guard.sol", GUARD),
        ("contracts/Safe.sol", SAFE),
        ("contracts/Bank.sol", BANK),
        ("node_modules/dep/Dep.sol", "pragma solidity 0.8.30; contract Dep {}"),
        (".gitignore", "node_modules"),
        ("hardhat.config.js", ""),
    ]);
    commit(&tree);
    let run = tree.run(&["scan", "--diff", "HEAD"]);
    assert!(run.code == 0 && run.stderr.is_empty() && run.stdout.contains("0 new"), "{run:?}");

    tree.write("contracts/Guard.sol", GUARD.replace("require(msg.sender == owner);", ""));
    for folder in ["", "contracts"] {
        let run = Run::of(tree.command(&["scan", "--diff", "HEAD", "--format", "json"]).current_dir(tree.path(folder)));
        assert_eq!((run.code, new(&run.json())), (1, vec!["unprotected-selfdestruct close".to_owned()]));
    }
    tree.run(&["scan", "--diff", "nowhere"]).assert_told(2, &["--diff nowhere", "no such commit"]);
}

#[test]
fn the_report_names_the_commit_and_says_if_the_files_differ() {
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    tree.run(&["scan", "--diff", "HEAD"]).assert_told(2, &["no git repository"]);
    git(&tree, &["init"]);
    assert_eq!(new(&tree.scan(&["--diff", "HEAD"]).1), ["reentrancy withdraw"]);
    commit(&tree);
    let repository = || tree.scan(&[]).1["provenance"]["repository"].take();
    assert_eq!((text(&repository()["commit"]).len(), &repository()["modified"]), (40, &false.into()));
    tree.write("Bank.sol", FIXED_BANK);
    assert_eq!(repository()["modified"], true);
}

#[cfg(unix)]
#[test]
fn the_repository_s_own_configuration_runs_nothing() {
    let tree = Tree::of(&[("Bank.sol", BANK), (".gitattributes", "* filter=own diff=own")]);
    commit(&tree);
    for key in ["core.fsmonitor", "filter.own.clean", "filter.own.smudge", "diff.own.textconv"] {
        git(&tree, &["config", key, "touch ran"]);
    }
    tree.write("Bank.sol", format!("\n{BANK}"));
    assert_eq!(tree.scan(&["--diff", "HEAD"]).0, 0);
    assert!(!tree.path("ran").exists());
}

#[test]
fn a_finding_of_an_earlier_version_is_followed_to_a_related_place() {
    use miesc_findings::{Observation, Report, Technique, Witness, merge};
    use miesc_syntax::{FileId, Loc, Span};

    // That version reported the bank's late write, which today's finding has as a related place.
    let tree = Tree::of(&[("Bank.sol", BANK)]);
    let project = miesc_project::Project::from_sources([("Bank.sol", BANK)]);
    let write = BANK.find("balances[msg.sender] = 0").unwrap() as u32;
    let at_write = Loc::new(FileId(0), Span::new(write, write + 1));
    let observations = &[Observation::new("reentrancy", "reentrancy", at_write, "It is written too late.")];
    let findings =
        merge(&project, &[Witness { name: "static", technique: Technique::Static, built_in: true, observations }]);
    let earlier = Report { findings, ..Report::parse(&tree.scan(&[]).1.to_string()).unwrap() }.with_sources(&project);
    tree.write("earlier.json", serde_json::to_string(&earlier).unwrap());

    let now = tree.scan(&["--baseline", "earlier.json"]).1;
    let old_id = earlier.findings[0].id.as_str();
    assert_ne!(reentrancy(&now)["id"], old_id);
    assert_eq!((text(&reentrancy(&now)["baseline"]), items(&now["fixed"]).count()), ("unchanged", 0));

    tree.run(&["triage", "set", old_id, "confirmed", "--report", "earlier.json"]).assert_told(0, &[]);
    assert_eq!(reentrancy(&tree.scan(&[]).1)["status"], "confirmed");
    let list = tree.run(&["triage", "list"]).stdout;
    assert!(list.contains("Confirmed") && !list.contains("Not found now"), "{list}");
}

const TWINS: &str = "pragma solidity 0.8.30;
contract Twins {
    uint paid;
    function pay(address a) external {
        a.call('');
        paid += 1;
        a.call('');
        paid += 2;
    }
}";

/// The unchecked calls of a list of the report, as `LINE CHANGE`.
fn calls(report: &Value, list: &str) -> Vec<String> {
    let calls = items(&report[list]).filter(|finding| finding["type"] == "unchecked-call");
    calls.map(|it| format!("{} {}", it["location"]["line"], it["baseline"].as_str().unwrap_or("-"))).collect()
}

#[test]
fn of_identical_statements_the_one_that_changes_is_the_one_that_is_fixed_or_new() {
    let checked = "(bool ok, ) = a.call(''); require(ok);";
    let adjacent = TWINS.replace("paid += 1;", "");
    for (before, after, open, fixed) in [
        (TWINS, TWINS.replacen("a.call('');", checked, 1), &["7 unchanged"][..], &["5 fixed"][..]),
        (TWINS, TWINS.replacen("a.call('');", "", 1), &["7 unchanged"], &["5 fixed"]),
        (TWINS, TWINS.replace("1;\n        a.call('');", &format!("1;\n{checked}")), &["5 unchanged"], &["7 fixed"]),
        (&adjacent, adjacent.replacen("a.call('');", checked, 1), &["7 unchanged"], &["5 fixed"]),
        (
            TWINS,
            TWINS.replace("external {", "external { a.call(''); paid = 0;"),
            &["4 new", "5 unchanged", "7 unchanged"],
            &[],
        ),
    ] {
        let tree = Tree::of(&[("Twins.sol", before)]);
        tree.run(&["scan", "--output", "old.json"]);
        tree.write("Twins.sol", &after);
        let report = tree.scan(&["--baseline", "old.json"]).1;
        assert_eq!(calls(&report, "findings"), open, "{after}");
        assert_eq!(calls(&report, "fixed"), fixed, "{after}");
        assert!(items(&report["fixed"]).all(|gone| items(&report["findings"]).all(|it| it["id"] != gone["id"])));
    }
}

#[test]
fn a_decision_on_a_fixed_statement_does_not_pass_to_its_twin() {
    let tree = Tree::of(&[("Twins.sol", TWINS)]);
    let report = tree.scan(&[]).1;
    let first = items(&report["findings"]).find(|it| it["type"] == "unchecked-call").unwrap();
    tree.run(&["triage", "set", text(&first["id"]), "fixed"]).assert_told(0, &[]);
    tree.write("Twins.sol", TWINS.replacen("a.call('');", "(bool ok, ) = a.call(''); require(ok);", 1));
    let report = tree.scan(&[]).1;
    assert_eq!(calls(&report, "fixed"), ["5 -"]);
    assert!(items(&report["findings"]).all(|finding| finding["triage"].is_null()), "{report}");
}

#[test]
fn a_report_of_other_code_is_no_baseline() {
    let other = Tree::of(&[("Twins.sol", TWINS), ("bank.json", &with_baseline().scan(&[]).1.to_string())]);
    other.run(&["scan", "--baseline", "bank.json"]).assert_told(2, &["bank.json is about other code"]);
}
