//! Takes one shard from wherever it stands to its end.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use miesc_toolchain::{Error, Stop};

use crate::analysis::Analysis;
use crate::digest::Digest;
use crate::folder::{self, Header, SUMMARY};
use crate::journal::Journal;
use crate::manifest::{Heading, Manifest, Row};
use crate::supervisor::{Setback, Supervisor};
use crate::targets::Share;
use crate::{Folder, Settings, Shard, Targets, Workers};

/// Watches a run.
pub trait Progress: Sync {
    /// Another process is running this shard.
    fn waiting(&self);
    fn target_done(&self);
}

pub struct Run<'a> {
    targets: &'a Targets,
    share: Share<'a>,
    out: &'a Folder,
    shard: Shard,
    settings: &'a Settings,
    journal: Mutex<Journal>,
}

/// A shard that has run to its end. Other runs of it wait while this lives, so its results can be collected in peace.
pub struct Finished {
    _lock: File,
}

impl<'a> Run<'a> {
    /// Waits for any other run of the shard to end. With `retry`, targets that failed or are incomplete are not done.
    pub fn open(
        targets: &'a Targets,
        shard: Shard,
        out: &'a Folder,
        settings: &'a Settings,
        retry: bool,
        progress: &dyn Progress,
    ) -> Result<Self> {
        out.prepare(shard)?;
        let journal = Journal::open(&out.of_shard(shard), settings, retry, &|| progress.waiting())?;
        Manifest::withdraw(&out.of_shard(shard))?;
        folder::remove(&out.root().join(SUMMARY))?;
        Ok(Self { targets, share: targets.share(shard), out, shard, settings, journal: Mutex::new(journal) })
    }

    pub fn target_count(&self) -> usize {
        self.share.names.len()
    }

    /// `None` if `stop` came first. What it has analysed is kept in any case.
    pub fn finish(self, workers: &Workers, progress: &dyn Progress, stop: Stop) -> Result<Option<Finished>> {
        let digests: Vec<OnceLock<Digest>> = self.share.names.iter().map(|_| OnceLock::new()).collect();
        let (next, is_broken) = (AtomicUsize::new(0), AtomicBool::new(false));
        let stop = || stop() || is_broken.load(Ordering::Relaxed);
        let work = || {
            let mut supervisor = Supervisor::new(workers, &stop);
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(name) = self.share.names.get(index).filter(|_| !stop()) else { return Ok(()) };
                match self.settle(name, &mut supervisor, &stop) {
                    Ok(digest) => _ = digests[index].set(digest),
                    Err(error) if matches!(error.downcast_ref(), Some(Error::Stopped)) => return Ok(()),
                    Err(error) => {
                        is_broken.store(true, Ordering::Relaxed);
                        return Err(error);
                    }
                }
                progress.target_done();
            }
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..workers.count).map(|_| scope.spawn(work)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().expect("supervising does not panic"))
        })
        .context("the batch is stopped, and the same command resumes it")?;

        let digests: Option<Vec<_>> = digests.into_iter().map(OnceLock::into_inner).collect();
        digests.map(|digests| self.seal(&digests)).transpose()
    }

    /// Sees to it that the journal gets the target's analysis, if it lacks it.
    fn settle(&self, name: &Path, supervisor: &mut Supervisor, stop: Stop) -> Result<Digest> {
        let path = self.targets.path(name);
        let loaded = supervisor.load(&path);
        let digest = match &loaded {
            Ok(digest) => *digest,
            Err(_) => Digest::of([name.as_os_str().as_encoded_bytes()]),
        };
        if matches!(loaded, Err(Setback::Fatal(_))) || self.journal().claim(digest) {
            let analysis = match loaded.and_then(|_| supervisor.analyse(&path)) {
                // The signal that stops this run may have reached the tools first.
                Ok(_) if stop() => return Err(Error::Stopped.into()),
                Ok(analysis) => analysis,
                Err(Setback::Failed(reason)) => Analysis::failed(reason),
                Err(Setback::Fatal(error)) => return Err(error.into()),
            };
            tracing::info!(path = %name.display(), status = analysis.status.name(), "analysed a target");
            self.journal().record(digest, &analysis)?;
        } else {
            tracing::debug!(path = %name.display(), "an equal target is in the journal");
        }
        Ok(digest)
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn seal(self, digests: &[Digest]) -> Result<Finished> {
        let journal = self.journal.into_inner().unwrap_or_else(PoisonError::into_inner);
        journal.sync()?;
        let heading = Heading { header: Header::new(self.settings), input: self.share.input, targets: digests.len() };
        let rows = self.share.names.iter().zip(digests).map(|(name, &digest)| {
            let (offset, resumed) = journal.find(digest).expect("whoever claimed it has recorded it");
            Row { target: name.to_string_lossy().into(), digest, offset, resumed }
        });
        Manifest::write(&self.out.of_shard(self.shard), &heading, rows)?;
        Ok(Finished { _lock: journal.into_lock() })
    }
}
