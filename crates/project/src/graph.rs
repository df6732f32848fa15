//! Reads and parses files, and then all that they import, each once.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use miesc_syntax::{Parsed, SourceText};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::config::Compilers;
use crate::{Problem, ProblemKind};

/// Somewhere that files come from.
pub(crate) trait Store: Sync {
    /// A file, with what is needed to resolve its imports.
    type File: Send + Sync;
    type Identity: Eq + Hash;

    fn identity(&self, file: &Self::File) -> Self::Identity;
    fn describe(&self, file: &Self::File) -> Description;
    fn read(&self, file: &Self::File) -> Result<SourceText, ProblemKind>;
    /// The file that an import names, or why there is none.
    fn resolve(&self, importer: &Self::File, import: &str) -> Result<Self::File, String>;
}

pub(crate) struct Description {
    pub path: String,
    pub disk_path: Option<PathBuf>,
    pub subproject: crate::Subproject,
    pub compilers: Arc<Compilers>,
    /// Its path from its project's root.
    pub unit_name: String,
}

/// A parsed file that has no id yet.
pub(crate) struct Node {
    pub description: Description,
    pub source: SourceText,
    pub sha256: [u8; 32],
    pub parsed: Parsed,
    /// For each import, its target's place in the graph or why it has none.
    pub imports: Vec<Result<usize, String>>,
    pub in_scope: bool,
}

/// Files in the order in which they were reached.
#[derive(Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Result<Node, Problem>>,
}

impl Graph {
    /// Adds distinct `roots`, each with whether it is in scope, and what they import. Each step away from the roots is
    /// read in parallel and then numbered in order, so that the result does not depend on timing.
    pub(crate) fn add<S: Store>(&mut self, store: &S, roots: Vec<(S::File, bool)>) {
        let first = self.nodes.len();
        let mut places: FxHashMap<_, _> = roots.iter().map(|(file, _)| store.identity(file)).zip(first..).collect();
        let mut wave = roots;
        while !wave.is_empty() {
            let opened: Vec<_> = wave.par_drain(..).map(|(file, in_scope)| open(store, &file, in_scope)).collect();
            for result in opened {
                self.nodes.push(result.map(|(mut node, targets)| {
                    let mut place_of = |target: S::File| {
                        let next = first + places.len();
                        match places.entry(store.identity(&target)) {
                            Entry::Occupied(known) => *known.get(),
                            Entry::Vacant(new) => {
                                wave.push((target, false));
                                *new.insert(next)
                            }
                        }
                    };
                    node.imports = targets.into_iter().map(|target| target.map(&mut place_of)).collect();
                    node
                }));
            }
        }
    }
}

type Targets<S> = Vec<Result<<S as Store>::File, String>>;

fn open<S: Store>(store: &S, file: &S::File, in_scope: bool) -> Result<(Node, Targets<S>), Problem> {
    let description = store.describe(file);
    let source = store.read(file).map_err(|kind| Problem::new(description.path.clone(), kind))?;
    let sha256 = Sha256::digest(source.as_saved()).into();
    let parsed = miesc_syntax::parse(source.as_str());
    let targets = parsed.unit.imports().map(|import| store.resolve(file, &import.path)).collect();
    Ok((Node { description, source, sha256, parsed, imports: Vec::new(), in_scope }, targets))
}
