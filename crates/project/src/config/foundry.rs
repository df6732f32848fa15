//! The default profile of `foundry.toml`.

use serde_json::Value;

use super::{BUILD_OUTPUT, Config, DEPENDENCIES, SCRIPTS, TESTS, evm_version, exact_version, folders, runs};
use crate::CompilerSettings;
use crate::remapping::Remapping;

pub(crate) fn read(text: &str) -> Result<Config, String> {
    let file: Value = toml::from_str(text).map_err(|error| {
        let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.split('\n').count());
        format!("line {}: {}", line.unwrap_or(1), error.message().trim())
    })?;
    Ok(from_table(&file))
}

pub(crate) fn defaults() -> Config {
    from_table(&Value::Null)
}

fn from_table(file: &Value) -> Config {
    // Early files had `[default]` for `[profile.default]`.
    let profile = file["profile"]["default"].as_object().or(file["default"].as_object());
    // Foundry takes `via_ir`, `via-ir` and `viaIR` alike.
    let plain_keys =
        profile.into_iter().flatten().map(|(key, value)| (key.replace(['_', '-'], "").to_lowercase(), value));
    let profile: Value = plain_keys.map(|(key, value)| (key, value.clone())).collect();

    let mut config = Config {
        sources: folders(&profile["src"], &["src", "contracts"]),
        libraries: folders(&profile["libs"], &["lib"]),
        // In Foundry the first of two equal prefixes wins, and in solc the last.
        remappings: folders(&profile["remappings"], &[])
            .iter()
            .rev()
            .filter_map(|text| Remapping::parse_folder(text))
            .collect(),
        excluded_endings: vec![(".t.sol", TESTS), (".s.sol", SCRIPTS)],
        compilers: compiler(&profile).into(),
        ..Config::default()
    };
    // Soldeer's table and folder.
    if file["dependencies"].is_object() {
        config.libraries.push("dependencies".into());
    }
    config.exclude(config.libraries.clone(), DEPENDENCIES);
    config.exclude(folders(&profile["test"], &["test"]), TESTS);
    config.exclude(folders(&profile["script"], &["script"]), SCRIPTS);
    for (key, default) in [("out", "out"), ("cachepath", "cache"), ("broadcast", "broadcast")] {
        config.exclude(folders(&profile[key], &[default]), BUILD_OUTPUT);
    }
    config
}

fn compiler(profile: &Value) -> CompilerSettings {
    let optimizer_runs = runs(&profile["optimizerruns"]);
    CompilerSettings {
        version: profile["solc"].as_str().or(profile["solcversion"].as_str()).and_then(exact_version),
        // A number of runs alone turns the optimizer on.
        optimizer: profile["optimizer"].as_bool().or(optimizer_runs.map(|runs| runs > 0)),
        optimizer_runs,
        via_ir: profile["viair"].as_bool(),
        evm_version: evm_version(&profile["evmversion"]),
    }
}
