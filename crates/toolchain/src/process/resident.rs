//! A child that stays to answer one line with another, since starting a process can cost more than a request.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use super::tree::Tree;
use super::{LONGEST_NAP, Output, Stop, text_of};
use crate::{Error, Result};

/// A program of our own. It and its descendants end when this is dropped.
pub struct Resident {
    name: &'static str,
    tree: Tree,
    requests: ChildStdin,
    answers: Receiver<String>,
    complaints: File,
    memory_limit: u64,
}

impl Resident {
    pub fn start(name: &'static str, mut command: Command, memory_limit: u64) -> Result<Self> {
        let complaints = crate::scratch::scratch_file(b"")?;
        let start = || {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
            let mut tree = Tree::spawn(&mut command)?;
            let (requests, output) = tree.take_pipes().expect("both were asked for");
            let (sender, answers) = mpsc::channel();
            let mut lines = BufReader::new(output).lines().map_while(io::Result::ok);
            thread::Builder::new().spawn(move || lines.try_for_each(|line| sender.send(line)))?;
            Ok(Self { name, tree, requests, answers, complaints, memory_limit })
        };
        start().map_err(|source| Error::Run { program: name.to_owned(), source })
    }

    /// After an error it is of no more use.
    pub fn ask(&mut self, line: &str, stop: Stop) -> Result<String> {
        // If it has died, the wait for its answer tells how.
        let _ = self.requests.write_all(format!("{line}\n").as_bytes());
        loop {
            match self.answers.recv_timeout(LONGEST_NAP) {
                Ok(answer) => return Ok(answer),
                Err(_) if stop() => return Err(Error::Stopped),
                Err(_) if self.tree.memory() > self.memory_limit => {
                    return Err(Error::Swollen { program: self.name.to_owned(), limit: self.memory_limit });
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => match self.remains() {
                    Ok(Some(output)) => return Err(output.into_crash()),
                    Ok(None) => thread::sleep(LONGEST_NAP),
                    Err(source) => return Err(Error::Run { program: self.name.to_owned(), source }),
                },
            }
        }
    }

    fn remains(&mut self) -> io::Result<Option<Output>> {
        let Some(status) = self.tree.try_wait()? else { return Ok(None) };
        let stderr = text_of(self.complaints.try_clone()?)?;
        Ok(Some(Output { program: self.name.to_owned(), status, stdout: String::new(), stderr }))
    }
}
