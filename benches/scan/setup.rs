//! The contracts, from npm.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::rename::renamed;
use crate::tools::{Result, npm_install};

pub(crate) const OPENZEPPELIN: &str = "@openzeppelin/contracts@5.7.0";
const FOUNDRY_TOML: &str = "[profile.default]\nsrc = \"contracts\"\n";

/// Solidity files with their relative paths.
pub(crate) struct Corpus(Vec<(PathBuf, String)>);

impl Corpus {
    pub(crate) fn fetch() -> Result<Self> {
        let root = npm_install(OPENZEPPELIN)?.join("@openzeppelin/contracts");
        let mut files = Vec::new();
        for entry in WalkDir::new(&root) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "sol") {
                files.push((path.strip_prefix(&root)?.to_owned(), fs::read_to_string(&path)?));
            }
        }
        Ok(Self(files))
    }

    pub(crate) fn files(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn lines(&self) -> usize {
        self.0.iter().map(|(_, text)| text.lines().count()).sum()
    }

    /// Lays the files out unchanged, as a Foundry project.
    pub(crate) fn write(&self, project: &Path) -> Result<()> {
        self.write_into(project, "", str::to_owned)
    }

    /// Lays out copies that share no file's text and no contract's name, so that no work can be reused.
    pub(crate) fn write_distinct_copies(&self, project: &Path, copies: usize) -> Result<()> {
        (0..copies).try_for_each(|copy| self.write_into(project, &format!("copy{copy}"), |text| renamed(text, copy)))
    }

    fn write_into(&self, project: &Path, folder: &str, edit: impl Fn(&str) -> String) -> Result<()> {
        for (relative, text) in &self.0 {
            let path = project.join("contracts").join(folder).join(relative);
            fs::create_dir_all(path.parent().ok_or("a file has no folder")?)?;
            fs::write(path, edit(text))?;
        }
        Ok(fs::write(project.join("foundry.toml"), FOUNDRY_TOML)?)
    }
}
