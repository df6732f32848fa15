//! Frameworks' configuration files, read as data.

pub(crate) mod build_info;
pub(crate) mod exports;
pub(crate) mod foundry;
pub(crate) mod hardhat;
mod profiles;
mod restriction;
mod script;
pub(crate) mod truffle;

use std::collections::BTreeMap;

use miesc_syntax::VersionRange;
use semver::Version;
use serde_json::Value;

pub(crate) use self::profiles::Profiles;
use self::restriction::Restriction;
use crate::CompilerSettings;
use crate::remapping::Remapping;

pub(crate) const DEPENDENCIES: &str = "dependencies";
pub(crate) const TESTS: &str = "tests";
pub(crate) const MOCKS: &str = "mocks";
pub(crate) const SCRIPTS: &str = "scripts";
pub(crate) const BUILD_OUTPUT: &str = "build output";
pub(crate) const NOT_A_SOURCE: &str = "outside the source folder";
pub(crate) const SKIPPED: &str = "matches `skip`";
pub(crate) const LEFTOVERS: &str = "left by an editor or by macOS";

/// What one configuration file says, with its framework's defaults. Paths are relative to the project's root.
#[derive(Debug, Default)]
pub(crate) struct Config {
    pub sources: Vec<String>,
    /// Folders that are out of scope, each with its role.
    pub excluded: Vec<(String, &'static str)>,
    /// Endings of file names that are out of scope, each with its role.
    pub excluded_endings: Vec<(&'static str, &'static str)>,
    /// Folders that hold one dependency to a subfolder.
    pub libraries: Vec<String>,
    pub remappings: Vec<Remapping>,
    /// More folders that imports start from.
    pub include_paths: Vec<String>,
    /// Source files that are not built unless they are imported.
    pub skip: Vec<foundry::Glob>,
    /// Files of packages that are built as the project's own are, each as an import would name it.
    pub package_files: Vec<String>,
    /// Folders that may hold build-info files.
    pub build_info: Vec<String>,
    pub compilers: Compilers,
}

impl Config {
    /// The layout of a folder that no framework configures.
    pub(crate) fn plain() -> Self {
        let mut config = Self {
            sources: strings(&["", "src", "contracts"]),
            libraries: strings(&["lib"]),
            build_info: strings(&["artifacts/build-info", "out/build-info"]),
            ..Self::default()
        };
        config.exclude(["script", "scripts"], SCRIPTS);
        config.exclude(["artifacts", "build", "cache", "out"], BUILD_OUTPUT);
        // Where Remix keeps what it downloads.
        config.exclude([".deps"], DEPENDENCIES);
        config
    }

    pub(crate) fn exclude(&mut self, folders: impl IntoIterator<Item = impl Into<String>>, role: &'static str) {
        self.excluded.extend(folders.into_iter().map(|folder| (folder.into(), role)));
    }
}

/// The compilers that a project is configured with.
#[derive(Debug, Default)]
pub(crate) struct Compilers {
    pub choices: Vec<CompilerSettings>,
    /// For single files, by their path from the root.
    pub overrides: BTreeMap<String, CompilerSettings>,
    /// Foundry's demands on some files, and so on all that import them.
    pub restrictions: Vec<Restriction>,
    /// What Foundry may use in place of its first choice, to meet them.
    pub alternatives: Vec<CompilerSettings>,
}

impl Compilers {
    pub(crate) fn names_a_version(&self) -> bool {
        self.choices.iter().any(|choice| choice.version.is_some())
    }

    /// The file's override or else, as in Hardhat, the newest compiler that its pragmas allow.
    pub(crate) fn choose(&self, file: &str, allowed: &VersionRange) -> CompilerSettings {
        let fits = |choice: &&CompilerSettings| choice.version.as_ref().is_none_or(|version| allowed.contains(version));
        let newest = || self.choices.iter().rev().filter(fits).max_by_key(|choice| &choice.version);
        match (self.overrides.get(file).filter(fits).or_else(newest), self.choices.first()) {
            (Some(chosen), _) => chosen.clone(),
            // Another compiler may know neither the pipeline nor the EVM version.
            (None, Some(unfit)) => CompilerSettings { version: None, via_ir: None, evm_version: None, ..unfit.clone() },
            (None, None) => CompilerSettings::default(),
        }
    }

    /// As [`Self::choose`], for a file that is compiled together with `closure`. It narrows `allowed`.
    pub(crate) fn choose_restricted(
        &self,
        file: &str,
        closure: &[&str],
        allowed: &mut VersionRange,
    ) -> CompilerSettings {
        let applies = |restriction: &&Restriction| closure.iter().any(|name| restriction.paths.matches(name));
        let restrictions: Vec<_> = self.restrictions.iter().filter(applies).collect();
        for restriction in &restrictions {
            let narrowed = allowed.intersect(&restriction.versions);
            if !narrowed.is_empty() {
                *allowed = narrowed;
            }
        }
        let first = self.choose(file, allowed);
        let mut candidates = [&first].into_iter().chain(&self.alternatives);
        let chosen = candidates.find(|settings| restrictions.iter().all(|restriction| restriction.admits(settings)));
        CompilerSettings { version: first.version.clone(), ..chosen.unwrap_or(&first).clone() }
    }
}

impl From<CompilerSettings> for Compilers {
    fn from(only: CompilerSettings) -> Self {
        Self { choices: vec![only], ..Self::default() }
    }
}

/// Reads the `settings` of solc's standard JSON, which Hardhat and Truffle share.
pub(crate) fn solc_settings(version: Option<&str>, settings: &Value) -> CompilerSettings {
    CompilerSettings {
        version: version.and_then(exact_version),
        optimizer: settings["optimizer"]["enabled"].as_bool(),
        optimizer_runs: runs(&settings["optimizer"]["runs"]),
        via_ir: settings["viaIR"].as_bool(),
        evm_version: evm_version(&settings["evmVersion"]),
    }
}

/// `0.8.19` or `v0.8.19+commit.7dd6d404`. A range or the path of a program is none.
fn exact_version(text: &str) -> Option<Version> {
    let version = Version::parse(text.trim_start_matches(['v', '='])).ok()?;
    Some(Version::new(version.major, version.minor, version.patch))
}

fn runs(value: &Value) -> Option<u32> {
    value.as_u64().map(|runs| runs.try_into().unwrap_or(u32::MAX))
}

fn evm_version(value: &Value) -> Option<String> {
    let name = value.as_str().filter(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic()))?;
    match name.to_ascii_lowercase().as_str() {
        "" | "default" => None,
        "tangerinewhistle" => Some("tangerineWhistle".into()),
        "spuriousdragon" => Some("spuriousDragon".into()),
        other => Some(other.into()),
    }
}

/// A setting that is one folder or a list of them.
fn folders(value: &Value, default: &[&str]) -> Vec<String> {
    match value {
        Value::String(folder) => vec![folder.clone()],
        Value::Array(list) => list.iter().filter_map(Value::as_str).map(String::from).collect(),
        _ => strings(default),
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().copied().map(String::from).collect()
}
