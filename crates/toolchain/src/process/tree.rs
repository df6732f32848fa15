//! A child and its descendants, which end when the handle is dropped, or when MIESC is killed.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus};

pub(super) struct Tree {
    root: Child,
    #[cfg(unix)]
    group: unix::Group,
}

impl Tree {
    pub(super) fn spawn(command: &mut Command) -> io::Result<Self> {
        // Not its environment, which may hold keys.
        let args: Vec<_> = command.get_args().collect();
        tracing::info!(program = ?command.get_program(), ?args, "starting a process");
        #[cfg(unix)]
        let group = unix::Group::around(command)?;
        Ok(Self {
            root: command.spawn()?,
            #[cfg(unix)]
            group,
        })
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
        unix::kill_tree(&mut self.root, &self.group);
        let _ = self.root.kill();
        let _ = self.root.wait();
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};
    use std::{fs, io};

    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    /// A process group. Its leader kills it when a pipe from us closes, which happens however we end.
    pub(super) struct Group {
        leader: Child,
    }

    impl Group {
        pub(super) fn around(member: &mut Command) -> io::Result<Self> {
            let mut watch = Command::new("/bin/sh");
            watch.args(["-c", "read _; kill -s KILL 0"]).env_clear().process_group(0);
            let leader = watch.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            member.process_group(Pid::from_child(&leader).as_raw_nonzero().get());
            Ok(Self { leader })
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            // Waiting closes the pipe.
            let _ = self.leader.wait();
        }
    }

    pub(super) fn kill_tree(root: &mut Child, group: &Group) {
        // A descendant may have left the group. Its parents still lead to it, so look before they die.
        let found = if matches!(root.try_wait(), Ok(None)) { family(root) } else { Vec::new() };
        let _ = kill_process_group(Pid::from_child(&group.leader), Signal::KILL);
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
