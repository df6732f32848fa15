//! Small values kept between runs, each in a file named by the hash of its key.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use miesc_project::whole_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// With no folder, it keeps nothing.
pub(crate) struct Shelf(Option<PathBuf>);

impl Shelf {
    /// `format` names the folder, and ends in the version of what it holds.
    pub(crate) fn new(root: Option<&Path>, format: &str) -> Self {
        Self(root.map(|root| root.join(format)))
    }

    /// A damaged file counts as none.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.as_ref()?.join(name(key))).ok()?).ok()
    }

    pub(crate) fn put(&self, key: &impl Serialize, value: &impl Serialize) -> io::Result<()> {
        let Some(folder) = &self.0 else { return Ok(()) };
        fs::create_dir_all(folder)?;
        whole_file::replace(&folder.join(name(key)), &serde_json::to_string(value)?)
    }
}

fn name(key: &impl Serialize) -> String {
    format!("{:x}.json", Sha256::digest(serde_json::to_vec(key).expect("every key is a string")))
}
