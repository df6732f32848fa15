use serde_json::{Value, json};

use crate::*;

fn run_of(report: &Report) -> Value {
    let mut report = report.clone();
    report.provenance.repository = Some(miesc_findings::Repository { folder: "app".into(), ..Default::default() });
    let text = miesc_render::sarif::render(&report, &[]);
    let mut log: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(log["version"], "2.1.0");
    log["runs"][0].take()
}

#[test]
fn a_result_has_an_encoded_uri_a_tight_region_and_a_tagged_rule() {
    let run = run_of(&bank_report());
    let result = &run["results"][0];
    let expected = json!({
        "artifactLocation": { "uri": "app/my%20src/B%C3%A4nk.sol" },
        "region": { "startLine": 5, "startColumn": 17, "endLine": 5, "endColumn": 51 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], expected);
    assert_eq!(result["relatedLocations"][0]["message"]["text"], "cleared here");
    assert_eq!([&result["level"], &run["results"][1]["level"]], ["error", "note"]);
    assert_eq!(result["partialFingerprints"], json!({ "miescId/v1": bank_report().findings[0].id }));

    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!([&rule["id"], &rule["properties"]["security-severity"]], ["reentrancy", "8.0"]);
    assert_eq!(rule["properties"]["tags"].as_array().unwrap()[..4], ["security", "SWC-107", "CWE-841", "DASP-1"]);
}

#[test]
fn a_message_holds_no_link_or_placeholder() {
    assert_eq!(run_of(&bank_report())["results"][1]["message"]["text"], "see [this] (https://example.com) {{0}}");
}

#[test]
fn a_clean_run_is_a_whole_log_whose_rules_keep_to_github_s_limits() {
    let run = run_of(&report(&Project::from_sources([("A.sol", "contract A {}")]), &[]));
    assert_eq!((&run["results"], &run["invocations"][0]["executionSuccessful"]), (&json!([]), &json!(true)));
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        for part in ["shortDescription", "fullDescription", "help"] {
            assert!((1..=1024).contains(&rule[part]["text"].as_str().unwrap().len()), "{rule}");
        }
        assert!(rule["properties"]["tags"].as_array().unwrap().len() <= 10, "{rule}");
    }
}

#[test]
fn an_incomplete_run_says_why() {
    let run = run_of(&report(&Project::from_sources([("A.sol", "import 'gone.sol';")]), &[]));
    let invocation = &run["invocations"][0];
    assert_eq!([&invocation["executionSuccessful"], &invocation["properties"]["complete"]], [true, false]);
    assert!(invocation["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap().contains("gone.sol"));
}
