//! Where a project keeps its triage file, and where MIESC keeps the project's last reports.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_findings::triage::{self, Entry, FILE_NAME, Ledger, Trust};
use miesc_findings::{Provenance, Report};
use miesc_project::Project;
use miesc_project::whole_file::{self, Access};

use crate::git::Repository;
use crate::{Depth, settings, vouched};

pub struct Home {
    pub root: PathBuf,
    pub(crate) repository: Option<Repository>,
    pub triage_file: PathBuf,
    pub trust: Trust,
    working_dir: PathBuf,
}

impl Home {
    /// The nearest folder at or above all of `paths` that has a triage file, within their repository. Failing that, the
    /// nearest with a `miesc.toml`, the repository, or the working directory.
    pub fn of(paths: &[PathBuf], named_triage_file: Option<&Path>) -> Result<Self> {
        let working_dir = Path::new(".").canonicalize().context("cannot open the working directory")?;
        let real: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let holds_all = |folder: &&Path| folder.is_dir() && real.iter().all(|path| path.starts_with(folder));
        let start = real.first().and_then(|first| first.ancestors().find(holds_all)).unwrap_or(&working_dir);
        let repository = Repository::around(start);
        let within = |folder: &&Path| repository.as_ref().is_none_or(|it| folder.starts_with(&it.root));
        let having = |name| start.ancestors().take_while(within).find(|folder| folder.join(name).exists());
        let root = [FILE_NAME, "miesc.toml", ".git"].into_iter().find_map(having);
        let root = root.unwrap_or(if start.starts_with(&working_dir) { &working_dir } else { start }).to_owned();
        let (triage_file, trust) = match named_triage_file {
            Some(named) => (named.canonicalize().unwrap_or_else(|_| named.to_owned()), Trust::Named),
            None => (root.join(FILE_NAME), Trust::Found),
        };
        Ok(Self { root, repository, triage_file, trust, working_dir })
    }

    /// The triage file's path, for the user.
    pub fn triage_name(&self) -> String {
        self.triage_file.strip_prefix(&self.working_dir).unwrap_or(&self.triage_file).display().to_string()
    }

    pub fn ledger(&self) -> Result<Ledger> {
        let read = || {
            let is_plain = fs::symlink_metadata(&self.triage_file).ok().is_none_or(|it| it.is_file());
            ensure!(is_plain, "it is a link or a folder, and not a file");
            Ok(Ledger::read(&self.triage_file)?)
        };
        read().with_context(|| format!("cannot use {}", self.triage_name()))
    }

    /// As [`Self::ledger`], but a file that the user named has to be there.
    pub fn existing_ledger(&self) -> Result<Option<Ledger>> {
        let exists = fs::symlink_metadata(&self.triage_file).is_ok();
        ensure!(exists || self.trust == Trust::Found, "there is no triage file {}", self.triage_name());
        exists.then(|| self.ledger()).transpose()
    }

    pub fn apply(&self, ledger: &Ledger, report: &mut Report, project: Option<&Project>) {
        tracing::info!(file = self.triage_name(), entries = ledger.entries.len(), "applying triage");
        let record = self.cached("decisions-v1", "own.jsonl");
        let with_own_proofs = record.as_ref().map(|record| vouched::with_own_proofs(record, ledger));
        triage::apply(report, with_own_proofs.as_ref().unwrap_or(ledger), self.trust, project, &|path| {
            self.has_file(path, project)
        });
        report.provenance.triage_file = Some(self.triage_name());
        if let Some(record) = record {
            vouched::mark(&record, ledger, report);
        }
    }

    /// Records that these decisions are the user's own. If that fails, the client report only discloses more.
    pub fn vouch_for<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> Option<()> {
        vouched::add(&self.cached("decisions-v1", "own.jsonl")?, entries).ok()
    }

    /// Whether the path of some report names a file here.
    pub fn has_file(&self, path: &str, project: Option<&Project>) -> bool {
        let starts = [self.repository.as_ref().map(|it| &it.root), project.map(|it| &it.base), Some(&self.root)];
        project.is_some_and(|project| project.file_at(path).is_some())
            || starts.into_iter().flatten().chain([&self.working_dir]).any(|start| start.join(path).is_file())
    }

    /// Whether `file`, of a report with this provenance, is the file that the user `named` or lies in that folder.
    pub fn holds(&self, named: &Path, file: &str, provenance: &Provenance) -> bool {
        let spelt: PathBuf = named.components().filter(|part| *part != Component::CurDir).collect();
        // A saved report may be about code that is not here.
        let Ok(real) = named.canonicalize() else { return Path::new(file).starts_with(spelt) };
        let in_repository = self.repository.as_ref().map(|it| it.root.join(provenance.path_in_repository(file)));
        let places = in_repository.into_iter().chain([self.working_dir.join(file), self.root.join(file)]);
        let found = places.filter_map(|path| path.canonicalize().ok()).next();
        found.map_or_else(|| Path::new(file).starts_with(spelt), |path| path.starts_with(real))
    }

    fn last_report_path(&self, depth: &Depth) -> Option<PathBuf> {
        let command = match depth {
            Depth::Scan => "scan",
            Depth::Audit { .. } => "audit",
        };
        self.cached("reports-v1", &format!("{command}.json"))
    }

    /// This project's file of that name in a folder of the cache.
    fn cached(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let mut hasher = DefaultHasher::new();
        self.root.hash(&mut hasher);
        Some(settings::cache_folder()?.join(folder).join(format!("{:016x}-{name}", hasher.finish())))
    }

    /// Keeps a report for `miesc triage`. That also works without it, so a failure is not worth telling.
    pub fn remember(&self, depth: &Depth, report: &Report) -> Option<()> {
        let path = self.last_report_path(depth)?;
        whole_file::store(&path, &serde_json::to_vec(report).ok()?, Access::Private).ok()
    }

    /// It is an error if one was kept, and cannot be read.
    pub fn last_report(&self, depth: &Depth) -> Result<Option<Report>> {
        self.last_report_path(depth).filter(|path| path.exists()).map(|path| read_report(&path)).transpose()
    }
}

pub fn read_report(path: &Path) -> Result<Report> {
    Report::read(path).with_context(|| format!("cannot use {}", path.display()))
}
