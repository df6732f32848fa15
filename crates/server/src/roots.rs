//! The folders in which a client may name paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_driver::Input;
use walkdir::{DirEntry, WalkDir};

use crate::problem::Problem;

const SEARCH_DEPTH: usize = 4;
const MAX_SEARCHED: usize = 100_000;

/// Real paths.
pub struct Roots(Vec<PathBuf>);

impl Roots {
    pub fn new(folders: &[PathBuf]) -> Result<Self> {
        let real = |folder: &PathBuf| {
            let real = folder.canonicalize().with_context(|| format!("cannot open --root {}", folder.display()))?;
            ensure!(real.is_dir(), "--root {} is not a folder", folder.display());
            Ok(real)
        };
        Ok(Self(folders.iter().map(real).collect::<Result<_>>()?))
    }

    /// A path that is missing and one that lies outside get the same answer, so nothing is learnt of the rest of the disk.
    pub(crate) fn find(&self, named: &str) -> Result<Input, Problem> {
        let inside = |start: &PathBuf| {
            let path = start.join(named).canonicalize().ok()?;
            let root = self.0.iter().find(|root| path.starts_with(root))?.clone();
            Some(Input::Confined { path, root, roots: self.0.clone() })
        };
        self.0.iter().find_map(inside).ok_or_else(|| {
            let roots: Vec<_> = self.0.iter().map(|root| root.to_string_lossy()).collect();
            Problem::forbidden(match roots.join(", ").as_str() {
                "" => "this server takes only `sources`; start it with --root to name a `path`".to_owned(),
                roots => format!("there is no such path within {roots}"),
            })
        })
    }

    /// Each root, the projects in it, and the folders that hold Solidity and belong to no project.
    pub(crate) fn projects(&self) -> BTreeSet<PathBuf> {
        let (mut marked, mut plain) = (BTreeSet::new(), Vec::new());
        for root in &self.0 {
            let walk = WalkDir::new(root).max_depth(SEARCH_DEPTH).into_iter().filter_entry(is_own);
            for entry in walk.flatten().take(MAX_SEARCHED) {
                let (name, folder) = (entry.file_name().to_string_lossy(), entry.path().parent().map(Path::to_owned));
                if miesc_project::is_marker(&name) && name != "package.json" {
                    marked.extend(folder);
                } else if name.ends_with(".sol") && entry.file_type().is_file() {
                    plain.extend(folder);
                }
            }
        }
        plain.retain(|folder| !folder.ancestors().any(|around| marked.contains(around)));
        marked.into_iter().chain(plain).chain(self.0.iter().cloned()).collect()
    }
}

fn is_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || matches!(&*name, "node_modules" | "lib" | "dependencies"))
}
