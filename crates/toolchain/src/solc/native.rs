//! The official native builds, checked against their published hashes.

use std::collections::HashMap;
use std::env::consts::{ARCH, OS};
use std::path::Path;

use semver::Version;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::download::download;
use crate::program::write_executable;
use crate::{Error, Program, Result, Stop, Store};

pub const OFFICIAL_MIRROR: &str = "https://binaries.soliditylang.org";
pub(super) const ENTRY: &str = "solc";
/// Older builds have no `--standard-json`.
pub(super) const OLDEST: Version = Version::new(0, 4, 11);

/// A platform's `list.json`.
#[derive(Deserialize)]
struct List {
    builds: Vec<Build>,
    releases: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Build {
    path: String,
    sha256: String,
}

pub(super) fn program_in(dir: &Path) -> Program {
    Program::new(dir.join("solc"))
}

pub(super) fn install(store: &Store, mirror: &str, version: &Version, stop: Stop) -> Result<Program> {
    let no_build = || Error::NoNativeBuild(version.clone());
    let platform = platform().filter(|_| *version >= OLDEST).ok_or_else(no_build)?;
    let folder = format!("{}/{platform}", mirror.trim_end_matches('/'));
    let dir = store.get_or_install(ENTRY, version, stop, |dir| {
        let url = format!("{folder}/list.json");
        let list: List = serde_json::from_slice(&download(&url, stop)?)
            .map_err(|error| Error::Download { url, cause: format!("it is not a list of builds: {error}") })?;
        let path = list.releases.get(&version.to_string());
        let build = list.builds.iter().find(|build| Some(&build.path) == path).ok_or_else(no_build)?;

        let url = format!("{folder}/{}", build.path);
        let executable = download(&url, stop)?;
        let actual = format!("0x{:x}", Sha256::digest(&executable));
        if !actual.eq_ignore_ascii_case(&build.sha256) {
            return Err(Error::WrongHash { url, published: build.sha256.clone(), actual });
        }
        write_executable(&dir.join("solc"), &executable)?;
        super::expect_version(&program_in(dir), version)
    })?;
    Ok(program_in(&dir))
}

fn platform() -> Option<&'static str> {
    match (OS, ARCH) {
        ("linux", "x86_64") => Some("linux-amd64"),
        ("linux", "aarch64") => Some("linux-arm64"),
        // Recent builds are universal, and Rosetta runs the rest.
        ("macos", _) => Some("macosx-amd64"),
        _ => None,
    }
}
