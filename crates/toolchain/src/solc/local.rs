//! Compilers that the user already has.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use etcetera::BaseStrategy;
use semver::Version;

use super::native::OLDEST;
use crate::Program;
use crate::program::find_on_path;

pub(super) fn discover() -> BTreeMap<Version, Program> {
    let managed = manager_folders().into_iter().flat_map(|folder| managed_in(&folder));
    let managed = managed.map(|(version, path)| (version, Program::new(path)));
    managed.chain(on_path()).filter(|(version, _)| *version >= OLDEST).collect()
}

/// Where svm (Foundry's manager) and solc-select keep a folder for each version.
fn manager_folders() -> Vec<PathBuf> {
    let Ok(user) = etcetera::base_strategy::choose_native_strategy() else { return Vec::new() };
    let environment = env::var_os("VIRTUAL_ENV").map(PathBuf::from).filter(|dir| dir.is_absolute());
    let selects = environment.into_iter().chain([user.home_dir().to_owned()]);
    let svm = [user.home_dir().join(".svm"), user.data_dir().join("svm")];
    selects.map(|base| base.join(".solc-select/artifacts")).chain(svm).collect()
}

/// svm has `0.8.26/solc-0.8.26`, and solc-select `solc-0.8.26/solc-0.8.26`.
fn managed_in(folder: &Path) -> Vec<(Version, PathBuf)> {
    let compiler = |entry: fs::DirEntry| {
        let version: Version = entry.file_name().to_str()?.trim_start_matches("solc-").parse().ok()?;
        let path = entry.path().join(format!("solc-{version}"));
        path.is_file().then_some((version, path))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(compiler).collect()
}

/// solc-select's shim is passed over: it may download a compiler, and those that it has are found directly.
fn on_path() -> Option<(Version, Program)> {
    let path = find_on_path("solc").filter(|path| !path.with_file_name("solc-select").exists())?;
    Program::adopt(path).ok().map(|(program, version)| (version, program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_both_managers_layouts() {
        let dir = tempfile::tempdir().unwrap();
        for path in ["0.8.26/solc-0.8.26", "solc-0.7.6/solc-0.7.6", "0.5.0/unfinished", "notes/solc-notes"] {
            let path = dir.path().join(path);
            fs::create_dir(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let mut found: Vec<String> = managed_in(dir.path()).iter().map(|(version, _)| version.to_string()).collect();
        found.sort();
        assert_eq!(found, ["0.7.6", "0.8.26"]);
    }
}
