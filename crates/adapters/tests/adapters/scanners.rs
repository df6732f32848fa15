//! The real Semgrep, `forge lint`, Wake and SMTChecker.

use std::collections::BTreeSet;

use miesc_adapters::Options;
use miesc_engine::Error;
use miesc_findings::GapKind;
use miesc_project::Project;

use crate::{BANK, FIXED_BANK, Run, assert_table_matches, install, store, toolbox, toolbox_with};

const PATTERNS: &str = include_str!("recorded/Patterns.sol");

/// The bank and its twin, in files whose names and line ends would trip a careless adapter.
fn banks() -> Project {
    Project::from_sources([
        ("my bänk/Open.sol", BANK.replace('\n', "\r\n")),
        ("vendor/Fixed.sol", FIXED_BANK.to_owned()),
    ])
}

#[test]
fn wake_finds_the_reentrancy_and_passes_the_twin() {
    let run = Run::of("wake", banks());
    let [only] = &run.complete()[..] else { panic!("{:?}", run.complete()) };
    assert!(only.starts_with("18 ") && only.contains(" reentrancy reentrancy: msg.sender.call"), "{only}");
    assert_eq!(run.project.file(run.output.observations[0].loc.file).path, "my bänk/Open.sol");
}

#[test]
fn the_table_has_every_detector_of_the_real_wake() {
    let dir = tempfile::tempdir().unwrap();
    let help = install("wake").program.process(dir.path()).args(["detect", "--help"]).run(&|| false).unwrap().stdout;
    let commands =
        help.split_once("Commands").unwrap().1.lines().filter_map(|line| line.strip_prefix("│ ")?.split(' ').next());
    let detectors = commands.filter(|name| !["", "all", "list"].contains(name)).collect();
    assert_table_matches(miesc_adapters::wake::CHECKS.iter(), detectors);
}

#[test]
fn a_version_that_the_tool_does_not_take_is_not_called_clean() {
    for (tool, pragma) in [("wake", "^0.4.24"), ("forge-lint", "^0.4.24"), ("forge-lint", ">=0.4.10")] {
        let source = format!("pragma solidity {pragma}; contract Old {{ function f() constant {{}} }}");
        let run = Run::of(tool, Project::from_sources([("Old.sol", source.as_str())]));
        assert!(
            matches!(&run.result, Err(Error::NotApplicable(why)) if why.contains("takes only Solidity")),
            "{:?}",
            run.result
        );
        assert_eq!(run.output.gaps[0].0, GapKind::UnsupportedVersion);
    }
}

#[test]
fn forge_lint_finds_an_unchecked_call_through_a_renamed_import_and_passes_the_twin() {
    let payer = |call: &str| {
        format!(
            "pragma solidity ^0.8.19; // é\nimport {{Base}} from \"./my lib/Base.sol\";\ncontract P is Base {{ function f(address a) external {{ {call} }} }}"
        )
    };
    let project = Project::from_sources([
        ("Bad.sol", payer("a.call(\"\");")),
        ("Good.sol", payer("(bool ok, ) = a.call(\"\"); require(ok);")),
        ("my lib/Base.sol", "pragma solidity ^0.8.19; contract Base {}".to_owned()),
    ]);
    let lines = Run::of("forge-lint", project).complete();
    assert!(
        matches!(&lines[..], [only] if only.starts_with("3 ") && only.ends_with("unchecked-call: a.call(\"\")")),
        "{lines:?}"
    );
}

#[test]
fn each_semgrep_rule_fires_where_it_is_meant_to_and_the_users_rules_join_in() {
    let dir = tempfile::tempdir().unwrap();
    let rule = "rules:\n- {id: house-rule, languages: [solidity], severity: ERROR, message: no, pattern: 'forbidden()', metadata: {swc: SWC-106}}";
    std::fs::write(dir.path().join("house.yaml"), rule).unwrap();
    install("semgrep");
    let toolbox = toolbox_with(store(), Options { semgrep_rules: vec![dir.path().to_owned()], ..Options::default() });
    let run = Run::with(
        toolbox,
        "semgrep",
        Project::from_sources([("Patterns.sol", PATTERNS), ("vendor/Fixed.sol", FIXED_BANK)]),
    );
    run.complete();

    let line = |loc: miesc_syntax::Loc| run.project.file(loc.file).source.line(loc.span.start) as usize;
    let found: BTreeSet<_> = run.output.observations.iter().map(|it| (line(it.loc), it.check.as_str())).collect();
    let marked = PATTERNS.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//~ ")?.1)));
    assert_eq!(found, marked.collect());
    for id in miesc_adapters::semgrep::RULES.lines().filter_map(|line| line.strip_prefix("  - id: ")) {
        assert!(found.iter().any(|(_, check)| *check == id), "{id} has no example");
    }
    assert!(run.output.observations.iter().all(|it| it.weakness != "unclassified"));
}

#[test]
fn a_semgrep_rule_of_the_user_s_keeps_its_id_and_severity() {
    let dir = tempfile::tempdir().unwrap();
    let rules = "rules:
- {id: no-a, languages: [solidity], severity: ERROR, message: Not a, pattern: 'a()'}
- {id: no-b, languages: [solidity], severity: WARNING, message: Not b, pattern: 'b()', metadata: {weakness: reentrancy}}
- {id: no-c, languages: [solidity], severity: ERROR, message: Not c, pattern: 'c()', metadata: {weakness: gas}}";
    std::fs::write(dir.path().join("house.yaml"), rules).unwrap();
    install("semgrep");
    let toolbox = toolbox_with(store(), Options { semgrep_rules: vec![dir.path().to_owned()], ..Options::default() });
    let source = "contract C { function f() external {\na();\nb();\nc();\n} }";
    let run = Run::with(toolbox, "semgrep", Project::from_sources([("C.sol", source)]));
    let expected = ["2 High custom-rule no-a: a()", "3 Medium reentrancy no-b: b()", "4 High custom-rule no-c: c()"];
    assert_eq!(run.complete(), expected);
}

#[test]
fn smtchecker_proves_one_assertion_and_refutes_another() {
    let source = "pragma solidity ^0.8.19;\ncontract C {\nfunction good(uint8 x) external pure { assert(uint256(x) < 256); }\nfunction bad(uint256 x) external pure { assert(x != 7); }\n}";
    let run = Run::with(toolbox(), "smtchecker", Project::from_sources([("C.sol", source)]));
    assert_eq!(run.complete(), ["4 Low assert-violation chc-assertion: assert(x != 7)"]);
    assert!(run.output.observations[0].message.contains("C.bad(7)"), "{:?}", run.output.observations);
    assert!(run.output.notes.contains(&"proved the assertion at C.sol:3".to_owned()), "{:?}", run.output.notes);
}
