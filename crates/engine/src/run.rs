//! Runs the stages in order, and each stage's analyzers side by side.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use miesc_findings::{AnalyzerRun, CoverageBuilder, Finding, Provenance, Report, ScopeOrigins, Status, merge};
use miesc_project::Project;
use miesc_sema::Analysis;

use crate::budget::{Shares, deserves_second_try};
use crate::job::{Finished, Job};
use crate::running::{Placed, Running};
use crate::{Cache, Cancellation, Context, Info, Selected, schedule};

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
    let budget_end = plan.budget.map(|budget| Instant::now() + budget);
    let finished = Run { project, plan, progress, budget_end, analysis: Arc::default() }.all_stages();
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
    budget_end: Option<Instant>,
    analysis: Arc<OnceLock<Analysis>>,
}

impl Run<'_> {
    /// By position in the plan, so that nothing in the report depends on the schedule.
    fn all_stages(&self) -> BTreeMap<usize, Finished> {
        let stages = schedule::stages(&self.plan.analyzers);
        let shares = self.budget_end.map(|_| Shares::of(&stages));
        let mut running = Running::new(self.progress.as_ref());
        let (mut finished, mut ended_jobs) = (BTreeMap::new(), Vec::new());
        for (index, stage) in stages.iter().enumerate() {
            let share = shares.as_ref().map(|shares| shares.of_stage(index, self.time_left()));
            let earlier: Arc<[Finding]> = merged(self.project, &finished).into();
            running.start(
                stage.iter().map(|&(position, it)| (position, Arc::new(self.job(it, share, &earlier)))).collect(),
            );
            // One that needs more than its share goes on beside the later stages, since stopping it would waste its work.
            while running.has_any_in_time() {
                self.collect(&mut running, &mut finished, &mut ended_jobs);
            }
        }
        loop {
            running.start(ended_jobs.drain(..).filter_map(|job| self.second_try(job, &finished)).collect());
            if running.is_empty() {
                return finished;
            }
            self.collect(&mut running, &mut finished, &mut ended_jobs);
        }
    }

    fn collect(&self, running: &mut Running, finished: &mut BTreeMap<usize, Finished>, ended_jobs: &mut Vec<Placed>) {
        let Some(((position, job), latest)) = running.poll() else { return };
        let best = match finished.remove(&position) {
            Some(first) => first.or_second_try(latest, self.project),
            None => latest,
        };
        finished.insert(position, best);
        ended_jobs.push((position, job));
    }

    /// What the stages leave of the budget goes to the analyzers that their share cut short, side by side.
    fn second_try(&self, (position, first): Placed, finished: &BTreeMap<usize, Finished>) -> Option<Placed> {
        let left = self.time_left();
        if !deserves_second_try(&first, &finished[&position], left) {
            return None;
        }
        tracing::info!(
            analyzer = first.selected.analyzer.info().name,
            ?left,
            "trying again with the rest of the budget"
        );
        let job = Job { is_second_try: true, ..self.job(&first.selected, Some(left), &first.cx.findings) };
        Some((position, Arc::new(job)))
    }

    /// Zero if there is no budget.
    fn time_left(&self) -> Duration {
        self.budget_end.map_or(Duration::ZERO, |end| end.saturating_duration_since(Instant::now()))
    }

    fn job(&self, selected: &Selected, share: Option<Duration>, findings: &Arc<[Finding]>) -> Job {
        let Info { name, cost, .. } = selected.analyzer.info();
        let (plan, progress) = (self.plan, Arc::clone(self.progress));
        let started = Instant::now();
        let cx = Context {
            analysis: Arc::clone(&self.analysis),
            findings: Arc::clone(findings),
            seed: plan.seed,
            offline: plan.offline,
            named: selected.named,
            deadline: started + share.unwrap_or(cost.limit()),
            budget_end: self.budget_end,
            cancellation: plan.cancellation.clone(),
            notify: Box::new(move |message| progress.notice(name, &message)),
            ..Context::new(Arc::clone(self.project))
        };
        let (selected, cache) = (selected.clone(), plan.cache.clone());
        Job { selected, cx, cache, budget: plan.budget, started, is_second_try: false, version: OnceLock::new() }
    }
}
