use miesc_adapters::solhint::{DISABLED, ENABLED, Report};
use miesc_project::Project;
use miesc_toolchain::Sources;

use crate::{Run, SHOP, assert_table_matches, install, summary};

/// From `solhint --formatter json Shop.sol`.
const RECORDED: &str = include_str!("recorded/solhint.json");
const IN_THE_SHOP: &[&str] = &[
    "1 Informational outdated-compiler compiler-version: pragma",
    "9 Informational state-default-visibility state-visibility: mapping",
    "20 Informational deprecated-feature avoid-call-value: msg.sender.call.value(credit[msg.sender])()",
    "31 Low unchecked-call check-send-result: b.send(1)",
    "35 Low tx-origin avoid-tx-origin: tx.origin",
];

#[test]
fn the_table_has_every_rule_of_the_real_tool() {
    let package = install("solhint").program.path().canonicalize().unwrap().with_file_name("lib/load-rules.js");
    let list = "require(process.argv[1]).loadRules().map((rule) => rule.ruleId).join(' ')";
    let output = std::process::Command::new("node").args(["-p", list]).arg(package).output().unwrap();
    let real = String::from_utf8(output.stdout).unwrap();
    assert_table_matches(ENABLED.iter().chain(DISABLED), real.split_whitespace().collect());
}

#[test]
fn recorded_results_are_anchored_at_the_operation() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let sources = Sources::new(&project);
    let observations = Report::parse(RECORDED, &sources).unwrap().observations();
    assert_eq!(summary(&project, &observations), IN_THE_SHOP);
    for changed in [RECORDED.replace("filePath", "file"), RECORDED.replace("Shop.sol", "/tmp/Shop.sol")] {
        assert!(Report::parse(&changed, &sources).is_err(), "a changed format must not read as clean");
    }
}

#[test]
fn the_real_tool_agrees_with_the_recording() {
    for (path, text) in [("Shop.sol", SHOP.to_owned()), (".my shöp [2]/Shop.sol", SHOP.replace('\n', "\r\n"))] {
        assert_eq!(Run::of("solhint", Project::from_sources([(path, text)])).complete(), IN_THE_SHOP);
    }
}

#[test]
fn a_late_write_is_tied_to_the_payment_before_it() {
    let source = "pragma solidity 0.8.26; contract A { uint paid;
        function pay(address payable to) external { to.transfer(1); to.transfer(2); paid = 3; } }";
    let run = Run::of("solhint", Project::from_sources([("A.sol", source)]));
    let late = run.output.observations.iter().find(|it| it.check == "reentrancy").unwrap();
    assert_eq!(&source[late.related[0].0.span.range()], "to.transfer(2)");
}

#[test]
fn clean_and_empty_files_are_examined() {
    let project = Project::from_sources([("A.sol", "pragma solidity 0.8.26; contract A { function f() external {} }")]);
    let run = Run::of("solhint", project);
    assert_eq!((run.complete().len(), run.output.functions_examined), (0, 1));
    Run::of("solhint", Project::from_sources([("Empty.sol", ""), ("Comment.sol", "// nothing\n")])).complete();
}

#[test]
fn a_file_that_cannot_be_parsed_is_not_called_clean() {
    let sources = [("Bad.sol", "contract {"), ("Old.sol", "contract C { uint immutable; }"), ("Shop.sol", SHOP)];
    let run = Run::of("solhint", Project::from_sources(sources));
    assert_eq!(summary(&run.project, &run.output.observations), IN_THE_SHOP);
    let [bad, old] = &run.left_out()[..] else { panic!("{:?}", run.left_out()) };
    assert!(bad.starts_with("Bad.sol: it has a syntax error"), "{bad}");
    assert!(old.starts_with("Old.sol: solhint cannot read line 1: Parse error"), "{old}");
}

#[test]
fn its_suppressing_comments_hide_nothing_from_it() {
    let project = Project::from_sources([("Shop.sol", format!("/* solhint-disable */ {SHOP}"))]);
    assert_eq!(Run::of("solhint", project).complete(), IN_THE_SHOP);
}
