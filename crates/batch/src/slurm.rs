//! Hands the shards to Slurm as a job array, with a job that collects them when the array has ended.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result};
use miesc_toolchain::Process;

use crate::digest::Digest;
use crate::folder::{self, SUMMARY, cannot_write};
use crate::manifest::Manifest;
use crate::{Folder, Settings, Shard, Targets, journal};

/// The command comes as its arguments, so nothing needs quoting.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
/// Those in which a task may yet do its work. `COMPLETING` is not one: such a task has ended or been killed.
const LIVE_STATES: &str = "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED";

pub struct Submission<'a> {
    pub targets: &'a Targets,
    pub out: &'a Folder,
    pub settings: &'a Settings,
    pub shards: NonZeroU16,
    /// Whether shards that have finished run again too.
    pub retry: bool,
    pub cpus_per_task: u16,
    /// More options for `sbatch`, which win over ours.
    pub options: &'a [String],
    /// A command that runs the shard that [`own_shard`] gives.
    pub task: Vec<OsString>,
    pub collect: Vec<OsString>,
}

pub struct Submitted {
    pub finished: usize,
    /// How many shards an earlier submission still has in the queue.
    pub queued: usize,
    /// The job's id and its shards, unless there were none to submit.
    pub array: Option<(String, Vec<u16>)>,
    /// The job's id. `None` if there is nothing to wait for, and so the caller can collect.
    pub collection: Option<String>,
}

/// The shard of the array task that this process is.
pub fn own_shard(count: NonZeroU16) -> Result<Shard> {
    let index = env::var("SLURM_ARRAY_TASK_ID").context("this is no task of a Slurm job array")?;
    format!("{index}/{count}").parse().map_err(anyhow::Error::msg)
}

impl Submission<'_> {
    pub fn submit(&self) -> Result<Submitted> {
        let first = Shard { index: 1, count: self.shards };
        self.out.prepare(first)?;
        let _lock = self.out.lock()?;
        let root = self.out.root().canonicalize()?;
        let name = format!("miesc-{:.8}", Digest::of([root.as_os_str().as_encoded_bytes()]).to_string());

        // The queue is read first, so that a task that finishes meanwhile is seen in one place or the other.
        let (mut awaited, queued) = in_queue(&name)?;
        let input = self.targets.share(first).input;
        let mut wanted = Vec::new();
        for shard in Shard::all(self.shards) {
            let path = self.out.of_shard(shard);
            journal::ensure_same_settings(&path, self.settings)?;
            let is_finished =
                Manifest::open(&path).ok().flatten().is_some_and(|it| it.heading.input == input && it.rows().is_ok());
            if !queued.contains(&shard.index) && (self.retry || !is_finished) {
                wanted.push(shard);
            }
        }
        let finished = usize::from(self.shards.get()).saturating_sub(wanted.len() + queued.len());
        let mut submitted = Submitted { finished, queued: queued.len(), array: None, collection: None };

        if !wanted.is_empty() {
            // Should a task die before it starts, what it was to replace must not be collected.
            wanted.iter().try_for_each(|&shard| Manifest::withdraw(&self.out.of_shard(shard)))?;
            folder::remove(&root.join(SUMMARY))?;
            let indices: Vec<_> = wanted.iter().map(|shard| shard.index).collect();
            let options = [
                format!("--job-name={name}"),
                format!("--array={}", join(&indices, ",")),
                format!("--cpus-per-task={}", self.cpus_per_task),
            ];
            let id = self.sbatch(&options, "shard-%a.%A.log", &self.task)?;
            awaited.insert(id.clone());
            submitted.array = Some((id, indices));
        }
        if !awaited.is_empty() {
            // However the tasks end, so that the summary names the shards that are missing.
            let after = format!("--dependency=afterany:{}", join(&awaited, ":"));
            let options = [format!("--job-name={name}-collect"), after];
            submitted.collection = Some(self.sbatch(&options, "collect.%j.log", &self.collect)?);
        }
        Ok(submitted)
    }

    /// The job's id.
    fn sbatch(&self, options: &[String], log: &str, command: &[OsString]) -> Result<String> {
        let logs = path::absolute(self.out.root().join("slurm"))?;
        let script = logs.join("job.sh");
        fs::create_dir_all(&logs).and_then(|()| fs::write(&script, SCRIPT)).with_context(|| cannot_write(&script))?;
        // Slurm takes the whole path as a pattern, and a backslash anywhere in it turns patterns off.
        let folder = logs.to_str().filter(|path| !path.contains('\\'));
        let folder = folder.context("Slurm cannot write logs under a path with a backslash; name another --out")?;
        let output = format!("--output={}/{log}", folder.replace('%', "%%"));
        let sbatch =
            Process::trusted(Path::new("sbatch"), &env::current_dir()?).args(["--parsable", &output]).args(options);
        let printed = ask(sbatch.args(self.options).arg(script).args(command))?;
        // A federation adds the cluster's name.
        let id = printed.lines().last().and_then(|line| line.split(';').next());
        Ok(id.context("sbatch printed no job id")?.trim().to_owned())
    }
}

/// The ids of the live arrays of this name, and the indices of their live tasks.
fn in_queue(name: &str) -> Result<(BTreeSet<String>, BTreeSet<u16>)> {
    let squeue = Process::trusted(Path::new("squeue"), Path::new(".")).arg(format!("--name={name}"));
    let printed = ask(squeue.args(["--noheader", "--array", LIVE_STATES, "--format=%F %K"]))?;
    let tasks = printed.lines().filter_map(|line| line.trim().split_once(' '));
    Ok(tasks.filter_map(|(array, index)| Some((array.to_owned(), index.parse::<u16>().ok()?))).unzip())
}

fn ask(process: Process) -> Result<String> {
    let output = process.run(&|| false).and_then(miesc_toolchain::Output::success);
    Ok(output.context("--slurm needs a machine from which Slurm takes jobs")?.stdout)
}

fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
