//! The real forge and solc are fetched from npm on first use.

use miesc_toolchain::Store;

use crate::*;

const TESTS: &str = include_str!("../../../../examples/guarded/test/Treasury.t.sol");

fn audit(tests: &str) -> Run {
    audit_with(tests, &[])
}

fn audit_with(tests: &str, args: &[&str]) -> Run {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("oracle");
    let install = |dir: &Path| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--silent", "--prefix"]).arg(dir).arg("@foundry-rs/forge@1.7.1");
        assert!(npm.status().expect("npm runs").success());
        Ok(())
    };
    let dir = Store::under(&home)
        .unwrap()
        .get_or_install("npm-forge", &"1.7.1".parse().unwrap(), &|| false, install)
        .unwrap();
    let packages = fs::read_dir(dir.join("node_modules/@foundry-rs")).unwrap().map(|it| it.unwrap().path().join("bin"));
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(packages.chain(std::env::split_paths(&path))).unwrap();

    let tree = Tree::of(&[
        ("foundry.toml", include_str!("../../../../examples/guarded/foundry.toml")),
        ("src/Treasury.sol", include_str!("../../../../examples/guarded/src/Treasury.sol")),
        ("test/Treasury.t.sol", tests),
    ]);
    let run = Run::of(
        tree.command(&["audit", "--only", "mutation", "--format", "json"])
            .args(args)
            .env("MIESC_HOME", home)
            .env("PATH", path),
    );
    assert_eq!(fs::read_dir(tree.path("")).unwrap().count(), 3, "the audited tree was written to");
    run
}

#[test]
fn an_untested_guard_survives() {
    let report = audit(TESTS).json();
    let found: Vec<_> =
        items(&report["findings"]).map(|it| format!("{} {}", text(&it["type"]), it["location"]["line"])).collect();
    assert_eq!(found, ["test-gap 12"], "{report}");
    assert!(report["analyzers"][0]["notes"].to_string().contains("killed 3 of 4"), "{report}");
}

#[test]
fn nothing_survives_once_the_guard_is_tested() {
    let test = "function testStranger() external { vm.prank(address(1)); vm.expectRevert(); treasury.setFee(5); }";
    let report = audit(&TESTS.replace("function testFeeIsCapped", &format!("{test} function testFeeIsCapped"))).json();
    assert_eq!(items(&report["findings"]).count(), 0);
    assert!(report["analyzers"][0]["notes"].to_string().contains("score 100%"), "{report}");
}

#[test]
fn the_tests_are_found_for_one_named_file_and_follow_the_users_remappings() {
    let tests = TESTS.replace("../src/", "@app/");
    assert_ne!(tests, TESTS);
    let report = audit_with(&tests, &["--remap", "@app/=src/", "src/Treasury.sol"]).json();
    assert!(report["analyzers"][0]["notes"].to_string().contains("killed 3 of 4"), "{report}");
}

#[test]
fn failing_tests_give_an_error_and_no_score() {
    audit(&TESTS.replace("== 5", "== 6"))
        .assert_told(2, &["1 of 2 tests fail before any mutation", "testOwnerSetsFee"]);
}

#[test]
fn it_runs_only_when_named() {
    let run = Run::of(
        Tree::of(&[("Bank.sol", FIXED_BANK)]).command(&["audit", "--offline", "--format", "json"]).env("PATH", ""),
    );
    assert!(items(&run.json()["analyzers"]).all(|analyzer| analyzer["name"] != "mutation"));
}
