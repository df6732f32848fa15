//! An analyzer's view of the run, and where it leaves its results.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use miesc_findings::execution::Execution;
use miesc_findings::threats::ThreatModel;
use miesc_findings::{Explanation, Finding, GapKind, ModelUse, Observation};
use miesc_project::Project;
use miesc_sema::{Analysis, Model};
use miesc_syntax::{FileId, Loc};

/// Ends a run early, from any thread.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl From<Arc<AtomicBool>> for Cancellation {
    fn from(is_cancelled: Arc<AtomicBool>) -> Self {
        Self(is_cancelled)
    }
}

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Shared freely between an analyzer's threads.
pub struct Context {
    pub(crate) project: Arc<Project>,
    /// One for all analyzers of a run, made when the first of them asks.
    pub(crate) analysis: Arc<OnceLock<Analysis>>,
    pub(crate) findings: Arc<[Finding]>,
    pub(crate) seed: u64,
    pub(crate) offline: bool,
    pub(crate) named: bool,
    /// The end of its share of the time.
    pub(crate) deadline: Instant,
    /// The end of the whole budget, if there is one.
    pub(crate) budget_end: Option<Instant>,
    pub(crate) cancellation: Cancellation,
    pub(crate) notify: Box<dyn Fn(String) + Send + Sync>,
    pub(crate) output: Mutex<Output>,
}

/// All that one analyzer produced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub observations: Vec<Observation>,
    pub functions_examined: usize,
    pub gaps: Vec<(GapKind, Loc, String)>,
    pub files_not_examined: Vec<(FileId, String)>,
    pub notes: Vec<String>,
    pub threat_model: Option<ThreatModel>,
    pub execution: Option<Execution>,
    pub model: Option<ModelUse>,
    /// By the id of the finding.
    pub explanations: Vec<(String, Explanation)>,
}

impl Context {
    /// A context for running one analyzer by itself, as tests do.
    pub fn new(project: Arc<Project>) -> Self {
        Self {
            project,
            analysis: Arc::default(),
            findings: Arc::default(),
            seed: 0,
            offline: false,
            named: true,
            deadline: Instant::now() + crate::Cost::Minutes.limit(),
            budget_end: None,
            cancellation: Cancellation::default(),
            notify: Box::new(drop),
            output: Mutex::default(),
        }
    }

    /// For a command that does an analyzer's work outside a run.
    #[must_use]
    pub fn watched(self, cancellation: Cancellation, notify: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self { cancellation, notify: Box::new(notify), ..self }
    }

    /// As `--budget` would, for running one analyzer by itself. Its share is `share`, and it is stopped after `budget`.
    #[must_use]
    pub fn with_budget(self, share: Duration, budget: Duration) -> Self {
        let now = Instant::now();
        Self { deadline: now + share, budget_end: Some(now + budget), ..self }
    }

    /// For running an analyzer on another project, as a part of this run.
    pub fn for_project(&self, project: Arc<Project>) -> Self {
        let Self { seed, offline, deadline, budget_end, .. } = *self;
        Self { seed, offline, deadline, budget_end, cancellation: self.cancellation.clone(), ..Self::new(project) }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The project's declarations, with names and types resolved.
    pub fn model(&self) -> &Model<'_> {
        self.analysis.get_or_init(|| Analysis::new(Arc::clone(&self.project))).model()
    }

    /// The merged findings of earlier stages.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether the user asked for this analyzer by name.
    pub fn is_named(&self) -> bool {
        self.named
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Whether the user forbade all use of the network.
    pub fn offline(&self) -> bool {
        self.offline
    }

    /// When a search should plan to end. Work that is lost if it is stopped, such as compiling, may go on after it.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether the user set a budget, which then takes the place of an analyzer's own limits.
    pub fn has_budget(&self) -> bool {
        self.budget_end.is_some()
    }

    /// Whether all time is up, or the user has interrupted the run.
    pub fn should_stop(&self) -> bool {
        self.cancellation.is_cancelled() || Instant::now() >= self.budget_end.unwrap_or(self.deadline)
    }

    pub fn report(&self, observation: Observation) {
        self.output().observations.push(observation);
    }

    pub fn report_execution(&self, execution: Execution) {
        self.output().execution = Some(execution);
    }

    pub fn report_threat_model(&self, model: ThreatModel) {
        self.output().threat_model = Some(model);
    }

    /// Records the language model that is about to see source.
    pub fn report_model(&self, model: ModelUse) {
        self.output().model = Some(model);
    }

    /// Adds a model's words to one of [`Self::findings`].
    pub fn explain(&self, finding: &Finding, explanation: Explanation) {
        self.output().explanations.push((finding.id.clone(), explanation));
    }

    /// Adds to the count of functions in scope that were analysed.
    pub fn functions_examined(&self, count: usize) {
        self.output().functions_examined += count;
    }

    /// Records code that was not fully understood. The run stays complete.
    pub fn gap(&self, kind: GapKind, loc: Loc, detail: impl Into<String>) {
        self.output().gaps.push((kind, loc, detail.into()));
    }

    /// Records a file in scope that could not be analysed, with the cause and the next step. The status is `partial`.
    pub fn file_not_examined(&self, file: FileId, reason: impl Into<String>) {
        self.output().files_not_examined.push((file, reason.into()));
    }

    /// Adds a remark on how the analysis ran to the report, such as which compiler it used.
    pub fn note(&self, note: impl Into<String>) {
        self.output().notes.push(note.into());
    }

    /// Tells the user something now, on standard error, such as that a compiler is being fetched.
    pub fn notify(&self, message: impl Into<String>) {
        (self.notify)(message.into());
    }

    /// Removes and returns what was recorded so far.
    pub fn take_output(&self) -> Output {
        std::mem::take(&mut self.output())
    }

    pub(crate) fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
