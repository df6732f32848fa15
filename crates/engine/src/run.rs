//! Runs the stages in order, and each stage's analyzers side by side.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use miesc_findings::{AnalyzerRun, CoverageBuilder, Finding, Provenance, Report, ScopeOrigins, Status, merge};
use miesc_project::Project;
use miesc_sema::Analysis;

use crate::budget::Shares;
use crate::job::{Finished, Job, Source, execute_together};
use crate::{Cache, Cancellation, Context, Error, Info, Selected, schedule};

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
    let stages = schedule::stages(&plan.analyzers);
    let budget = plan.budget.map(|budget| (budget, Shares::of(&stages)));
    let run = Run { project, plan, progress, analysis: Arc::default() };

    // By position in the plan, so that nothing in the report depends on the schedule.
    let mut finished: BTreeMap<usize, Finished> = BTreeMap::new();
    for (index, stage) in stages.iter().enumerate() {
        let allowance =
            budget.as_ref().map(|(all, shares)| shares.of_stage(index, all.saturating_sub(started.elapsed())));
        let earlier: Arc<[Finding]> = merged(project, &finished).into();
        let jobs: Vec<_> = stage.iter().map(|(_, selected)| Arc::new(run.job(selected, allowance, &earlier))).collect();
        let positions = stage.iter().map(|&(position, _)| position);
        finished.extend(positions.zip(run_side_by_side(&jobs, progress.as_ref())));
    }
    let mut findings = merged(project, &finished);
    let mut finished: Vec<_> = finished.into_values().collect();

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
    let mut coverage = coverage.finish();
    coverage.execution = finished.iter_mut().find_map(|finished| finished.output.execution.take());
    let runs = finished.into_iter().map(|finished| finished.run).collect();
    let report = Report::new(project.files_in_scope().count(), runs, coverage, provenance, findings);
    Report { threat_model, ..report.with_sources(project) }
}

fn merged(project: &Project, finished: &BTreeMap<usize, Finished>) -> Vec<Finding> {
    merge(project, &finished.values().map(Finished::witness).collect::<Vec<_>>())
}

/// What the jobs of one run have in common.
struct Run<'r> {
    project: &'r Arc<Project>,
    plan: &'r Plan,
    progress: &'r Arc<dyn Progress>,
    analysis: Arc<OnceLock<Analysis>>,
}

impl Run<'_> {
    fn job(&self, selected: &Selected, allowance: Option<Duration>, findings: &Arc<[Finding]>) -> Job {
        let Info { name, cost, .. } = selected.analyzer.info();
        let (plan, progress) = (self.plan, Arc::clone(self.progress));
        let started = Instant::now();
        let cx = Context {
            analysis: Arc::clone(&self.analysis),
            findings: Arc::clone(findings),
            seed: plan.seed,
            offline: plan.offline,
            named: selected.named,
            deadline: started + allowance.unwrap_or(cost.limit()),
            cancellation: plan.cancellation.clone(),
            notify: Box::new(move |message| progress.notice(name, &message)),
            ..Context::new(Arc::clone(self.project))
        };
        let (selected, cache) = (selected.clone(), plan.cache.clone());
        Job { selected, cx, cache, budget: plan.budget, started, version: OnceLock::new() }
    }
}

/// The positions of the jobs that each thread runs: one job, or all that share a pass.
fn threads(jobs: &[Arc<Job>]) -> Vec<Vec<usize>> {
    let mut threads: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, job) in jobs.iter().enumerate() {
        let analyzer = &job.selected.analyzer;
        threads.entry(analyzer.shared_pass().map_or(analyzer.info().name, |pass| pass.name)).or_default().push(index);
    }
    threads.into_values().collect()
}

/// The threads are not scoped, so that an analyzer that ignores its deadline cannot hold up the report.
fn start_thread(jobs: &[Arc<Job>], indices: &[usize], done: &Sender<(usize, Result<Source, Error>)>) {
    let own: Vec<_> = indices.iter().map(|&index| Arc::clone(&jobs[index])).collect();
    let thread = thread::Builder::new().name(own[0].selected.analyzer.info().name.to_owned());
    let (own_indices, sender) = (indices.to_vec(), done.clone());
    let spawned = thread.stack_size(miesc_syntax::STACK_BYTES).spawn(move || {
        let results = match own[0].selected.analyzer.shared_pass() {
            Some(pass) => execute_together(pass, &own.iter().map(Arc::as_ref).collect::<Vec<_>>()),
            None => vec![own[0].execute()],
        };
        // The run may have gone on without them.
        own_indices.into_iter().zip(results).for_each(|result| drop(sender.send(result)));
    });
    if let Err(error) = spawned {
        let failure = Error::Failed(format!("cannot start a thread: {error}"));
        indices.iter().for_each(|&index| drop(done.send((index, Err(failure.clone())))));
    }
}

fn run_side_by_side(jobs: &[Arc<Job>], progress: &dyn Progress) -> Vec<Finished> {
    let (sender, results) = mpsc::channel();
    jobs.iter().for_each(|job| progress.started(&job.selected.analyzer.info()));
    threads(jobs).iter().for_each(|indices| start_thread(jobs, indices, &sender));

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
