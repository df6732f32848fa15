//! What can go wrong while loading, each with its cause and the next step.

use std::fmt;

use miesc_syntax::{Loc, Span};

use crate::File;

/// Options that make no sense, so that nothing is loaded.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("`{glob}` is not a valid glob: {cause}")]
    Glob { glob: String, cause: String },
    #[error("`{0}` is not a remapping; write it as PREFIX=FOLDER or CONTEXT:PREFIX=FOLDER")]
    Remapping(String),
    #[error("cannot read the scope file {path}: {cause}")]
    ScopeFile { path: String, cause: String },
    #[error("cannot open the working directory: {0}")]
    WorkingDir(std::io::Error),
}

/// Something that could not be loaded. The rest still is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The file or folder concerned, written as [`File::path`] is.
    pub path: String,
    /// The import or pragma at fault, if it is one.
    pub loc: Option<Loc>,
    pub kind: ProblemKind,
}

/// `Display` gives the cause. It quotes the audited tree, so escape it for a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProblemKind {
    #[error("no such file or folder")]
    MissingPath,
    #[error("the folder holds no Solidity files")]
    NoSources,
    #[error("no Solidity file is in scope")]
    NothingInScope,
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("not a text file")]
    Binary,
    #[error("{bytes} bytes is over the limit of {} MB", limit >> 20)]
    TooLarge { bytes: u64, limit: u64 },
    #[error("a symbolic link that forms a loop, so it is not followed")]
    LinkLoop,
    #[error("cannot resolve the import \"{import}\": {cause}")]
    UnresolvedImport { import: String, cause: String },
    #[error("no compiler satisfies {0}")]
    ContradictoryPragmas(String),
    #[error("`pragma solidity {0}` names no range of versions")]
    InvalidPragma(String),
    #[error("the configuration cannot be understood: {0}")]
    InvalidConfig(String),
    #[error("not a bundle of Solidity sources: {0}")]
    InvalidBundle(String),
    #[error("the source path \"{0}\" points outside the bundle, so it is loaded under a name inside")]
    EscapingPath(String),
    #[error("the scope entry \"{0}\" matches no Solidity file")]
    UnmatchedScopeEntry(String),
    #[error("the {setting} `{glob}` matches none of the files here")]
    IdleGlob { setting: &'static str, glob: String },
    #[error("the file holds no code")]
    NoCode,
    #[error("it is a proxy, and the code of its implementation{} is not in the download", .address.as_ref().map(|it| format!(" at {it}")).unwrap_or_default())]
    ProxyOnly { address: Option<String>, is_alone: bool },
}

impl ProblemKind {
    /// The `setting` of an [`Self::IdleGlob`].
    pub const INCLUSION: &str = "inclusion";
    pub const EXCLUSION: &str = "exclusion";

    pub fn next_step(&self) -> &'static str {
        match self {
            Self::MissingPath => "check the spelling and the working directory",
            Self::NoSources => "name a folder with .sol files, a .sol file or a JSON bundle",
            Self::NothingInScope => "name the files or their folder, or change --include, --exclude or --scope",
            Self::Unreadable(_) => "make it a readable file, or leave it out with --exclude",
            Self::Binary => "save it as UTF-8 text, or leave it out with --exclude",
            Self::TooLarge { .. } => "split it, or leave it out with --exclude",
            Self::LinkLoop => "remove the link, or leave it out with --exclude",
            Self::UnresolvedImport { .. } => {
                "install the project's dependencies (`forge install`, `npm install`), or add --remap PREFIX=FOLDER"
            }
            Self::ContradictoryPragmas(_) => "change a `pragma solidity` so that one version satisfies them all",
            Self::InvalidPragma(_) => "write a range such as `0.8.19`, `^0.8.0` or `>=0.6.2 <0.9.0`",
            Self::InvalidConfig(_) => "correct the file; until then the usual layout is assumed",
            Self::InvalidBundle(_) => "give solc standard JSON, a build-info file or a saved Etherscan response",
            Self::EscapingPath(_) => "check where the bundle came from",
            Self::UnmatchedScopeEntry(_) => "correct the entry; paths start at the scope file or the working directory",
            Self::IdleGlob { .. } => "check its spelling; a glob starts at the working directory or the project's root",
            Self::NoCode => "check that it was saved or downloaded whole",
            Self::ProxyOnly { .. } => "download the implementation's source, and name it too",
        }
    }

    /// Whether code that was asked for may have gone unexamined or been misread. If not, this is only a warning.
    pub fn makes_incomplete(&self) -> bool {
        match self {
            Self::EscapingPath(_) | Self::LinkLoop | Self::IdleGlob { .. } => false,
            // Another of the named paths may be the implementation.
            Self::ProxyOnly { is_alone, .. } => *is_alone,
            _ => true,
        }
    }
}

impl Problem {
    pub(crate) fn new(path: String, kind: ProblemKind) -> Self {
        Self { path, loc: None, kind }
    }

    pub(crate) fn at(file: &File, span: Span, kind: ProblemKind) -> Self {
        Self { path: file.path.clone(), loc: Some(Loc::new(file.id, span)), kind }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.path, self.kind, self.kind.next_step())
    }
}
