use serde_json::json;

use crate::*;

fn sarif(tool: &str, rule: &str, uri: &str, line: u32) -> String {
    let place = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": line } });
    let result =
        json!({ "ruleId": rule, "message": { "text": "Look here" }, "locations": [{ "physicalLocation": place }] });
    let driver = json!({ "name": tool, "rules": [{ "id": "calls-out", "properties": { "tags": ["SWC-107"] } }] });
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": [result] }] }).to_string()
}

fn slither() -> String {
    let place =
        json!({ "filename_relative": "src/my bank.sol", "lines": [18], "starting_column": 9, "ending_column": 62 });
    let element = json!({ "type": "node", "source_mapping": place, "additional_fields": { "underlying_type": "external_calls" } });
    let result = json!({ "check": "reentrancy-eth", "impact": "High", "confidence": "Medium", "description": "R", "elements": [element] });
    json!({ "success": true, "error": null, "results": { "detectors": [result] } }).to_string()
}

fn merged(tree: &Tree, files: &[&str]) -> Value {
    let run = tree.run(&[&["merge", "--format", "json"], files].concat());
    assert_eq!(run.code, 1, "{run:?}");
    let mut findings = run.json()["findings"].take();
    findings.as_array_mut().unwrap().iter_mut().for_each(|finding| finding["metadata"] = Value::Null);
    findings
}

#[test]
fn three_formats_become_one_finding_in_any_order_and_stay_so() {
    let tree = Tree::of(&[("src/my bank.sol", &format!("\u{feff}{}", BANK.replace('\n', "\r\n")))]);
    tree.run(&["scan", "--output", "ours.json"]);
    tree.write("slither.json", slither());
    tree.write(
        "other.sarif",
        format!("\u{feff}{}", sarif("Other Tool", "calls-out", "file:///ci/work/src/my%20bank.sol", 18)),
    );

    let findings = merged(&tree, &["ours.json", "slither.json", "other.sarif"]);
    assert_eq!(serious(&json!({ "findings": findings })), ["reentrancy src/my bank.sol:18"]);
    assert_eq!(findings[0]["detected_by"].as_array().unwrap().len(), 3);
    assert_eq!(findings[0]["id"], read_json(&tree.path("ours.json"))["findings"][0]["id"]);
    assert_eq!(findings, merged(&tree, &["other.sarif", "slither.json", "ours.json", "slither.json"]));

    tree.run(&["merge", "ours.json", "slither.json", "other.sarif", "--output", "all.json"]);
    let identity = |findings: &Value| -> Vec<_> {
        items(findings).map(|it| (it["id"].clone(), it["detected_by"].clone())).collect()
    };
    assert_eq!(identity(&merged(&tree, &["all.json", "all.json"])), identity(&findings));
}

#[test]
fn a_report_that_cannot_be_placed_is_refused_and_not_dropped() {
    let tree = Tree::of(&[("Bank.sol", BANK), ("empty.json", "{}"), ("../Secret.sol", BANK)]);
    tree.run(&["merge", "empty.json"]).assert_told(2, &["empty.json", "neither"]);
    tree.run(&["merge", "absent.json"]).assert_told(2, &["cannot read absent.json"]);
    for (uri, line, words) in [("Gone.sol", 1, "--root"), ("../Secret.sol", 1, "--root"), ("Bank.sol", 900, "no place")]
    {
        tree.write("r.sarif", sarif("t", "calls-out", uri, line));
        tree.run(&["merge", "r.sarif"]).assert_told(2, &["r.sarif", words]);
    }
}

#[test]
fn a_report_over_the_limit_is_refused_unread() {
    let tree = Tree::of(&[]);
    fs::File::create(tree.path("huge.sarif")).unwrap().set_len(513 << 20).unwrap();
    tree.run(&["merge", "huge.sarif"]).assert_told(2, &["huge.sarif", "larger than 512 MB"]);
}
