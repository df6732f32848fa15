//! The folders in which a client may name paths.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_driver::Input;

use crate::problem::Problem;

/// Of the entries of one root.
const MAX_SEARCHED: usize = 300_000;
/// Dependencies and build output.
const NOT_SEARCHED: [&str; 7] = ["node_modules", "lib", "dependencies", "artifacts", "cache", "out", "target"];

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

    /// Each root, the projects in it, and the outermost folders with Solidity that belong to none of those.
    pub(crate) fn projects(&self) -> BTreeSet<PathBuf> {
        let mut projects: BTreeSet<_> = self.0.iter().cloned().collect();
        for root in &self.0 {
            let (marked, with_solidity) = search(root);
            for folder in &with_solidity {
                let below_root: Vec<_> = folder.ancestors().take_while(|it| it != root).collect();
                let around: Vec<_> = below_root.iter().copied().filter(|it| marked.contains(*it)).collect();
                if around.is_empty() {
                    let outermost = below_root.iter().rfind(|it| with_solidity.contains(**it));
                    projects.extend(outermost.into_iter().chain(below_root.last()).map(|it| it.to_path_buf()));
                }
                projects.extend(around.into_iter().map(Path::to_owned));
            }
        }
        projects
    }
}

/// The folders with a framework's settings, and those with Solidity. The shallowest come first, so that one huge folder
/// hides no other.
fn search(root: &Path) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
    let (mut marked, mut with_solidity) = (BTreeSet::new(), BTreeSet::new());
    let (mut pending, mut searched) = (VecDeque::from([root.to_owned()]), 0);
    while let Some(folder) = pending.pop_front().filter(|_| searched < MAX_SEARCHED) {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            searched += 1;
            let name = entry.file_name().to_string_lossy().into_owned();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !name.starts_with('.') && !NOT_SEARCHED.contains(&name.as_str()) {
                    pending.push_back(entry.path());
                }
            } else if miesc_project::is_marker(&name) {
                marked.insert(folder.clone());
            } else if name.ends_with(".sol") {
                with_solidity.insert(folder.clone());
            }
        }
    }
    (marked, with_solidity)
}
