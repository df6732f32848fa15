//! What loading produces.

use std::fmt;
use std::path::PathBuf;

use miesc_syntax::ast::SourceUnit;
use miesc_syntax::{FileId, SourceText, Span, SyntaxError, VersionRange};
use semver::Version;

use crate::Problem;

/// Every file in scope and all that they import, parsed and linked.
#[derive(Debug, Default)]
pub struct Project {
    /// What paths start from: the working directory or, if something outside it is named, the folder that holds the
    /// named projects.
    pub base: PathBuf,
    /// The real paths of the folders outside which no source is read. If there are none, there is no such limit.
    pub roots: Vec<PathBuf>,
    /// Sorted by path, with `files[i].id == FileId(i)`.
    pub files: Vec<File>,
    pub subprojects: Vec<Subproject>,
    pub exclusions: Vec<Exclusion>,
    /// What went wrong besides syntax errors, which are in [`File::errors`].
    pub problems: Vec<Problem>,
}

impl Project {
    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.index()]
    }

    /// The file with this [`File::path`].
    pub fn file_at(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }

    pub fn files_in_scope(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| file.in_scope)
    }

    pub fn subproject_of(&self, file: &File) -> &Subproject {
        &self.subprojects[file.subproject]
    }

    /// `roots` and all that they import, directly or not, in order of id.
    pub fn import_closure(&self, roots: impl IntoIterator<Item = FileId>) -> Vec<FileId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending: Vec<FileId> = roots.into_iter().collect();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.file(id).imports.iter().flatten());
            }
        }
        let mut closure: Vec<FileId> = seen.into_iter().collect();
        closure.sort_unstable();
        closure
    }
}

#[derive(Debug)]
pub struct File {
    pub id: FileId,
    /// The name for reports: unique, with forward slashes, and relative to [`Project::base`].
    /// It can begin with `..`, so it is no safe name for a staged copy.
    pub path: String,
    /// The real path, with links resolved. `None` for a file of a bundle or from memory.
    pub disk_path: Option<PathBuf>,
    pub source: SourceText,
    /// Of the bytes that were read, so it agrees with `sha256sum`.
    pub sha256: [u8; 32],
    pub unit: SourceUnit,
    pub errors: Vec<SyntaxError>,
    pub comments: Vec<Span>,
    /// The target of each of `unit.imports()`; `None` where a [`Problem`] says why there is none.
    pub imports: Vec<Option<FileId>>,
    /// Whether findings here are reported.
    pub in_scope: bool,
    /// The compilers that can build this file: what the pragmas of its import closure allow (its own alone, if they
    /// contradict each other), narrowed to the project's compiler if that is among them.
    pub versions: VersionRange,
    /// An index into [`Project::subprojects`]. A dependency belongs to the first project that imports it.
    pub subproject: usize,
    /// How its project compiles it. A `version` here always lies in `versions`.
    pub compiler: CompilerSettings,
}

/// One of the projects found, with remappings and settings of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subproject {
    /// Its root folder or bundle file, written as [`File::path`] is.
    pub path: String,
    pub kind: ProjectKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProjectKind {
    Foundry,
    Hardhat,
    Truffle,
    /// Files with no framework's configuration.
    Plain,
    /// Standard JSON or a verified-source download.
    Bundle,
}

/// What a project's configuration says about compiling. `None` is where it is silent.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CompilerSettings {
    pub version: Option<Version>,
    pub optimizer: Option<bool>,
    pub optimizer_runs: Option<u32>,
    pub via_ir: Option<bool>,
    /// As solc spells it, such as `cancun`. Letters only.
    pub evm_version: Option<String>,
}

/// A file or a folder that is left out of scope, but for any file in it that the user names or selects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Exclusion {
    pub path: String,
    pub source: ExclusionSource,
}

/// Why something is out of scope. `Display` gives a phrase for reports.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExclusionSource {
    /// `role` is what the layout keeps there, such as "dependencies"; `origin` is the file that says so, if any.
    Layout { role: &'static str, origin: Option<String> },
    /// It matches this exclusion glob.
    Exclude(String),
    /// There are inclusion globs, and it matches none.
    NotIncluded,
    /// This scope file does not list it.
    NotListed(String),
}

impl fmt::Display for ExclusionSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layout { role, origin: Some(origin) } => write!(f, "{role}, by the layout in {origin}"),
            Self::Layout { role, origin: None } => write!(f, "{role}, by the usual layout"),
            Self::Exclude(glob) => write!(f, "matches the exclusion `{glob}`"),
            Self::NotIncluded => f.write_str("matches no inclusion"),
            Self::NotListed(scope_file) => write!(f, "not listed in {scope_file}"),
        }
    }
}
