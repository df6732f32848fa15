//! Getting a Solidity compiler of a given version.

mod js;
mod local;
mod native;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Mutex, OnceLock, PoisonError};

pub use native::OFFICIAL_MIRROR;
use semver::Version;

use crate::program::find_on_path;
use crate::{Error, Program, Result, Stop, Store};

/// Tells the user that something is being fetched.
pub type Notify<'a> = &'a (dyn Fn(String) + Sync);

/// A compiler that can run.
#[derive(Clone, Debug)]
pub struct Solc {
    pub version: Version,
    /// It takes solc's command line, so it can be handed to other tools.
    pub program: Program,
    /// Whether it is solc-js under Node rather than a native build.
    pub is_js: bool,
}

impl std::fmt::Display for Solc {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", if self.is_js { "solc-js" } else { "solc" }, self.version)
    }
}

/// What the user asked of compiling.
#[derive(Clone, Debug, Default)]
pub struct CompilerOptions {
    /// One compiler for every file, whatever the pragmas and the project say.
    pub solc: Option<CompilerChoice>,
    pub via_ir: bool,
    /// Use only the compilers that are on the machine.
    pub offline: bool,
    /// A site laid out as [`OFFICIAL_MIRROR`] is. Without one, missing compilers come from npm.
    pub mirror: Option<String>,
    /// A folder in which the compilers' output is kept for later runs.
    pub cache: Option<PathBuf>,
}

/// The value of `--solc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CompilerChoice {
    Version(Version),
    Path(PathBuf),
}

impl FromStr for CompilerChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        if let Ok(Version { major, minor, patch, .. }) = text.trim_start_matches('v').parse() {
            return Ok(Self::Version(Version::new(major, minor, patch)));
        }
        // As in a shell, a bare name is never looked for in the working directory, which may be the audited tree.
        let path = match text.contains(std::path::is_separator) {
            true => std::path::absolute(text).ok().filter(|path| path.is_file()),
            false => find_on_path(text),
        };
        path.map(Self::Path).ok_or("give a version such as 0.8.26, or the path of a solc executable")
    }
}

/// The compilers of one run. Each is looked for, and fetched, at most once.
#[derive(Debug)]
pub struct Compilers {
    store: Store,
    options: CompilerOptions,
    local: OnceLock<BTreeMap<Version, Program>>,
    ready: Mutex<BTreeMap<Version, Solc>>,
    /// Set once the mirror proves to be out of reach, so that the next compiler does not wait for it again.
    mirror_is_down: OnceLock<()>,
    pub(crate) answers: crate::compile::Answers,
}

impl Compilers {
    pub fn new(store: Store, options: CompilerOptions) -> Self {
        let (local, ready, mirror_is_down) = Default::default();
        let answers = crate::compile::Answers::stored_under(options.cache.as_deref());
        Self { store, options, local, ready, mirror_is_down, answers }
    }

    pub fn options(&self) -> &CompilerOptions {
        &self.options
    }

    /// The versions that need no fetching.
    pub fn installed(&self) -> BTreeSet<Version> {
        let stored = [self.store.versions(native::ENTRY), js::installed(&self.store)];
        self.local().keys().cloned().chain(stored.into_iter().flatten()).collect()
    }

    /// The version that `--solc` names, if it was given.
    pub(crate) fn forced(&self) -> Result<Option<Version>> {
        match &self.options.solc {
            None => Ok(None),
            Some(CompilerChoice::Version(version)) => Ok(Some(version.clone())),
            Some(CompilerChoice::Path(path)) => {
                let mut ready = self.ready.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(solc) = ready.values().find(|solc| solc.program.path() == path) {
                    return Ok(Some(solc.version.clone()));
                }
                let (program, version) = Program::adopt(path.clone())?;
                ready.insert(version.clone(), Solc { version: version.clone(), program, is_js: false });
                Ok(Some(version))
            }
        }
    }

    /// A compiler from this machine; failing that the official native build; failing that npm's solc-js.
    pub fn get(&self, version: &Version, stop: Stop, notify: Notify) -> Result<Solc> {
        let ready = || self.ready.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(solc) = ready().get(version) {
            return Ok(solc.clone());
        }
        let solc = self.find_or_fetch(version, stop, notify)?;
        ready().insert(version.clone(), solc.clone());
        Ok(solc)
    }

    /// For Solidity of our own making, which any recent compiler on the machine can build.
    pub fn recent(&self, stop: Stop, notify: Notify) -> Result<Solc> {
        let newest = self.installed().pop_last().filter(|newest| *newest >= Version::new(0, 8, 30));
        self.get(&newest.unwrap_or(Version::new(0, 8, 39)), stop, notify)
    }

    /// For plain Solidity of our own making: the one of `--solc`, or else the newest on the machine, from 0.8 on.
    pub fn any_checked(&self, stop: Stop, notify: Notify) -> Result<Solc> {
        let mut at_hand = self.forced()?.into_iter().chain(self.installed().pop_last());
        match at_hand.find(|version| *version >= Version::new(0, 8, 0)) {
            Some(version) => self.get(&version, stop, notify),
            None => self.recent(stop, notify),
        }
    }

    /// solc-js, whatever else is on the machine. Unlike most native builds it has a solver built in.
    pub fn get_js(&self, version: &Version, stop: Stop, notify: Notify) -> Result<Solc> {
        if !js::installed(&self.store).contains(version) {
            if self.options.offline {
                return Err(Error::Offline(version.clone()));
            }
            notify(format!("fetching solc-js {version} from npm"));
        }
        Ok(Solc { version: version.clone(), program: js::install(&self.store, version, stop)?, is_js: true })
    }

    fn find_or_fetch(&self, version: &Version, stop: Stop, notify: Notify) -> Result<Solc> {
        let native = |program| Solc { version: version.clone(), program, is_js: false };
        let stored = || self.store.get(native::ENTRY, version).map(|dir| native::program_in(&dir));
        if let Some(program) = self.local().get(version).cloned().or_else(stored) {
            return Ok(native(program));
        }
        if !js::installed(&self.store).contains(version) {
            if self.options.offline {
                return Err(Error::Offline(version.clone()));
            }
            if let Some(mirror) = self.options.mirror.as_ref().filter(|_| self.mirror_is_down.get().is_none()) {
                notify(format!("fetching solc {version} from {mirror}"));
                match native::install(&self.store, mirror, version, stop) {
                    Ok(program) => return Ok(native(program)),
                    Err(Error::Stopped) => return Err(Error::Stopped),
                    Err(error) => {
                        if matches!(error, Error::Download { .. }) {
                            self.mirror_is_down.get_or_init(|| ());
                        }
                        notify(error.to_string());
                    }
                }
            }
        }
        self.get_js(version, stop, notify)
    }

    fn local(&self) -> &BTreeMap<Version, Program> {
        self.local.get_or_init(local::discover)
    }
}

fn expect_version(program: &Program, wanted: &Version) -> Result<()> {
    match program.version()? {
        actual if actual == *wanted => Ok(()),
        actual => Err(Error::WrongCompiler { wanted: wanted.clone(), actual }),
    }
}
