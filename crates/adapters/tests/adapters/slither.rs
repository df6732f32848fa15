use miesc_adapters::slither::{CHECKS, Report, gaps};
use miesc_project::Project;
use miesc_syntax::FileId;
use miesc_toolchain::{Sources, scratch_dir};
use serde_json::Value;

use crate::{Run, SHOP, assert_table_matches, compilers, install, summary};

const BANK: &str = include_str!("../../../../examples/VulnerableBank.sol");
const FIXED_BANK: &str = include_str!("../../../../examples/FixedBank.sol");

/// From `slither Shop.sol --json`, less absolute paths and the bulkiest fields that we do not read.
const RECORDED: &str = include_str!("recorded/slither.json");
const IN_THE_SHOP: &[&str] = &[
    "1 Informational outdated-compiler solc-version: pragma solidity 0.4.26;",
    "20 Informational style low-level-calls: require(msg.sender.call.value(credit[msg.sender])())",
    "20 High reentrancy reentrancy-eth: msg.sender.call.value(credit[msg.sender])()",
    "25 Low reentrancy reentrancy-benign: ledger.note(msg.sender)",
    "30 Medium unprotected-withdrawal arbitrary-send-eth: a.transfer(1)",
    "30 Low missing-zero-check missing-zero-check: a.transfer(1)",
    "31 Medium unprotected-withdrawal arbitrary-send-eth: b.send(1)",
    "31 Low missing-zero-check missing-zero-check: b.send(1)",
    "31 Medium unchecked-call unchecked-send: b.send(1)",
    "35 Medium tx-origin tx-origin: require(tx.origin == owner)",
    "40 High unprotected-selfdestruct suicidal: selfdestruct(msg.sender)",
];

fn is_serious(line: &&String) -> bool {
    matches!(line.split(' ').nth(1), Some("High" | "Medium"))
}

#[test]
fn the_table_has_every_check_of_the_real_tool() {
    let dir = scratch_dir().unwrap();
    let output = install("slither").program.process(dir.path()).arg("--list-detectors-json").run(&|| false).unwrap();
    let listed: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    // Slither runs its example detector, but does not list it.
    let real = listed.iter().map(|detector| detector["check"].as_str().unwrap()).chain(["backdoor"]);
    assert_table_matches(CHECKS.iter().map(|(mapping, _)| mapping), real.collect());
}

#[test]
fn recorded_results_are_anchored_at_the_operation() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let observations = Report::parse(RECORDED).unwrap().observations(&Sources::new(&project), FileId(0));
    assert_eq!(summary(&project, &observations), IN_THE_SHOP);

    let reentrancy = observations.iter().find(|o| o.check == "reentrancy-eth").unwrap();
    let story: Vec<_> =
        reentrancy.related.iter().map(|(loc, note)| (project.files[0].source.slice(loc.span), note.as_str())).collect();
    assert_eq!(
        story,
        [
            ("credit[msg.sender] = 0", "`credit` is written after the call"),
            ("ledger.note(msg.sender)", "an outside call")
        ]
    );
    assert_eq!(reentrancy.state_variables, ["credit"]);
    assert_eq!(reentrancy.tool_severity.as_deref(), Some("High"));
    assert!(reentrancy.message.starts_with("Reentrancy in Shop.withdraw(): External calls: ledger.note(msg.sender); "));
}

#[test]
fn an_unknown_check_is_kept_and_a_failure_is_not_clean() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let renamed = Report::parse(&RECORDED.replace("\"tx-origin\"", "\"brand-new\"")).unwrap();
    let lines = summary(&project, &renamed.observations(&Sources::new(&project), FileId(0)));
    assert!(lines.iter().any(|line| line.starts_with("35 Low unclassified brand-new")), "{lines:?}");

    let error = Report::parse(r#"{"success": false, "error": "out of sync", "results": {}}"#).unwrap_err();
    assert_eq!(error.to_string(), "out of sync");
    assert!(Report::parse("{}").is_err());
}

#[test]
fn a_result_without_a_place_is_kept() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let report = Report::parse(&RECORDED.replace("source_mapping", "renamed")).unwrap();
    let observations = report.observations(&Sources::new(&project), FileId(0));
    let suicidal = observations.iter().find(|o| o.check == "suicidal").unwrap();
    assert_eq!(suicidal.message, "Shop.close() allows anyone to destruct the contract (Slither gave no place)");
}

