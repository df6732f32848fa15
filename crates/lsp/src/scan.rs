//! The work of the scanning thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender};
use miesc_driver::settings::Source;
use miesc_driver::{Input, Request, Run};
use miesc_engine::{Cancellation, Progress, Silent};
use miesc_findings::{Report, Severity};
use miesc_project::{File, Project, Unsaved};
use serde_json::json;

use crate::documents::{Document, Documents, Root};
use crate::guide::Guide;
use crate::proofs::{self, Proof};

pub(crate) struct Job {
    /// Counts the changes so far, so that a late result is known to be stale.
    pub generation: u64,
    pub roots: Vec<Root>,
    pub documents: Documents,
    pub cancellation: Cancellation,
}

pub(crate) enum News {
    Scanned(Arc<Scan>),
    /// It follows the findings, so that they need not wait for it.
    Mapped(Guide),
    Failed(String),
}

pub(crate) struct Scan {
    pub project: Arc<Project>,
    pub report: Report,
    pub proofs: Vec<Proof>,
    pub triage_file: Option<PathBuf>,
    pub min_severity: Option<Severity>,
}

impl Scan {
    pub(crate) fn file_of(&self, document: &Document) -> Option<&File> {
        self.project.files.iter().find(|file| file.disk_path.is_none() || file.disk_path == document.path)
    }
}

pub(crate) fn work(jobs: &Receiver<Job>, news: &Sender<(u64, Root, News)>) {
    for job in jobs {
        for root in job.roots.iter().filter(|_| !job.cancellation.is_cancelled()) {
            // The editor may have left.
            let tell = |it| drop(news.send((job.generation, root.clone(), it)));
            let done = catch_unwind(AssertUnwindSafe(|| examine(&job, root, &tell)));
            if let Err(error) = done.unwrap_or_else(|_| Err(anyhow!("the scan broke, which is a fault of MIESC's"))) {
                tell(News::Failed(format!("{error:#}")));
            }
        }
    }
}

fn examine(job: &Job, root: &Root, tell: &dyn Fn(News)) -> Result<()> {
    let mut run = Run::prepare(Request::scan(input(job, root), Source::variables()?))?;
    let with_path = job.documents.open.values().filter_map(|it| Some((it.path.clone()?, Arc::clone(&it.text))));
    run.options.unsaved = Unsaved(with_path.collect());
    run.plan.cancellation = job.cancellation.clone();
    run.plan.analyzers.retain(|selected| selected.analyzer.info().name != "threat-model");
    let loaded = run.load()?;
    let audited = loaded.analyse(&run.plan, &(Arc::new(Silent) as Arc<dyn Progress>));
    if job.cancellation.is_cancelled() {
        return Ok(());
    }
    tell(News::Scanned(Arc::new(Scan {
        project: Arc::clone(&loaded.project),
        proofs: loaded.home().map(|home| proofs::of_last_audit(home, &audited, &loaded.project)).unwrap_or_default(),
        report: audited.report,
        triage_file: loaded.home().map(|home| home.triage_file.clone()),
        min_severity: run.resolved.settings.scan.min_severity,
    })));
    let (project, cancellation) = (&loaded.project, &job.cancellation);
    // The pool's threads have the stack that the analysis needs.
    tell(News::Mapped(rayon::scope(|_| Guide::of(project, cancellation))));
    Ok(())
}

fn input(job: &Job, root: &Root) -> Input {
    match root {
        Root::Path(path) => {
            let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
            Input::Confined { path: path.clone(), root: folder.to_owned(), roots: Vec::new() }
        }
        Root::Text(uri) => {
            let text = job.documents.open.get(uri).map_or("", |document| &document.text);
            Input::Upload(
                json!({ "language": "Solidity", "sources": { "Unsaved.sol": { "content": text } } }).to_string(),
            )
        }
    }
}
