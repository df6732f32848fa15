//! Tools that cannot be installed for the tests. Their samples are written to their output definitions, not recorded.

use miesc_adapters::{TestResult, Verdict, aderyn, certora, echidna, medusa, oyente, securify2};
use miesc_findings::catalog;
use miesc_project::Project;
use miesc_toolchain::Sources;
use serde_json::json;

use crate::{BANK, summary};

fn bank() -> Project {
    Project::from_sources([("Bank.sol", BANK)])
}

fn brief(verdicts: Option<Vec<Verdict>>) -> Vec<String> {
    let line = |Verdict { test, result }| match result {
        TestResult::Held(_) => format!("{test} held"),
        TestResult::Undecided(_) => format!("{test} undecided"),
        TestResult::Failed { calls, .. } => {
            let calls: Vec<_> =
                calls.iter().map(|call| format!("{}{:?}", call.function, call.args).replace('"', "")).collect();
            format!("{test} failed: {}", calls.join(" "))
        }
    };
    verdicts.unwrap().into_iter().map(line).collect()
}

#[test]
fn every_table_names_entries_of_the_catalog_and_only_lowers_them() {
    use miesc_adapters::{forge_lint, manticore, mythril};
    let tables = [aderyn::CHECKS, securify2::CHECKS, oyente::CHECKS, manticore::CHECKS, forge_lint::CHECKS];
    for row in tables.into_iter().flatten().chain(mythril::CHECKS.iter().map(|(.., row)| row)) {
        let entry = catalog::get(row.weakness).unwrap_or_else(|| panic!("{row:?}"));
        assert!(row.severity.is_none_or(|severity| severity < entry.severity), "{row:?}");
    }
}

#[test]
fn aderyn_is_read_by_byte_offsets() {
    let (project, start) = (bank(), BANK.find("msg.sender.call").unwrap());
    let instance =
        json!({ "contract_path": "Bank.sol", "line_no": 18, "src": format!("{start}:15"), "src_char": "0:0" });
    let issue = |name| json!({ "title": "T", "description": "", "detector_name": name, "instances": [instance] });
    let sample = json!({
        "files_details": { "files_details": [{ "file_path": "Bank.sol", "n_sloc": 17 }] },
        "high_issues": { "issues": [issue("reentrancy-state-change")] },
        "low_issues": { "issues": [issue("not-invented-yet")] },
    });
    let report = aderyn::Report::parse(&sample.to_string()).unwrap();
    assert!(report.has_read("Bank.sol") && !report.has_read("Other.sol"));
    assert_eq!(
        summary(&project, &report.observations(&Sources::new(&project)).unwrap()),
        [
            "18 Low unclassified not-invented-yet: msg.sender.call",
            "18 Low reentrancy reentrancy-state-change: msg.sender.call"
        ]
    );
    assert!(aderyn::Report::parse(&sample.to_string().replace("high_issues", "severe")).is_err());
}

#[test]
fn securify2_ranks_a_warning_below_a_violation() {
    let block = |kind, line| {
        format!(
            "\x1b[91mSeverity:    CRITICAL\nPattern:     Gas-dependent Reentrancy\nDescription: Calls into\n             others.\nType:        {kind}\nContract:    Bank\nLine:        {line}\nSource: \n> Line: 3\n\n\x1b[0m\n"
        )
    };
    let (project, sample) = (bank(), [block("Violation", 18), block("Warning", 21), block("Compliant", 22)].concat());
    let lines = summary(&project, &securify2::observations(&sample, &project.files[0]).unwrap());
    assert!(
        matches!(&lines[..], [a, b] if a.starts_with("18 High reentrancy") && b.starts_with("21 Low reentrancy")),
        "{lines:?}"
    );
    assert!(securify2::observations(&sample.replace("Line:  ", "At:"), &project.files[0]).is_err());
}

