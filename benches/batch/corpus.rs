//! Any number of distinct contracts, made from a few.

use std::fs;
use std::path::{Path, PathBuf};

use miesc_syntax::SourceText;
use walkdir::WalkDir;

use crate::rename::renamed;
use crate::tools::Result;

pub(crate) struct Corpus(Vec<SourceText>);

impl Corpus {
    /// Takes the files that import nothing, as a block explorer's flattened sources do.
    pub(crate) fn read(folders: &[PathBuf]) -> Result<Self> {
        let mut files = Vec::new();
        for entry in folders.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "sol") && path.is_file() {
                files.push(SourceText::decode(&fs::read(&path)?));
            }
        }
        files.retain(|file| miesc_syntax::parse(file.as_str()).unit.imports().next().is_none());
        if files.is_empty() { Err("name a folder of Solidity files to vary".into()) } else { Ok(Self(files)) }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn write_variants(&self, folder: &Path, count: usize) -> Result<()> {
        fs::create_dir_all(folder)?;
        for (number, file) in (0..count).zip(self.0.iter().cycle()) {
            let text = renamed(file.as_str(), number) + &format!("\n// {number}");
            fs::write(folder.join(format!("{number:#042x}.sol")), text)?;
        }
        Ok(())
    }
}
