//! Runs the layers in order, and each layer's analyzers side by side.

use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use miesc_findings::{AnalyzerRun, CoverageBuilder, Finding, Provenance, Report, ScopeOrigins, Status, merge};
use miesc_project::Project;

use crate::budget::Shares;
use crate::inspect::Party;
use crate::job::{Finished, Job};
use crate::{Cache, Cancellation, Context, Error, Info, Selected};

/// How long an analyzer that was told to stop has to end its processes, before the run goes on without it.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Plan {
    /// In the order of their layers, as a [`Registry`](crate::Registry) gives them.
    pub analyzers: Vec<Selected>,
    /// For all layers together.
    pub budget: Option<Duration>,
    pub seed: u64,
    pub offline: bool,
    pub cache: Option<Cache>,
    pub cancellation: Cancellation,
    /// Recorded in the report.
    pub scope_origins: ScopeOrigins,
    /// Recorded in the report.
    pub settings_files: Vec<String>,
}

/// Watches a run.
pub trait Progress: Send + Sync {
    fn started(&self, _analyzer: &Info) {}
    fn notice(&self, _analyzer: &str, _message: &str) {}
    fn finished(&self, _run: &AnalyzerRun) {}
}

/// Shows no progress.
pub struct Silent;

impl Progress for Silent {}

/// Always gives a report: whatever goes wrong is in it.
pub fn run(project: &Arc<Project>, plan: &Plan, progress: &Arc<dyn Progress>) -> Report {
    let started_at = SystemTime::now();
    let started = Instant::now();
    let layers: Vec<_> = plan.analyzers.chunk_by(|a, b| a.analyzer.info().layer == b.analyzer.info().layer).collect();

    let party = Arc::new(Party::new(plan.analyzers.iter().map(|selected| Arc::clone(&selected.analyzer))));
    let budget = plan.budget.map(|budget| (budget, Shares::of(&layers)));
    let mut finished: Vec<Finished> = Vec::new();
    let merged = |finished: &[Finished]| merge(project, &finished.iter().map(Finished::witness).collect::<Vec<_>>());
    for (index, layer) in layers.iter().enumerate() {
        let allowance =
            budget.as_ref().map(|(all, shares)| shares.of_layer(index, all.saturating_sub(started.elapsed())));
        let reads_findings = layer.iter().any(|selected| selected.analyzer.inspector().is_none());
        let earlier: Arc<[Finding]> = if reads_findings { merged(&finished).into() } else { Arc::default() };
        let job = |selected| Arc::new(job(selected, project, plan, progress, allowance, &earlier, &party));
        finished.extend(run_side_by_side(&layer.iter().map(job).collect::<Vec<_>>(), progress.as_ref()));
    }
    let mut findings = merged(&finished);

    let mut coverage = CoverageBuilder::new(project, &plan.scope_origins);
    for Finished { run, output, .. } in &finished {
        if matches!(run.status, Status::Ok | Status::Partial) {
            coverage.examined(output.functions_examined, &output.files_not_examined);
        }
        output.files_not_examined.iter().for_each(|(file, reason)| coverage.failure(&run.name, *file, reason));
        output.gaps.iter().for_each(|(kind, loc, detail)| coverage.gap(&run.name, *kind, *loc, detail));
    }
    for (id, explanation) in finished.iter().flat_map(|finished| &finished.output.explanations) {
        findings.iter_mut().filter(|it| it.id == *id).for_each(|it| it.explanation = Some(explanation.clone()));
    }
    let provenance = Provenance {
        miesc_version: env!("CARGO_PKG_VERSION").to_owned(),
        started_at: humantime::format_rfc3339_seconds(started_at).to_string(),
        seed: plan.seed,
        offline: plan.offline,
        budget_ms: plan.budget.map(|budget| budget.as_millis() as u64),
        projects: project.subprojects.iter().map(|subproject| subproject.path.clone()).collect(),
        settings_files: plan.settings_files.clone(),
        model: finished.iter().find_map(|finished| finished.output.model.clone()),
        ..Provenance::default()
    };
    let mut threat_model = finished.iter_mut().find_map(|finished| finished.output.threat_model.take());
    threat_model.iter_mut().for_each(|model| model.link(&findings));
    let runs = finished.into_iter().map(|finished| finished.run).collect();
    let report = Report::new(project.files_in_scope().count(), runs, coverage.finish(), provenance, findings);
    Report { threat_model, ..report.with_sources(project) }
}

fn job(
    selected: &Selected,
    project: &Arc<Project>,
    plan: &Plan,
    progress: &Arc<dyn Progress>,
    allowance: Option<Duration>,
    findings: &Arc<[Finding]>,
    party: &Arc<Party>,
) -> Job {
    let Info { name, cost, .. } = selected.analyzer.info();
    let progress = Arc::clone(progress);
    let started = Instant::now();
    let cx = Context {
        findings: Arc::clone(findings),
        party: Arc::clone(party),
        seed: plan.seed,
        offline: plan.offline,
        named: selected.named,
        deadline: started + allowance.unwrap_or(cost.limit()),
        cancellation: plan.cancellation.clone(),
        notify: Box::new(move |message| progress.notice(name, &message)),
        ..Context::new(Arc::clone(project))
    };
    let (selected, cache) = (selected.clone(), plan.cache.clone());
    Job { selected, cx, cache, budget: plan.budget, started, version: OnceLock::new() }
}

/// The threads are not scoped, so that an analyzer that ignores its deadline cannot hold up the report.
fn run_side_by_side(jobs: &[Arc<Job>], progress: &dyn Progress) -> Vec<Finished> {
    let (sender, results) = mpsc::channel();
    for (index, job) in jobs.iter().enumerate() {
        let info = job.selected.analyzer.info();
        progress.started(&info);
        let (job, done) = (Arc::clone(job), sender.clone());
        let thread = thread::Builder::new().name(info.name.to_owned()).stack_size(miesc_syntax::STACK_BYTES);
        if let Err(error) = thread.spawn(move || drop(done.send((index, job.execute())))) {
            let _ = sender.send((index, Err(Error::Failed(format!("cannot start a thread: {error}")))));
        }
    }

    let mut finished: Vec<Option<Finished>> = jobs.iter().map(|_| None).collect();
    let mut told_to_stop: Vec<Option<Instant>> = vec![None; jobs.len()];
    while finished.iter().any(Option::is_none) {
        let overdue = |index: &usize| {
            jobs[*index].cx.should_stop() && told_to_stop[*index].get_or_insert_with(Instant::now).elapsed() >= GRACE
        };
        let result = results.recv_timeout(POLL).ok().or_else(|| {
            let index = (0..jobs.len()).filter(|&index| finished[index].is_none()).find(overdue)?;
            Some((index, Err(Error::Stopped)))
        });
        if let Some((index, result)) = result.filter(|(index, _)| finished[*index].is_none()) {
            progress.finished(&finished[index].insert(jobs[index].finish(result)).run);
        }
    }
    finished.into_iter().flatten().collect()
}
