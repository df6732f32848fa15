//! The literals in a Truffle configuration.

use super::script::Script;
use super::{BUILD_OUTPUT, Config, SCRIPTS, TESTS, folders, solc_settings};

pub(crate) fn read(text: &str) -> Config {
    let script = Script::new(text);
    let path = |key, default| folders(&script.values_of(key).next().unwrap_or_default(), &[default]);
    let solc = script.values_of("solc").find(|solc| solc.is_object()).unwrap_or_default();
    // Truffle 4 had the optimizer directly under `solc`.
    let settings = solc.get("settings").unwrap_or(&solc);

    let mut config = Config {
        sources: path("contracts_directory", "contracts"),
        compilers: solc_settings(solc["version"].as_str(), settings).into(),
        ..Config::default()
    };
    config.exclude(path("test_directory", "test"), TESTS);
    config.exclude(path("migrations_directory", "migrations"), SCRIPTS);
    config.exclude(path("contracts_build_directory", "build"), BUILD_OUTPUT);
    config
}
