//! Executables from the archives of a GitHub release, checked against the hash that is published beside each.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::python;
use crate::download::download;
use crate::program::{find_on_path, write_executable};
use crate::{Error, Process, Result, Stop, Store, scratch_dir};

pub const RELEASE_SITE: &str = "https://github.com";

#[derive(Clone, Copy, Debug)]
pub struct Release {
    /// As in `crytic/medusa`.
    pub repository: &'static str,
    pub tag: &'static str,
    /// The archive for each operating system and processor, as Rust names them.
    pub archives: &'static [(&'static str, &'static str, &'static str)],
    pub hash: Published,
    /// Python packages that the executable runs.
    pub with: &'static [&'static str],
}

/// Where an archive's SHA-256 is.
#[derive(Clone, Copy, Debug)]
pub enum Published {
    /// In `ARCHIVE.sha256`, as `sha256sum` prints it.
    Checksum,
    /// In the bundle `ARCHIVE.sigstore.json`. Its signature is not checked.
    Sigstore,
}

impl Release {
    /// The name of the archive for this machine.
    pub fn archive(&self) -> Option<&'static str> {
        self.archives.iter().find(|(os, arch, _)| (*os, *arch) == (OS, ARCH)).map(|(.., name)| *name)
    }

    pub(super) fn install(
        &self,
        store: &Store,
        executable: &str,
        site: Option<&str>,
        dir: &Path,
        stop: Stop,
    ) -> Result<()> {
        let site = site.ok_or(Error::DownloadsOff)?.trim_end_matches('/');
        let name = self.archive().ok_or(Error::NoArchive)?;
        let url = format!("{site}/{}/releases/download/{}/{name}", self.repository, self.tag);
        // GNU tar leaves this format to another program.
        if OS == "linux" && name.ends_with(".xz") && find_on_path("xz").is_none() {
            return Err(Error::Missing("xz"));
        }
        let published = self.hash.of(&url, stop)?;
        let archive = download(&url, stop)?;
        let actual = format!("{:x}", Sha256::digest(&archive));
        if !actual.eq_ignore_ascii_case(&published) {
            return Err(Error::WrongHash { url, published, actual });
        }

        let unpacked = scratch_dir()?;
        fs::write(unpacked.path().join(name), archive).map_err(Error::at(unpacked.path()))?;
        let tar = find_on_path("tar").ok_or(Error::Missing("tar"))?;
        Process::trusted(&tar, unpacked.path()).args(["-xf", name]).run(stop)?.success()?;
        // It lies at the top, or in a folder named as the archive is.
        let nested = unpacked.path().join(name.split(".tar").next().unwrap_or(name));
        let source = if nested.is_dir() { &nested } else { unpacked.path() }.join(executable);
        let content = fs::read(&source).map_err(Error::at(&source))?;

        if !self.with.is_empty() {
            python::install(store, ">=3.10", self.with, dir, stop)?;
        }
        write_executable(&dir.join("bin").join(executable), &content)
    }
}

impl Published {
    fn of(self, archive: &str, stop: Stop) -> Result<String> {
        let url = match self {
            Self::Checksum => format!("{archive}.sha256"),
            Self::Sigstore => format!("{archive}.sigstore.json"),
        };
        let body = download(&url, stop)?;
        let hash = match self {
            Self::Checksum => String::from_utf8_lossy(&body).split_whitespace().next().map(str::to_owned),
            Self::Sigstore => digest_in_bundle(&body),
        };
        hash.filter(|hash| hash.len() == 64).ok_or_else(|| Error::Download { url, cause: "it holds no SHA-256".into() })
    }
}

fn digest_in_bundle(bundle: &[u8]) -> Option<String> {
    let bundle: serde_json::Value = serde_json::from_slice(bundle).ok()?;
    let digest = STANDARD.decode(bundle["messageSignature"]["messageDigest"]["digest"].as_str()?).ok()?;
    Some(digest.iter().map(|byte| format!("{byte:02x}")).collect())
}
