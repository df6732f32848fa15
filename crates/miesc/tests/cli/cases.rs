use crate::*;

#[test]
fn every_case_from_a_public_bug_report_comes_out_right() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/cases");
    let mut faults = Vec::new();
    for case in items(&read_json(&folder.join("cases.json"))) {
        let name = text(&case["dir"]);
        let check = if case["runs"].is_null() { scan_faults } else { run_faults };
        faults.extend(check(&folder.join(name), case).into_iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

fn run_in(folder: &Path, args: &[&str]) -> Run {
    Run::of(Tree::of(&[]).command(args).current_dir(folder))
}

fn scan_faults(folder: &Path, case: &Value) -> Vec<String> {
    let report = run_in(folder, &["scan", "--format", "json", "--min-severity", "medium"]).json();
    assert_eq!(report["complete"], true, "{}: {}", case["dir"], report["coverage"]);

    let lines = |expected: &Value| -> Vec<Value> {
        let of_kind = items(&report["findings"]).filter(|finding| is_of_kind(finding, expected));
        let places = of_kind.map(|finding| &finding["location"]);
        places.filter(|place| place["file"] == expected["file"]).map(|place| place["line"].clone()).collect()
    };
    let missed = items(&case["must_report"]).filter(|expected| !lines(expected).contains(&expected["line"]));
    let raised = items(&case["must_not_report"]).filter(|expected| !lines(expected).is_empty());
    missed.map(|it| format!("missed {it}")).chain(raised.map(|it| format!("false {it}"))).collect()
}

fn is_of_kind(finding: &Value, expected: &Value) -> bool {
    match expected.get("swc") {
        Some(swc) => finding["classifications"]["swc_id"] == *swc,
        None => finding["type"] == expected["type"],
    }
}

fn run_faults(folder: &Path, case: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    for expected in items(&case["runs"]) {
        let command = text(&expected["command"]);
        let run = run_in(folder, &command.split(' ').collect::<Vec<_>>());
        if expected["exit"] != run.code {
            faults.push(format!("`{command}` exits {}, not {}", run.code, expected["exit"]));
        }
    }
    faults
}
