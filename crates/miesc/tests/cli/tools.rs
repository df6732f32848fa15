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
    run_bare(&tree, &["tools", "install", "--recommended"])
        .assert_told(2, &["slither: Python 3, or uv", "solhint: npm", "warning: medusa is left out"]);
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

#[test]
fn a_bare_compiler_name_is_never_looked_for_in_the_audited_tree() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK), ("solc", "#!/bin/sh\necho 0.8.19")]);
    run_bare(&tree, &["audit", "--solc", "solc"]).assert_told(2, &["the path of a solc executable"]);
}

#[test]
fn nothing_is_analysed_when_the_only_analyzer_fails() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK), ("../bin/slither", "#!/bin/sh\nexit 1")]);
    fs::set_permissions(tree.path("../bin/slither"), fs::Permissions::from_mode(0o755)).unwrap();
    let run = run_bare(&tree, &["audit", "--only", "slither"]);
    assert!(run.code == 2 && run.stdout.contains("Nothing was analysed"), "{run:?}");
}

#[test]
fn a_container_gets_no_network_and_is_removed() {
    let engine = "#!/bin/sh\necho \"$*\" >> \"${0%/*}/log\"\ncase \"$*\" in *--ignore-pragma)\n\
        printf 'Severity: HIGH\\nPattern: Locked Ether\\nType: Violation\\nLine: 2\\n';; esac";
    let tree = Tree::of(&[("Old.sol", "pragma solidity ^0.5.0;\ncontract Old {}"), ("../bin/podman", engine)]);
    fs::set_permissions(tree.path("../bin/podman"), fs::Permissions::from_mode(0o755)).unwrap();
    let installed = run_bare(&tree, &["tools", "install", "securify2", "--release-mirror", "unused"]);
    assert_eq!(installed.code, 0, "{installed:?}");
    assert_eq!(
        serious(&run_bare(&tree, &["audit", "--only", "securify2", "-f", "json"]).json()),
        ["locked-ether Old.sol:2"]
    );

    let log = fs::read_to_string(tree.path("../bin/log")).unwrap();
    let [.., run, removal] = log.lines().collect::<Vec<_>>()[..] else { panic!("{log}") };
    assert!(
        run.contains("--network=none")
            && !run.contains(tree.path("").to_str().unwrap())
            && removal.starts_with("rm --force"),
        "{log}"
    );
}

#[test]
fn certora_does_not_run_on_the_projects_word() {
    let tree = Tree::of(&[("Bank.sol", FIXED_BANK), ("../bin/certoraRun", "#!/bin/sh\necho 8.20.3")]);
    fs::set_permissions(tree.path("../bin/certoraRun"), fs::Permissions::from_mode(0o755)).unwrap();
    run_bare(&tree, &["audit", "--only", "static,certora"]).assert_told(3, &["--allow-remote certora"]);
    tree.write("miesc.toml", "allow-remote = ['certora']");
    run_bare(&tree, &["audit"]).assert_told(2, &["`allow-remote` is for you to say"]);
}