#[test]
fn functions_that_slither_gave_up_on_are_gaps() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let log = "INFO:Slither:Shop.sol analyzed\n\
        ERROR:ContractSolcParsing:Impossible to generate IR for Shop.visit (Shop.sol#24-27):\n 'NoneType' object\n\
        ERROR:ContractSolcParsing:Missing function Type not found";
    let found = gaps(log, &Sources::new(&project));
    let lines: Vec<_> =
        found.iter().map(|(loc, _)| loc.map(|loc| project.files[0].source.line(loc.span.start))).collect();
    assert_eq!(lines, [Some(24), None]);
    assert!(found[0].1.ends_with("Impossible to generate IR for Shop.visit"));
}

#[test]
fn the_real_slither_tells_of_a_function_that_it_gave_up_on() {
    let source = "pragma solidity 0.8.19;\ncontract Grid {\nfunction corner() public pure returns (uint8) { return [[1, 2], [3, 4]][0][0]; }\n}";
    let run = Run::of("slither", Project::from_sources([("Grid.sol", source)]));
    let [(_, loc, detail)] = &run.output.gaps[..] else { panic!("{:?}", run.output) };
    assert_eq!(run.project.files[0].source.line(loc.span.start), 3);
    assert!(detail.ends_with("Impossible to generate IR for Grid.corner"), "{detail}");
}

#[test]
fn our_export_gives_what_slither_finds_when_it_compiles_by_itself() {
    for (path, text) in [("Shop.sol", SHOP.to_owned()), ("my shöp [2]/Shop.sol", SHOP.replace('\n', "\r\n"))] {
        assert_eq!(Run::of("slither", Project::from_sources([(path, text)])).complete(), IN_THE_SHOP);
    }
}

#[test]
fn slither_can_compile_through_our_solc() {
    let project = Project::from_sources([("Shop.sol", SHOP)]);
    let sources = Sources::new(&project);
    let stage = sources.stage(&[project.files[0].id]).unwrap();
    let solc = compilers().get(&"0.4.26".parse().unwrap(), &|| false, &drop).unwrap().program;
    let slither = install("slither").program.using(&solc).process(stage.path());
    let output = slither.args(["Shop.sol", "--json", "-", "--solc"]).arg(solc.path()).run(&|| false).unwrap();
    assert_eq!(
        summary(&project, &Report::parse(&output.stdout).unwrap().observations(&sources, FileId(0))),
        IN_THE_SHOP
    );
}

#[test]
fn finds_the_bank_at_its_call_and_passes_the_twin() {
    let lines = Run::of("slither", Project::from_sources([("Bank.sol", BANK), ("Twin.sol", FIXED_BANK)])).complete();
    let line = BANK.lines().position(|line| line.contains(".call{")).unwrap() + 1;
    let expected = format!(r#"{line} High reentrancy reentrancy-eth: msg.sender.call{{value: amount}}("")"#);
    assert_eq!(lines.iter().filter(is_serious).collect::<Vec<_>>(), [&expected]);
}

#[test]
fn reads_the_trees_of_the_oldest_compilers() {
    let run = Run::of(
        "slither",
        Project::from_sources([
            ("Crash.sol", "pragma solidity 0.4.11; contract SlitherInternalTopLevelContract {}"),
            ("Old.sol", "pragma solidity 0.4.11;\ncontract Old { function end() { suicide(0); } }"),
        ]),
    );
    let lines = summary(&run.project, &run.output.observations);
    assert_eq!(
        lines.iter().filter(is_serious).collect::<Vec<_>>(),
        ["2 High unprotected-selfdestruct suicidal: suicide(0)"]
    );
}

#[test]
fn a_file_that_crashes_slither_or_does_not_compile_costs_only_itself() {
    let run = Run::of(
        "slither",
        Project::from_sources([
            ("Broken.sol", "pragma solidity 0.4.26; contract Broken { uint x = y; }"),
            ("Crash.sol", "pragma solidity 0.4.26; contract SlitherInternalTopLevelContract {}"),
            ("Shop.sol", SHOP),
        ]),
    );
    assert_eq!(run.result, Ok(()));
    assert_eq!(summary(&run.project, &run.output.observations), IN_THE_SHOP);
    let [broken, crash] = &run.left_out()[..] else { panic!("{:?}", run.left_out()) };
    assert!(broken.contains("Broken.sol:1: DeclarationError"), "{broken}");
    assert!(
        crash.starts_with("Crash.sol: slither failed") && crash.contains("SlitherInternalTopLevelContract"),
        "{crash}"
    );
}

#[test]
fn its_suppressing_comments_hide_nothing_from_it() {
    let text = format!("// slither-disable-start all\n{SHOP}// slither-disable-end all\n");
    assert_eq!(Run::of("slither", Project::from_sources([("Shop.sol", text)])).complete().len(), IN_THE_SHOP.len());
}
