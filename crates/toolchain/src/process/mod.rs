//! Child processes that can always be stopped, together with everything they started.

mod container;
mod resident;
mod sandbox;
mod tree;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

pub use container::Container;
use container::Removal;
pub use resident::Resident;
pub use sandbox::{Confinement, Sandbox};
use tree::Tree;

use crate::scratch::{self, scratch_file};
use crate::{Error, Result};

/// The most that a process may print. The syntax trees of a large project reach a tenth of it.
pub const OUTPUT_LIMIT: u64 = 1 << 30;
/// The most memory that a process and its descendants may hold together. Enforced on Linux.
pub const MEMORY_LIMIT: u64 = 8 << 30;
const BETWEEN_WEIGHINGS: Duration = Duration::from_millis(250);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// Asked often during long work. Once it answers `true`, the work ends with [`Error::Stopped`].
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

static SHUTTING_DOWN: AtomicBool = AtomicBool::new(false);
/// Every run holds this for reading.
static RUNS: RwLock<()> = RwLock::new(());

/// Stops every run on any thread, waits until their processes are gone, and refuses new ones.
/// It also removes the scratch folders. Call it before exiting.
pub fn shut_down() {
    SHUTTING_DOWN.store(true, Ordering::Relaxed);
    drop(RUNS.write());
    scratch::remove_all();
}

/// A command that is ready to run.
#[derive(Debug)]
pub struct Process {
    name: String,
    command: Command,
    input: Vec<u8>,
    files: Vec<(String, String)>,
    output_limit: u64,
    memory_limit: u64,
    container: Option<Removal>,
}

impl Process {
    /// A program of the user's own, such as an installer, with their environment and network.
    /// It must never be shown audited code: [`crate::Program::process`] is for that.
    pub fn trusted(program: &Path, dir: &Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(dir);
        Self::new(program, command)
    }

    pub(crate) fn new(program: &Path, command: Command) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (output_limit, memory_limit) = (OUTPUT_LIMIT, MEMORY_LIMIT);
        Self { name, command, input: Vec::new(), files: Vec::new(), output_limit, memory_limit, container: None }
    }

    pub(crate) fn in_container(container: &Container, dir: &Path) -> Self {
        let (mut command, removal) = container.command(dir);
        command.current_dir(dir);
        let mut process = Self::new(&container.engine, command);
        process.container = Some(removal);
        process
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.command.args(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.command.env(name, value.into());
        self
    }

    pub fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    /// Has a file written into the working directory first.
    pub fn file(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }

    pub fn memory_limit(self, memory_limit: u64) -> Self {
        Self { memory_limit, ..self }
    }

    pub fn output_limit(self, output_limit: u64) -> Self {
        Self { output_limit, ..self }
    }

    /// Runs to the end. However this returns, no process of the tree is left.
    pub fn run(self, stop: Stop) -> Result<Output> {
        match self.run_until(stop)? {
            Ending::Exited(output) => Ok(output),
            Ending::Stopped { .. } => Err(Error::Stopped),
        }
    }

    /// As [`Self::run`], for a program that prints results as it goes.
    pub fn run_until(mut self, stop: Stop) -> Result<Ending> {
        let _running = RUNS.read().unwrap_or_else(PoisonError::into_inner);
        let stop = || SHUTTING_DOWN.load(Ordering::Relaxed) || stop();
        if stop() {
            return Ok(Ending::Stopped { stdout: String::new() });
        }
        let streams = [scratch_file(&self.input)?, scratch_file(b"")?, scratch_file(b"")?];
        let ending = self.supervise(streams, &stop);
        // With no room left its output is cut short, whatever its exit status says.
        scratch_file(b"room")?;
        ending.unwrap_or_else(|source| Err(Error::Run { program: self.name, source }))
    }

    // Files stand in for pipes: Node drops what a pipe has not taken when a script calls `exit`,
    // and a stray grandchild could hold a pipe open for ever.
    fn supervise(&mut self, [mut stdin, stdout, stderr]: [File; 3], stop: Stop) -> io::Result<Result<Ending>> {
        let dir = self.command.get_current_dir().unwrap_or(Path::new("."));
        for (name, text) in &self.files {
            let path = dir.join(name);
            fs::create_dir_all(path.parent().unwrap_or(dir))?;
            // An earlier run in this folder may have left a link here, which would lead the write outside.
            let _ = fs::remove_file(&path);
            fs::write(path, text)?;
        }
        stdin.rewind()?;
        let mut tree = Tree::spawn(self.command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))?;

        let mut nap = Duration::from_millis(1);
        let mut weighed = Instant::now();
        let status = loop {
            let status = tree.try_wait()?;
            if stdout.metadata()?.len() + stderr.metadata()?.len() > self.output_limit {
                return Ok(Err(Error::Flooded { program: self.name.clone(), limit: self.output_limit }));
            }
            if status.is_none() && weighed.elapsed() > BETWEEN_WEIGHINGS {
                weighed = Instant::now();
                if tree.memory() > self.memory_limit {
                    return Ok(Err(Error::Swollen { program: self.name.clone(), limit: self.memory_limit }));
                }
            }
            match status {
                Some(_) => break status,
                None if stop() => break None,
                None => std::thread::sleep(nap),
            }
            nap = LONGEST_NAP.min(nap * 2);
        };
        drop(tree);
        let stdout = text_of(stdout)?;
        let Some(status) = status else { return Ok(Ok(Ending::Stopped { stdout })) };
        tracing::debug!(program = self.name, %status, "a process ended");
        Ok(Ok(Ending::Exited(Output { program: self.name.clone(), status, stdout, stderr: text_of(stderr)? })))
    }
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[derive(Debug)]
pub enum Ending {
    Exited(Output),
    /// With what it had printed by then.
    Stopped {
        stdout: String,
    },
}

/// What a finished process left.
#[derive(Debug)]
pub struct Output {
    program: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Turns any exit status but zero into an error.
    pub fn success(self) -> Result<Self> {
        if self.status.success() { Ok(self) } else { Err(self.into_crash()) }
    }

    /// The error for a run that gave no usable answer.
    pub fn into_crash(self) -> Error {
        let words = [&self.stderr, &self.stdout].into_iter().find_map(|text| last_words(text));
        let words = words.unwrap_or_else(|| "it printed nothing".to_owned());
        Error::Crashed { program: self.program, status: self.status, words }
    }
}

/// The lines most likely to say why a program died: the end of what it printed, less any stack trace.
fn last_words(text: &str) -> Option<String> {
    const LINES: usize = 3;
    const WIDTH: usize = 200;
    let is_prose = |line: &&str| line.starts_with(char::is_alphanumeric) && !line.starts_with("Traceback (");
    let mut lines: Vec<String> =
        text.lines().rev().filter(is_prose).take(LINES).map(|line| line.chars().take(WIDTH).collect()).collect();
    lines.reverse();
    (!lines.is_empty()).then(|| lines.join("; "))
}
