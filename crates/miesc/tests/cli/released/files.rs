use std::collections::BTreeSet;

use miesc_findings::triage::Ledger;

use super::*;

const TRIAGE: &str = "miesc-triage.jsonl";

/// A scratch copy of these released files and folders.
fn copy_of(names: &[&str]) -> Tree {
    let tree = Tree::of(&[]);
    let mut pending: Vec<_> = names.iter().map(|name| name.to_string()).collect();
    while let Some(name) = pending.pop() {
        match fs::read_dir(released(&name)) {
            Ok(entries) => pending.extend(entries.map(|it| format!("{name}/{}", it.unwrap().file_name().display()))),
            Err(_) => tree.write(&name, fs::read(released(&name)).unwrap()),
        }
    }
    tree
}

/// The one threat of the released sources that 0.1.0 called mitigated has a finding. The mended bank's has none.
fn with_a_mitigation(tree: Tree) -> Tree {
    tree.write("src/Mended.sol", FIXED_BANK);
    tree
}

fn json_lines(text: &str) -> Value {
    text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

/// `now` has every value of `old`, in the same place. Its objects may have more fields.
#[track_caller]
fn assert_whole(old: &Value, now: &Value, path: &str) {
    match (old, now) {
        (Value::Object(old), Value::Object(now)) => {
            for (key, value) in old {
                let path = format!("{path}.{key}");
                assert_whole(value, now.get(key).unwrap_or_else(|| panic!("gone: {path}")), &path);
            }
        }
        (Value::Array(old), Value::Array(now)) if old.len() == now.len() => {
            for (index, (old, now)) in old.iter().zip(now).enumerate() {
                assert_whole(old, now, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(old, now, "at {path}"),
    }
}

/// The path and type of each value that is set, as in `.findings[].id: string`.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let kind = match value {
        Value::Object(all) => return all.iter().flat_map(|(key, it)| fields(it, &format!("{path}.{key}"))).collect(),
        Value::Array(all) => return all.iter().flat_map(|it| fields(it, &format!("{path}[]"))).collect(),
        Value::Null => return BTreeSet::new(),
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    BTreeSet::from([format!("{path}: {kind}")])
}

#[track_caller]
fn assert_same_fields(old: &Value, now: &Value) {
    let gone: Vec<_> = fields(old, "").difference(&fields(now, "")).cloned().collect();
    assert!(gone.is_empty(), "gone: {gone:#?}");
    assert_eq!(old["schema_version"], now["schema_version"]);
}

fn starts_on_line_of(place: &Value, other: &Value) -> bool {
    (&place["file"], &place["line"]) == (&other["file"], &other["line"])
}

#[test]
fn a_report_opens_whole_and_renders_in_every_format() {
    for name in ["report.json", "server/report.json"] {
        let (tree, old) = (copy_of(&[name]), read_json(&released(name)));
        assert_whole(&old, &tree.run(&["report", name, "--format", "json"]).json(), name);
        for format in ["text", "sarif", "markdown", "md", "markdown-short", "html", "htm", "gitlab"] {
            let run = tree.run(&["report", name, "--format", format]);
            assert!(run.code == 0 && !run.stdout.is_empty(), "{format}: {run:?}");
        }
    }
}

#[test]
fn a_new_report_has_every_field_of_the_old_one() {
    assert_same_fields(
        &read_json(&released("report.json")),
        &with_a_mitigation(copy_of(&["src", TRIAGE])).scan(&["src"]).1,
    );
}

#[test]
fn a_report_is_a_baseline_whose_findings_keep_their_ids_or_are_followed() {
    let (tree, old) = (copy_of(&["src", "report.json"]), read_json(&released("report.json")));
    let now = tree.scan(&["src", "--baseline", "report.json"]).1;
    assert_eq!((items(&now["fixed"]).count(), items(&now["not_rechecked"]).count()), (0, 0), "{}", now["fixed"]);
    for before in items(&old["findings"]).filter(|finding| finding["detected_by"][0] != "auditor") {
        let cites_it = |it: &&Value| items(&it["related"]).any(|place| starts_on_line_of(place, &before["location"]));
        let kept = items(&now["findings"]).find(|it| it["id"] == before["id"]);
        let successor =
            kept.or_else(|| items(&now["findings"]).filter(|it| it["type"] == before["type"]).find(cites_it));
        let successor = successor.unwrap_or_else(|| panic!("the id of {} has changed", before["type"]));
        assert_eq!(successor["baseline"], "unchanged", "{}", before["type"]);
    }

    tree.write("src/Bank.sol", FIXED_BANK);
    let mended = tree.scan(&["src", "--baseline", "report.json"]).1;
    assert!(items(&mended["fixed"]).any(|finding| finding["id"] == reentrancy(&old)["id"]));
}

#[test]
fn a_triage_file_opens_whole_and_its_decisions_hold() {
    let stored = fs::read_to_string(released(TRIAGE)).unwrap();
    assert_whole(&json_lines(&stored), &json_lines(&Ledger::parse(&stored).unwrap().to_text()), TRIAGE);

    let (old, now) = (read_json(&released("report.json")), copy_of(&["src", TRIAGE]).scan(&["src"]).1);
    let decided: Vec<_> = items(&old["findings"]).filter(|finding| !finding["triage"].is_null()).collect();
    assert_eq!(decided.len(), 4);
    for before in decided {
        let held = items(&now["findings"]).find(|it| it["triage"]["entry"] == before["triage"]["entry"]);
        let held = held.unwrap_or_else(|| panic!("the decision on {} is lost", before["type"]));
        for part in ["/status", "/triage/overruled", "/triage/note", "/triage/response"] {
            assert_eq!(held.pointer(part), before.pointer(part), "{part} of {}", before["type"]);
        }
        for rewritten in before["triage"]["original"].as_object().unwrap().keys() {
            assert_eq!(held[rewritten], before[rewritten]);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_batch_is_collected_whole_from_its_journal_and_resumes() {
    let tree = copy_of(&["src", "batch/shards"]);
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();
    tree.run(&["batch", "collect", "batch"]).assert_told(1, &[]);
    for name in ["batch/results.csv", "batch/findings.csv"] {
        let (old, now) = (read(released(name)), read(tree.path(name)));
        assert_eq!(old.lines().count(), now.lines().count(), "{name}");
        assert!(old.lines().zip(now.lines()).all(|(old, now)| now.starts_with(old)), "{now}");
    }
    let (results, summary) = ("batch/results.jsonl", "batch/summary.json");
    assert_whole(&json_lines(&read(released(results))), &json_lines(&read(tree.path(results))), results);
    assert_whole(&read_json(&released(summary)), &read_json(&tree.path(summary)), summary);

    // One folder never mixes the results of two versions.
    let again = tree.run(&["batch", "src", "--out", "batch"]);
    if env!("CARGO_PKG_VERSION") == "0.1.0" {
        again.assert_told(1, &[]);
        assert_eq!(read_json(&tree.path(summary))["resumed"], 2);
    } else {
        again.assert_told(2, &["miesc: 0.1.0"]);
    }
}

#[test]
fn a_threat_model_has_its_fields_roles_and_entry_points() {
    let old = read_json(&released("threat-model.json"));
    let now = with_a_mitigation(copy_of(&["src"])).run(&["threat-model", "src", "--format", "json"]).json();
    assert_same_fields(&old, &now);
    for (list, keys) in [
        ("roles", &["contract", "name"][..]),
        ("entry_points", &["contract", "function", "access", "payable"]),
        ("threats", &["contract", "category"]),
    ] {
        for before in items(&old[list]) {
            assert!(items(&now[list]).any(|it| keys.iter().all(|key| it[key] == before[key])), "gone: {before}");
        }
    }
}

#[test]
fn an_upgrade_check_has_its_fields_and_verdict() {
    let old = read_json(&released("upgrade-check.json"));
    let run = copy_of(&["src", "next"]).run(&["upgrade-check", "src/Vault.sol", "next/Vault.sol", "--format", "json"]);
    let now = run.json();
    assert_same_fields(&old, &now);
    let rows = |verdict: &Value| -> Value {
        let without_words = |row: &Value| serde_json::json!([row["old"], row["new"], row["change"]]);
        items(&verdict["contracts"][0]["areas"][0]["rows"]).map(without_words).collect()
    };
    assert_whole(&rows(&old), &rows(&now), "rows");
    assert_eq!((run.code, &now["safe"]), (1, &old["safe"]));
}