#[test]
fn oyente_is_read_with_its_nested_flows() {
    let warning = |line, name| format!("Source.sol:{line}:9: Warning: {name}.\n        code");
    let found = json!({
        "reentrancy": [warning(18, "Re-Entrancy Vulnerability")], "callstack": [],
        "money_concurrency": [[warning(21, "Transaction-Ordering Dependency")]],
    });
    let (project, sample) = (bank(), json!({ "evm_code_coverage": "99.5", "vulnerabilities": found }).to_string());
    let lines = summary(&project, &oyente::Report::parse(&sample).unwrap().observations(&project.files[0]).unwrap());
    assert!(
        matches!(&lines[..], [a, b] if a.starts_with("18 Medium reentrancy") && b.starts_with("21 Informational order")),
        "{lines:?}"
    );
}

#[test]
fn echidna_is_read_from_its_summary_and_not_its_log() {
    let sample = "[2026-01-01 10:00:00.00] [Worker 0] Test echidna_safe falsified!\n  Call sequence:\nH.noise(9)\n\
        echidna_safe: failed!💥  \n  Reason: ReturnFalse\n  Call sequence:\n    H.call_deposit(0,5) Time delay: 1 seconds\n    \
        *wait* Block delay: 2\n    H.call_withdraw(3)\n\nTraces: \n\nechidna_fine: passing\nechidna_odd: could not evaluate ☣\n  Query\n\n\
        Unique instructions: 9\nSeed: 0\nTotal calls: 50100\n";
    let expected =
        ["echidna_safe failed: call_deposit[0, 5] call_withdraw[3]", "echidna_fine held", "echidna_odd undecided"];
    assert_eq!(brief(echidna::verdicts(sample)), expected);
    assert_eq!(echidna::verdicts(sample.split("Total").next().unwrap()), None);
}

#[test]
fn echidna_fails_a_property_that_is_false_from_the_start() {
    let sample = "echidna_never: failed with no transactions made ⁉️ \n\nTotal calls: 0\n";
    assert_eq!(brief(echidna::verdicts(sample)), ["echidna_never failed: "]);
}

#[test]
fn medusa_counts_a_failure_once() {
    let failure = "⇾ [FAILED] Property Test: H.property_safe()\nTest for method \"H.property_safe()\" failed after the following call sequence:\n\
        [Call Sequence]\n1) H.call_deposit(uint256,uint256)(0, 5) (block=2, time=3, gas=9, gasprice=1, value=0, sender=0x10000)\n\
        2) H.call_stop()() (block=3, time=4, gas=9, gasprice=1, value=0, sender=0x10000)\n[Execution Trace]\n => [call] H.call_stop()()\n";
    let sample = format!(
        "{failure}⇾ [PASSED] Property Test: H.property_fine()\n{failure}⇾ Test summary: 1 test(s) passed, 1 test(s) failed\n"
    );
    assert_eq!(
        brief(medusa::verdicts(&sample)),
        ["property_fine held", "property_safe failed: call_deposit[0, 5] call_stop[]"]
    );
    assert_eq!(medusa::verdicts(failure), None);
}

#[test]
fn certora_tells_a_violation_from_a_time_out_and_from_no_answer() {
    let sample = "ERROR: Prover found violations:\n\n[rule] solvent: FAIL\n[rule] slow: TIMEOUT\n[rule] each: \n    [func] withdraw()\n";
    assert_eq!(brief(certora::verdicts(sample)), ["solvent failed: ", "slow undecided", "each failed: withdraw[]"]);
    assert_eq!(certora::verdicts("No errors found by Prover!"), Some(Vec::new()));
    assert_eq!(certora::verdicts("Prover found violations:\nNo rules in results"), None);
}

#[test]
fn tools_that_only_read_source_run_before_those_that_aim_at_their_findings() {
    let first = miesc_adapters::profiles().filter(|it| it.info.needs == miesc_engine::Needs::Source);
    let names: Vec<_> = first.map(|profile| profile.info.name).collect();
    assert_eq!(names, ["slither", "solhint", "semgrep", "forge-lint", "securify2", "aderyn", "wake"]);
}
