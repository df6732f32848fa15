//! What one profile of `foundry.toml` says.

use std::path::Path;

use globset::GlobMatcher;
use serde_json::Value;

use super::restriction::Restriction;
use super::{
    BUILD_OUTPUT, Compilers, Config, DEPENDENCIES, Profiles, SCRIPTS, TESTS, evm_version, exact_version, folders, runs,
};
use crate::CompilerSettings;
use crate::evm_version::FOUNDRY_DEFAULT;
use crate::remapping::Remapping;

/// A pattern as Foundry reads it: `*` crosses slashes, and plain text matches any file whose name holds it.
#[derive(Clone, Debug)]
pub(crate) struct Glob(GlobMatcher);

impl Glob {
    pub(super) fn new(text: &str) -> Result<Self, String> {
        globset::Glob::new(text).map(|glob| Self(glob.compile_matcher())).map_err(|error| error.to_string())
    }

    /// `path` starts at the project's root.
    pub(crate) fn matches(&self, path: &str) -> bool {
        // The `.` stands for the root, which `*/legacy/*` matches in forge's absolute paths.
        self.0.is_match(path)
            || self.0.is_match(format!("./{path}"))
            || path.rsplit('/').next().is_some_and(|name| name.contains(self.0.glob().glob()))
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.0.glob() == other.0.glob()
    }
}

pub(crate) fn defaults(root: &Path) -> Config {
    read(&Profiles::default(), "", root).unwrap_or_default()
}

pub(crate) fn read(profiles: &Profiles, name: &str, root: &Path) -> Result<Config, String> {
    let profile = profiles.settings(name, root)?;
    let usual_source = if !root.join("src").is_dir() && root.join("contracts").is_dir() { "contracts" } else { "src" };
    let mut config = Config {
        sources: folders(&profile["src"], &[usual_source]),
        libraries: folders(&profile["libs"], &["lib"]),
        // In Foundry the first of two equal prefixes wins, and in solc the last.
        remappings: folders(&profile["remappings"], &[])
            .iter()
            .rev()
            .filter_map(|it| Remapping::parse_foundry(it))
            .collect(),
        include_paths: folders(&profile["includepaths"], &[]),
        skip: folders(&profile["skip"], &[]).iter().map(|text| Glob::new(text)).collect::<Result<_, _>>()?,
        excluded_endings: vec![(".t.sol", TESTS), (".s.sol", SCRIPTS)],
        compilers: compilers(&profile)?,
        ..Config::default()
    };
    if profiles.has_dependencies() {
        config.libraries.push("dependencies".into());
    }
    config.exclude(config.libraries.clone(), DEPENDENCIES);
    config.exclude(folders(&profile["test"], &["test"]), TESTS);
    config.exclude(folders(&profile["script"], &["script"]), SCRIPTS);
    for (key, default) in [("out", "out"), ("cachepath", "cache"), ("broadcast", "broadcast")] {
        config.exclude(folders(&profile[key], &[default]), BUILD_OUTPUT);
    }
    Ok(config)
}

fn compilers(profile: &Value) -> Result<Compilers, String> {
    let optimizer_runs = runs(&profile["optimizerruns"]);
    let first = CompilerSettings {
        version: profile["solc"].as_str().and_then(exact_version),
        // A number of runs alone turns the optimizer on.
        optimizer: profile["optimizer"].as_bool().or(optimizer_runs.map(|runs| runs > 0)),
        optimizer_runs,
        via_ir: profile["viair"].as_bool(),
        evm_version: evm_version(&profile["evmversion"]).or(Some(FOUNDRY_DEFAULT.to_owned())),
    };
    let list = |key: &str| profile[key].as_array().into_iter().flatten();
    Ok(Compilers {
        restrictions: list("compilationrestrictions").map(Restriction::read).collect::<Result<_, _>>()?,
        alternatives: list("additionalcompilerprofiles").map(|changes| changed(&first, changes)).collect(),
        ..first.into()
    })
}

fn changed(first: &CompilerSettings, changes: &Value) -> CompilerSettings {
    let optimizer_runs = runs(&changes["optimizer_runs"]);
    let is_turned_on = optimizer_runs.is_some_and(|runs| runs > 0);
    CompilerSettings {
        version: first.version.clone(),
        optimizer: changes["optimizer"].as_bool().or(is_turned_on.then_some(true)).or(first.optimizer),
        optimizer_runs: optimizer_runs.or(first.optimizer_runs),
        via_ir: changes["via_ir"].as_bool().or(first.via_ir),
        evm_version: evm_version(&changes["evm_version"]).or(first.evm_version.clone()),
    }
}
