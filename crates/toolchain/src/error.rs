use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use semver::Version;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a program could not be had or run. Each message is complete, cause included.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("stopped before it finished")]
    Stopped,
    #[error("cannot run {program}: {source}")]
    Run { program: String, source: io::Error },
    #[error("{program} failed ({status}): {words}")]
    Crashed { program: String, status: ExitStatus, words: String },
    #[error("{program} was stopped after printing more than {limit} bytes")]
    Flooded { program: String, limit: u64 },
    #[error("{program} was stopped for using more than {} MiB of memory", limit >> 20)]
    Swollen { program: String, limit: u64 },
    #[error("cannot understand the output of {program}: {source}")]
    Unreadable { program: &'static str, source: serde_json::Error },
    #[error("`{} --version` gave no version", .0.display())]
    NoVersion(PathBuf),
    #[error("{0} is needed, and is not on PATH")]
    Missing(&'static str),
    #[error("cannot find your home folder; set MIESC_HOME")]
    NoHome,
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("cannot use the temporary folder {}: {cause}; make room there, or name another in TMPDIR", folder.display())]
    Scratch { folder: PathBuf, cause: io::ErrorKind },
    #[error("{solc} cannot compile even an empty contract: {cause}; delete {} and run again, or name another compiler with --solc", path.display())]
    DamagedCompiler { solc: String, path: PathBuf, cause: Box<Error> },
    #[error("cannot download {url}: {cause}")]
    Download { url: String, cause: String },
    #[error("downloads from the release site are switched off")]
    DownloadsOff,
    #[error("its makers publish no build for this machine")]
    NoArchive,
    #[error("it is in no registry; {0}")]
    NotInstallable(&'static str),
    #[error("there is no native solc {0} for this machine")]
    NoNativeBuild(Version),
    #[error("{url} was discarded: its SHA-256 is {actual}, but {published} was published")]
    WrongHash { url: String, published: String, actual: String },
    #[error("the package for solc {wanted} holds solc {actual}")]
    WrongCompiler { wanted: Version, actual: Version },
    #[error("solc {0} is not on this machine; run once without --offline, or name a compiler with --solc")]
    Offline(Version),
}

impl Error {
    /// Whether a program started but gave no usable answer, so that other input might fare better.
    pub fn is_malfunction(&self) -> bool {
        matches!(self, Self::Crashed { .. } | Self::Unreadable { .. } | Self::Swollen { .. })
    }

    /// Whether a release archive could not be had, through no fault of this machine's.
    pub fn is_out_of_reach(&self) -> bool {
        matches!(self, Self::Download { .. } | Self::DownloadsOff | Self::NoArchive)
    }

    /// For output that is not in the form that `program` is known to give.
    pub fn unreadable(program: &'static str, cause: impl std::fmt::Display) -> Self {
        Self::Unreadable { program, source: serde::de::Error::custom(cause) }
    }

    /// For `map_err`: names the file that an operation failed on.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}
