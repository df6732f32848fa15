//! The literals in a Hardhat 2 or 3 configuration.

use serde_json::Value;

use super::script::Script;
use super::{BUILD_OUTPUT, Compilers, Config, SCRIPTS, TESTS, folders, solc_settings};
use crate::CompilerSettings;

pub(crate) fn read(text: &str) -> Config {
    let script = Script::new(text);
    let is_layout = |paths: &Value| ["sources", "tests", "cache", "artifacts"].iter().any(|key| !paths[key].is_null());
    let paths = script.values_of("paths").find(is_layout).unwrap_or_default();
    // Hardhat 3 can give a folder for each language.
    let path = |key: &str, default| folders(paths[key].get("solidity").unwrap_or(&paths[key]), &[default]);

    let artifacts = path("artifacts", "artifacts");
    let mut config = Config {
        sources: path("sources", "contracts"),
        package_files: script.values_of("npmFilesToBuild").flat_map(|files| folders(&files, &[])).collect(),
        excluded_endings: vec![(".t.sol", TESTS)],
        build_info: artifacts.iter().map(|folder| format!("{folder}/build-info")).collect(),
        compilers: script
            .values_of("solidity")
            .map(|solidity| compilers(&solidity))
            .max_by_key(|found| (found.names_a_version(), found.choices.len()))
            .unwrap_or_default(),
        ..Config::default()
    };
    config.exclude(path("tests", "test"), TESTS);
    config.exclude(["scripts"], SCRIPTS);
    config.exclude(artifacts, BUILD_OUTPUT);
    config.exclude(path("cache", "cache"), BUILD_OUTPUT);
    config
}

fn compilers(solidity: &Value) -> Compilers {
    let profile = solidity["profiles"].get("default").unwrap_or(solidity);
    let listed = profile["compilers"].as_array().or(profile.as_array());
    let listed = listed.map_or(std::slice::from_ref(profile), Vec::as_slice);
    let overrides = profile["overrides"].as_object().into_iter().flatten();
    Compilers {
        choices: listed.iter().map(compiler).filter(|choice| *choice != CompilerSettings::default()).collect(),
        overrides: overrides.map(|(file, entry)| (file.clone(), compiler(entry))).collect(),
        ..Compilers::default()
    }
}

fn compiler(entry: &Value) -> CompilerSettings {
    solc_settings(entry.as_str().or(entry["version"].as_str()), &entry["settings"])
}
