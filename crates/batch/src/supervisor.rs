//! Keeps one worker within its limits, and replaces it when it breaks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use miesc_toolchain::{Error, Resident, Stop};
use serde::de::DeserializeOwned;

use crate::analysis::Analysis;
use crate::digest::Digest;
use crate::worker::Request;

const NAME: &str = "the analysis";

/// How to start a process that [serves](crate::worker::serve), and what it may use for one target.
pub struct Workers {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub count: usize,
    pub timeout: Duration,
    /// In bytes, with those of the tools that it runs.
    pub memory: u64,
}

pub(crate) enum Setback {
    /// With the reason. The run goes on.
    Failed(String),
    /// No fault of the target's, so the run ends.
    Fatal(Error),
}

pub(crate) struct Supervisor<'a> {
    workers: &'a Workers,
    stop: Stop<'a>,
    worker: Option<Resident>,
}

impl<'a> Supervisor<'a> {
    pub(crate) fn new(workers: &'a Workers, stop: Stop<'a>) -> Self {
        Self { workers, stop, worker: None }
    }

    pub(crate) fn load(&mut self, target: &Path) -> Result<Digest, Setback> {
        let load = |this: &mut Self| this.ask(&Request::Load(target.into()));
        self.twice(load, load)
    }

    /// Analyses the target that was just loaded.
    pub(crate) fn analyse(&mut self, target: &Path) -> Result<Analysis, Setback> {
        let analyse = |this: &mut Self| this.ask::<Analysis>(&Request::Analyse);
        let analysis = self.twice(analyse, |this| {
            this.ask::<Digest>(&Request::Load(target.into()))?;
            analyse(this)
        })?;
        if analysis.has_timed_out() {
            // The engine may have left an analyzer's thread running.
            self.worker = None;
        }
        Ok(analysis)
    }

    /// A worker may have been killed from outside, or hold an earlier target's memory. So a target is blamed for a
    /// crash only if a fresh worker fares no better.
    fn twice<T>(
        &mut self,
        first: impl Fn(&mut Self) -> Result<T, Error>,
        second: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Setback> {
        let result = first(self).or_else(|error| if error.is_malfunction() { second(self) } else { Err(error) });
        result.map_err(|error| match error {
            _ if (self.stop)() => Setback::Fatal(Error::Stopped),
            Error::Stopped => {
                let timeout = humantime::format_duration(self.workers.timeout);
                Setback::Failed(format!("{NAME} was stopped after {timeout}; pass --retry with a longer --timeout"))
            }
            Error::Swollen { .. } => Setback::Failed(format!("{error}; pass --retry with more --memory")),
            _ if error.is_malfunction() => Setback::Failed(error.to_string()),
            _ => Setback::Fatal(error),
        })
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Error> {
        let Workers { program, args, timeout, memory, .. } = self.workers;
        let start = || {
            let mut command = Command::new(program);
            command.args(args);
            Resident::start(NAME, command, *memory)
        };
        let mut worker = self.worker.take().map_or_else(start, Ok)?;
        let (request, asked) = (serde_json::to_string(request).expect("it has no map"), Instant::now());
        let answer = worker.ask(&request, &|| (self.stop)() || asked.elapsed() > *timeout)?;
        let answer = serde_json::from_str(&answer).map_err(|source| Error::Unreadable { program: NAME, source })?;
        self.worker = Some(worker);
        Ok(answer)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn load_with(script: &str) -> Result<Digest, String> {
        let (program, args) = ("/bin/sh".into(), vec!["-c".into(), script.into()]);
        let workers = Workers { program, args, count: 1, timeout: Duration::from_mins(2), memory: 1 << 30 };
        Supervisor::new(&workers, &|| false).load(Path::new("A.sol")).map_err(|setback| match setback {
            Setback::Failed(reason) => reason,
            Setback::Fatal(error) => panic!("{error}"),
        })
    }

    #[test]
    fn a_crash_fails_the_target_with_its_last_words() {
        let reason = load_with("read line; echo stack overflow >&2; kill -ABRT $$").unwrap_err();
        assert!(reason.contains("SIGABRT") && reason.ends_with("stack overflow"), "{reason}");
    }

    #[test]
    fn a_target_is_not_blamed_for_one_kill() {
        let folder = tempfile::tempdir().unwrap();
        let once = format!("read line; mkdir '{}/seen' && kill -KILL $$; echo '\"ff\"'", folder.path().display());
        assert_eq!(load_with(&once).unwrap().number(), 0xff);
    }
}
