use crate::*;

const V1: &str = "contract Box { uint total; address owner; }";
const APPENDED: &str = "contract BoxV2 { uint total; address owner; bool open; }";
const INSERTED: &str = "contract Box { uint fee; uint total; address owner; }";

#[test]
fn appending_passes_and_inserting_fails() {
    let tree = Tree::of(&[("old.sol", V1), ("appended.sol", APPENDED), ("inserted.sol", INSERTED)]);
    let run = tree.run(&["upgrade-check", "old.sol", "appended.sol"]);
    assert_eq!(run.code, 0, "{run:?}");
    expect_test::expect![[r#"
        Box → BoxV2
          storage
            Slot  Old            Slot  New
            0     uint256 total  0     uint256 total
            1     address owner  1     address owner
                                 1+20  bool open      added

        Safe: 1 compared, 0 unsafe.
    "#]]
    .assert_eq(&run.stdout);
    let run = tree.run(&["upgrade-check", "old.sol", "inserted.sol", "--format", "json"]);
    let changes: Vec<_> =
        items(&run.json()["contracts"][0]["areas"][0]["rows"]).map(|row| row["change"].clone()).collect();
    assert_eq!((run.code, changes), (1, vec!["inserted".into(), "moved".into(), "moved".into()]));
}

#[test]
fn in_folders_only_contracts_behind_a_proxy_count() {
    let implementation = "contract Box { uint total; modifier initializer() { _; } }";
    let tree = Tree::of(&[
        ("old/Box.sol", implementation),
        ("new/Box.sol", implementation),
        ("old/Tool.sol", "contract Tool { uint a; }"),
        ("new/Tool.sol", "contract Tool { bool b; }"),
    ]);
    let run = tree.run(&["upgrade-check", "old", "new"]);
    assert!(run.code == 0 && run.stdout.contains("not written for a proxy: Tool"), "{run:?}");
    assert_eq!(tree.run(&["upgrade-check", "old", "new", "--contract", "Tool"]).code, 1);
    tree.run(&["upgrade-check", "old", "new", "--contract", "Gone"]).assert_told(2, &["no contract `Gone`"]);
}

#[test]
fn a_version_may_be_a_git_revision() {
    let tree = Tree::of(&[("src/Box.sol", V1)]);
    for args in [
        &["init", "-q"][..],
        &["add", "."],
        &["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "v1"],
    ] {
        assert!(Command::new("git").current_dir(tree.path("")).args(args).status().unwrap().success());
    }
    tree.write("src/Box.sol", INSERTED);
    for (old, new, code) in [("HEAD", "src", 1), ("HEAD:src/Box.sol", "src/Box.sol", 1), ("HEAD", "HEAD", 0)] {
        let run = tree.run(&["upgrade-check", old, new]);
        assert_eq!(run.code, code, "{run:?}");
    }
    tree.run(&["upgrade-check", "v9", "src"]).assert_told(2, &["v9 is neither"]);
}

#[test]
fn a_layout_that_is_not_known_is_never_called_safe() {
    let tree = Tree::of(&[
        ("old.sol", V1),
        ("new.sol", "import './Gone.sol'; contract Box is Gone { uint total; address owner; }"),
    ]);
    tree.run(&["upgrade-check", "old.sol", "new.sol"]).assert_told(2, &["its base `Gone` is missing"]);
}
