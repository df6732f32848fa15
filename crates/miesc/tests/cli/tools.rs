use std::os::unix::fs::PermissionsExt;

use crate::*;

/// Runs with `bin`, beside the project, as the whole of `PATH`.
fn run_bare(tree: &Tree, args: &[&str]) -> Run {
    Run::of(tree.command(args).env("PATH", tree.path("../bin")))
}

fn entry(list: &Run, name: &str) -> Value {
    items(&list.json()).find(|entry| entry["name"] == name).unwrap().clone()
}

#[test]
fn a_tool_is_installed_listed_and_removed() {
    let tree = Tree::of(&[]);
    let installed = tree.run(&["tools", "install", "solhint"]);
    assert_eq!((installed.code, installed.stdout.as_str()), (0, "solhint 6.2.4 is installed\n"), "{installed:?}");
    let solhint = entry(&tree.run(&["tools", "--format", "json"]), "solhint");
    assert!(solhint["available"] == true && solhint["version"] == "6.2.4", "{solhint}");

    assert_eq!(tree.run(&["tools", "remove", "solhint"]).stdout, "removed solhint\n");
    assert_eq!(entry(&run_bare(&tree, &["tools", "--format", "json"]), "solhint")["available"], false);
    assert!(run_bare(&tree, &["tools"]).stdout.contains("not installed; run `miesc tools install solhint`"));
}

#[test]
fn one_failed_install_does_not_stop_the_next() {
    let tree = Tree::of(&[]);
    run_bare(&tree, &["tools", "install", "--recommended"]).assert_told(2, &["slither: Python 3.10", "solhint: npm"]);
    tree.run(&["tools", "install", "slitter"]).assert_told(2, &["slither"]);
}

#[test]
fn a_tool_that_does_not_start_is_unavailable_and_fails_the_audit() {
    let tree =
        Tree::of(&[("Bank.sol", FIXED_BANK), ("../bin/slither", "#!/bin/sh\necho 'ImportError: web3' >&2; exit 1")]);
    fs::set_permissions(tree.path("../bin/slither"), fs::Permissions::from_mode(0o755)).unwrap();

    let slither = entry(&run_bare(&tree, &["tools", "--format", "json"]), "slither");
    assert!(slither["available"] == false && text(&slither["reason"]).ends_with("ImportError: web3"), "{slither}");
    run_bare(&tree, &["audit"]).assert_told(3, &["slither failed", "ImportError: web3", "miesc tools install slither"]);
}
