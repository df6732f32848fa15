//! Programs that are shown audited code, and what each must see in order to run.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use miesc_project::whole_file::{self, Access};
use semver::Version;

use crate::process::{Confinement, Process};
use crate::{Error, Result, scratch_dir};

/// How long a program may take to answer a trivial question, on a busy machine.
const PROBE_TIME: Duration = Duration::from_secs(60);
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// An executable with the folders that it runs from.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    readable: Vec<PathBuf>,
    search_path: Vec<PathBuf>,
    confinement: Confinement,
    /// Whether it gets the user's `HOME` and `PATH`.
    needs_home: bool,
    habits: Habits,
}

/// What every run of a tool needs, even the one that asks for its version.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// Such as the variables that turn off its telemetry and update checks.
    pub env: &'static [(&'static str, &'static str)],
    /// Files for its working directory.
    pub files: &'static [(&'static str, &'static str)],
    pub version: VersionQuery,
}

/// How to learn a tool's version.
#[derive(Clone, Copy, Debug, Default)]
pub enum VersionQuery {
    #[default]
    Flag,
    Subcommand,
    /// It cannot tell, so `--help` shows that it starts, and it is taken to be this version.
    Assumed(u64, u64, u64),
}

impl Program {
    /// The executable at an absolute `path`, with its interpreter if it is a script.
    pub fn new(path: PathBuf) -> Self {
        let confinement = Confinement::available().clone();
        let executables = [interpreter_of(&path), Some(path.clone())];
        let (readable, search_path, habits) = Default::default();
        let mut program = Self { path, readable, search_path, confinement, needs_home: false, habits };
        for executable in executables.iter().flatten() {
            program.search_path.extend(executable.parent().map(Path::to_owned));
            program.admit(executable);
        }
        program
    }

    /// A program that the user installed in a way of their own, with the version that it reports.
    /// One that cannot start without their files, as a version manager's shim cannot, runs unconfined.
    pub fn adopt(path: PathBuf) -> Result<(Self, Version)> {
        Self::new(path).adopted()
    }

    pub(crate) fn adopted(self) -> Result<(Self, Version)> {
        let mut program = self;
        let mut version = program.version();
        if version.as_ref().is_err_and(Error::is_malfunction) {
            let reason = format!("{} does not start without your own files", program.path.display());
            program = Self { confinement: Confinement::Unconfined(reason), needs_home: true, ..program };
            version = program.version();
        }
        Ok((program, version?))
    }

    /// A script for `runtime`, which can be confined no better than that can.
    pub(crate) fn script(path: PathBuf, runtime: &Program) -> Self {
        Self { path, ..runtime.clone() }
    }

    /// Lets the program read `path` as well.
    pub fn reading(mut self, path: &Path) -> Self {
        self.readable.retain(|known| !known.starts_with(path));
        self.readable.push(path.to_owned());
        self
    }

    /// Lets the program start `other`, as an analyzer does a compiler.
    pub fn using(mut self, other: &Program) -> Self {
        self.search_path.extend(other.search_path.iter().cloned());
        if other.needs_home {
            (self.needs_home, self.confinement) = (true, other.confinement.clone());
        }
        other.readable.iter().fold(self, |program, path| program.reading(path))
    }

    pub fn with_confinement(self, confinement: Confinement) -> Self {
        Self { confinement, ..self }
    }

