use crate::*;

#[test]
fn every_case_from_a_public_bug_report_comes_out_right() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/cases");
    let mut faults = Vec::new();
    for case in items(&read_json(&folder.join("cases.json"))) {
        let name = text(&case["dir"]);
        let args = ["scan", "--format", "json", "--min-severity", "medium"];
        let report = Run::of(Tree::of(&[]).command(&args).current_dir(folder.join(name))).json();
        assert_eq!(report["complete"], true, "{name}: {}", report["coverage"]);

        let lines = |expected: &Value| -> Vec<Value> {
            let of_kind = items(&report["findings"]).filter(|f| f["classifications"]["swc_id"] == expected["swc"]);
            let places = of_kind.map(|finding| &finding["location"]);
            places.filter(|place| place["file"] == expected["file"]).map(|place| place["line"].clone()).collect()
        };
        let missed = items(&case["must_report"]).filter(|expected| !lines(expected).contains(&expected["line"]));
        faults.extend(missed.map(|expected| format!("{name}: missed {expected}")));
        let raised = items(&case["must_not_report"]).filter(|expected| !lines(expected).is_empty());
        faults.extend(raised.map(|expected| format!("{name}: false {expected}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
