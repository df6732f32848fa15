//! Confinement by bubblewrap: no network, and no file of the user's but those named.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Container, Process};
use crate::program::{find_on_path, within_probe_time};

/// What any program may need in order to start. None of it is the user's own.
const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/nix/store",
    // The public certificate authorities, without which Semgrep does not start.
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
];

/// Whether a program runs in a sandbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Confinement {
    Confined(Sandbox),
    Container(Container),
    /// With the reason, which the report passes on.
    Unconfined(String),
}

impl Confinement {
    /// The best that this machine offers. It is tried once, since many containers forbid namespaces.
    pub fn available() -> &'static Self {
        static AVAILABLE: LazyLock<Confinement> =
            LazyLock::new(|| Sandbox::probe().map_or_else(Confinement::Unconfined, Confinement::Confined));
        &AVAILABLE
    }

    pub fn why_unconfined(&self) -> Option<&str> {
        match self {
            Self::Confined(_) | Self::Container(_) => None,
            Self::Unconfined(reason) => Some(reason),
        }
    }
}

/// A bubblewrap that is known to work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    bwrap: PathBuf,
    setsid: Option<&'static str>,
}

impl Sandbox {
    fn probe() -> Result<Self, String> {
        if !cfg!(target_os = "linux") {
            return Err("confinement needs Linux".to_owned());
        }
        let setsid = ["/usr/bin/setsid", "/bin/setsid"].into_iter().find(|path| Path::new(path).is_file());
        let sandbox = Self { bwrap: find_on_path("bwrap").ok_or("bubblewrap is not installed")?, setsid };
        let dir = crate::scratch_dir().map_err(|error| error.to_string())?;
        let trial = Process::new(&sandbox.bwrap, sandbox.command(Path::new("/bin/sh"), &[], dir.path()));
        match trial.args(["-c", ":"]).run(&within_probe_time()).and_then(super::Output::success) {
            Ok(_) => Ok(sandbox),
            Err(error) => Err(format!("bubblewrap does not work here: {error}")),
        }
    }

    /// Starts `program` in `dir`, the only place where its writes last. Paths are the same inside as outside.
    pub(crate) fn command(&self, program: &Path, readable: &[PathBuf], dir: &Path) -> Command {
        let mut command = Command::new(&self.bwrap);
        command.args(["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]);
        command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]);
        // A session of its own keeps the program from the user's terminal. With `--new-session` the sandbox's first
        // process leaves our process group before it arranges to die with us, and outlives a kill in between. So that
        // one stays in the group, with no way to open the terminal, and only the program leaves.
        match self.setsid {
            Some(_) => command.args(["--ro-bind", "/dev/null", "/dev/tty"]),
            None => command.arg("--new-session"),
        };
        let own = readable.iter().filter(|path| !SYSTEM.iter().any(|system| path.starts_with(system)));
        for path in SYSTEM.iter().map(Path::new).chain(own.map(PathBuf::as_path)) {
            command.arg("--ro-bind-try").args([path, path]);
        }
        command.arg("--bind").args([dir, dir]).arg("--chdir").arg(dir).arg("--").args(self.setsid).arg(program);
        command
    }
}
