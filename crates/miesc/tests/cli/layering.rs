//! The crates depend on each other only as `docs/architecture.md` says.

use std::collections::BTreeMap;

use crate::*;

const ANALYZERS: &[&str] = &["rules", "fuzz", "adapters", "ai"];

/// A crate may use those in the rows above its own, and none in its own row.
const ROWS: &[&[&str]] = &[
    &["syntax"],
    &["project"],
    &["sema"],
    &["protocol"],
    &["findings"],
    &["engine", "toolchain"],
    &["evm"],
    &["harness"],
    &["views"],
    ANALYZERS,
    &["render"],
    &["driver"],
    &["batch", "lsp", "server"],
    &["miesc"],
];

/// What a crate must not use, although it is in a row above.
const BARRED: &[(&str, &[&str])] = &[
    ("toolchain", &["findings"]),
    ("evm", &["syntax", "project", "sema", "findings", "engine"]),
    ("render", ANALYZERS),
    ("batch", ANALYZERS),
    ("lsp", ANALYZERS),
    ("server", ANALYZERS),
    ("miesc", ANALYZERS),
];

/// By folder: the crates of ours that each is built with. Its tests may use more.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let mut crates = BTreeMap::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap().map(Result::unwrap) {
        let Ok(manifest) = fs::read_to_string(folder.path().join("Cargo.toml")) else { continue };
        let manifest: toml::Table = manifest.parse().unwrap();
        let platforms = manifest.get("target").into_iter().flat_map(|it| it.as_table().unwrap().values());
        let sections = platforms.filter_map(toml::Value::as_table).chain([&manifest]);
        let tables = sections.flat_map(|it| [it.get("dependencies"), it.get("build-dependencies")]).flatten();
        let names = tables.flat_map(|table| table.as_table().unwrap().keys());
        let ours = names.filter_map(|name| name.strip_prefix("miesc-")).map(str::to_owned).collect();
        crates.insert(folder.file_name().into_string().unwrap(), ours);
    }
    crates
}

fn row(name: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&name)).unwrap_or_else(|| panic!("give `{name}` a place in ROWS"))
}

#[test]
fn a_crate_uses_only_those_above_it() {
    let crates = dependencies();
    assert!(ROWS.concat().iter().all(|name| crates.contains_key(*name)), "ROWS names a crate that does not exist");
    assert!(crates["fuzz"].contains(&"harness".to_owned()), "the manifests were misread");
    let mut faults = Vec::new();
    for (name, used) in &crates {
        let own_row = row(name);
        let barred = BARRED.iter().find(|(it, _)| it == name).map_or(&[][..], |(_, barred)| barred);
        let wrong = used.iter().filter(|used| row(used) >= own_row || barred.contains(&used.as_str()));
        faults.extend(wrong.map(|used| format!("{name} must not use {used}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
