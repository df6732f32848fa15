//! Named sources in memory as a [`Store`]. Their imports never reach the disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use miesc_syntax::SourceText;
use rustc_hash::FxHashMap;

use crate::config::Compilers;
use crate::graph::{Description, Store};
use crate::remapping::{self, Remapping};
use crate::resolve::SOURCE_FOLDERS;
use crate::{MAX_FILE_BYTES, ProblemKind, Subproject, paths, read};

pub(crate) struct Memory {
    /// In order of name.
    pub units: Vec<Unit>,
    pub remappings: Vec<Remapping>,
    pub compilers: Arc<Compilers>,
    subproject: Subproject,
    by_name: FxHashMap<String, usize>,
}

pub(crate) struct Unit {
    /// The source unit name, which imports refer to.
    pub name: String,
    /// The name for reports.
    pub path: String,
    pub text: Option<String>,
}

impl Memory {
    pub(crate) fn new(sources: BTreeMap<String, Option<String>>, subproject: Subproject) -> Self {
        let by_name = sources.keys().cloned().zip(0..).collect();
        let units = sources.into_iter().map(|(name, text)| Unit { path: name.clone(), name, text }).collect();
        Self { units, remappings: Vec::new(), compilers: Arc::default(), subproject, by_name }
    }

    /// The other names under which a framework or a block explorer would have put this one.
    fn aliases(name: &str) -> impl Iterator<Item = String> {
        let (package, rest) = name.split_once('/').unwrap_or_default();
        let in_lib = SOURCE_FOLDERS.map(|folder| format!("lib/{package}/{folder}/{rest}").replace("//", "/"));
        // Etherscan's multi-file form keeps only the file names.
        let flattened = name.rsplit('/').next().map(String::from);
        [format!("node_modules/{name}"), format!("./{name}")].into_iter().chain(in_lib).chain(flattened)
    }
}

impl Store for Memory {
    type File = usize;
    type Identity = usize;

    fn identity(&self, &file: &usize) -> usize {
        file
    }

    fn describe(&self, &file: &usize) -> Description {
        Description {
            path: self.units[file].path.clone(),
            disk_path: None,
            subproject: self.subproject.clone(),
            compilers: self.compilers.clone(),
            unit_name: self.units[file].name.clone(),
        }
    }

    fn read(&self, &file: &usize) -> Result<SourceText, ProblemKind> {
        let text = self.units[file].text.as_deref();
        let text = text.ok_or_else(|| ProblemKind::Unreadable("the bundle does not hold its content".into()))?;
        read::check_size(text.len() as u64, MAX_FILE_BYTES)?;
        Ok(SourceText::new(text.trim_start_matches('\u{feff}')))
    }

    fn resolve(&self, &importer: &usize, import: &str) -> Result<usize, String> {
        let importer = &self.units[importer].name;
        let name = if paths::is_relative_import(import) { paths::join_import(importer, import) } else { import.into() };
        let name =
            remapping::choose(&self.remappings, importer, &name).map_or(name.clone(), |chosen| chosen.apply(&name));
        let find = |name: &str| self.by_name.get(name).copied();
        let is_flat = |alias: &String| alias.contains('/') || !importer.contains('/');
        let found = find(&name).or_else(|| Self::aliases(&name).filter(is_flat).find_map(|alias| find(&alias)));
        found.ok_or_else(|| format!("{name} is not among the sources given"))
    }
}