    pub(crate) fn with_habits(self, habits: Habits) -> Self {
        Self { habits, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn confinement(&self) -> &Confinement {
        &self.confinement
    }

    /// A run in `dir` that inherits none of the user's secrets from the environment, and is confined if that is possible.
    pub fn process(&self, dir: &Path) -> Process {
        let mut command = match &self.confinement {
            Confinement::Confined(sandbox) => sandbox.command(&self.path, &self.readable, dir),
            Confinement::Container(container) => return Process::in_container(container, dir),
            Confinement::Unconfined(_) => Command::new(&self.path),
        };
        let search_path = self.search_path.iter().cloned().chain(SYSTEM_PATH.map(PathBuf::from));
        command.current_dir(dir).env_clear().env("PATH", env::join_paths(search_path).unwrap_or_default());
        command.env("HOME", dir).env("TMPDIR", dir).env("LANG", "C.UTF-8").env("NO_COLOR", "1");
        if self.needs_home {
            command.envs(["HOME", "PATH"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        }
        command.envs(self.habits.env.iter().copied());
        self.habits
            .files
            .iter()
            .fold(Process::new(&self.path, command), |process, &(name, text)| process.file(name, text))
    }

    /// The first `x.y.z` that it prints when asked.
    pub fn version(&self) -> Result<Version> {
        let dir = scratch_dir()?;
        let query = match self.habits.version {
            VersionQuery::Flag => "--version",
            VersionQuery::Subcommand => "version",
            VersionQuery::Assumed(..) => "--help",
        };
        let output = match self.process(dir.path()).arg(query).run(&within_probe_time()) {
            Err(Error::Stopped) => return Err(Error::NoVersion(self.path.clone())),
            outcome => outcome?.success()?,
        };
        if let VersionQuery::Assumed(major, minor, patch) = self.habits.version {
            return Ok(Version::new(major, minor, patch));
        }
        let mut words = output.stdout.split(|c: char| !c.is_ascii_digit() && c != '.');
        words.find_map(|word| word.parse().ok()).ok_or_else(|| Error::NoVersion(self.path.clone()))
    }

    /// Makes an executable readable, with each link on the way to it and the installation that each belongs to.
    fn admit(&mut self, executable: &Path) {
        const MOST_LINKS: usize = 16;
        let follow = |link: &PathBuf| {
            let target = link.parent()?.join(fs::read_link(link).ok()?);
            let plain = target.components().all(|part| part != std::path::Component::ParentDir);
            if plain { Some(target) } else { Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?)) }
        };
        for hop in std::iter::successors(Some(executable.to_owned()), follow).take(MOST_LINKS) {
            for path in installation_of(&hop) {
                if !self.readable.iter().any(|known| path.starts_with(known)) {
                    self.readable.push(path);
                }
            }
        }
    }
}

/// The parts of the installation that holds `executable`. Never a whole prefix, which may be the user's home.
fn installation_of(executable: &Path) -> Vec<PathBuf> {
    if let Some(packages) = executable.ancestors().filter(|dir| dir.ends_with("node_modules")).last() {
        return vec![packages.to_owned()];
    }
    match executable.parent().filter(|dir| dir.ends_with("bin")).and_then(Path::parent) {
        Some(prefix) => ["bin", "lib", "lib64", "pyvenv.cfg"].map(|part| prefix.join(part)).into(),
        None => vec![executable.to_owned()],
    }
}

/// The program that a script's `#!` line names.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(512)).read_line(&mut line).ok()?;
    match line.strip_prefix("#!")?.split_whitespace().collect::<Vec<_>>()[..] {
        ["/usr/bin/env", "node"] => node().ok().map(|node| node.path.clone()),
        ["/usr/bin/env", name, ..] => find_on_path(name),
        [path, ..] => Some(path.into()),
        [] => None,
    }
}

/// Node's real executable, behind whatever shim is on `PATH`.
pub(crate) fn node() -> Result<&'static Program> {
    static NODE: OnceLock<Program> = OnceLock::new();
    if let Some(node) = NODE.get() {
        return Ok(node);
    }
    let shim = find_on_path("node").ok_or(Error::Missing("Node.js 20 or later"))?;
    let dir = scratch_dir()?;
    let answer = match Process::trusted(&shim, dir.path()).args(["-p", "process.execPath"]).run(&within_probe_time()) {
        Err(Error::Stopped) => return Err(Error::NoVersion(shim)),
        outcome => outcome?.success()?,
    };
    let (node, _) = Program::adopt(answer.stdout.trim_end().into())?;
    Ok(NODE.get_or_init(|| node))
}

/// Whether it is installed. If it does not start, whatever needs it says why.
pub fn has_node() -> bool {
    find_on_path("node").is_some()
}

/// Relative entries of `PATH` are passed over, because they would lead into the audited tree.
pub(crate) fn find_on_path(name: &str) -> Option<PathBuf> {
    let dirs = env::var_os("PATH")?;
    env::split_paths(&dirs).filter(|dir| dir.is_absolute()).map(|dir| dir.join(name)).find(|path| path.is_file())
}

pub(crate) fn within_probe_time() -> impl Fn() -> bool + Sync {
    let start = Instant::now();
    move || start.elapsed() > PROBE_TIME
}

/// Puts an executable in place in one step, so that no run sees half of it.
pub fn write_executable(path: &Path, content: &[u8]) -> Result<()> {
    whole_file::store(path, content, Access::Executable).map_err(Error::at(path))
}
