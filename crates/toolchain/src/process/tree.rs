//! A child and its descendants, which end when the handle is dropped.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus};

pub(super) struct Tree {
    root: Child,
}

impl Tree {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Ok(Self { root: command.spawn()? })
    }

    pub(super) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.root.stdin.take().zip(self.root.stdout.take())
    }

    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.root.try_wait()
    }

    /// The bytes that the tree holds, files aside. Zero where there is no `/proc`.
    pub(super) fn memory(&self) -> u64 {
        #[cfg(unix)]
        return unix::family(&self.root).into_iter().filter_map(unix::memory).sum();
        #[cfg(not(unix))]
        0
    }
}

impl Drop for Tree {
    // Each step fails only when its target has already gone.
    fn drop(&mut self) {
        #[cfg(unix)]
        unix::kill_tree(&mut self.root);
        let _ = self.root.kill();
        let _ = self.root.wait();
    }
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::process::Child;

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    pub(super) fn kill_tree(root: &mut Child) {
        let group = Pid::from_child(root);
        // A descendant may have left the group. Its parents still lead to it, so look before they die.
        let found = if matches!(root.try_wait(), Ok(None)) { family(root) } else { Vec::new() };
        let _ = kill_process_group(group, Signal::KILL);
        for descendant in found {
            let _ = kill_process(descendant, Signal::KILL);
        }
    }

    /// A process and its descendants.
    pub(super) fn family(root: &Child) -> Vec<Pid> {
        let mut found = vec![Pid::from_child(root)];
        let mut visited = 0;
        while let Some(&parent) = found.get(visited) {
            found.extend(children(parent));
            visited += 1;
        }
        found
    }

    pub(super) fn memory(process: Pid) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.trim().strip_suffix(" kB")?;
        Some(kilobytes.parse::<u64>().ok()? << 10)
    }

    /// Empty where there is no `/proc`.
    fn children(parent: Pid) -> Vec<Pid> {
        let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
        let lists: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        lists.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
    }
}
