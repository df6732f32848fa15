//! One scan or audit, from the request to the report.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use miesc_engine::{Plan, Progress};
use miesc_findings::Report;
use miesc_findings::triage::Ledger;
use miesc_project::{LoadOptions, ProblemKind, Project};

use crate::cache::{self, CacheFolder};
use crate::review::{self, Review};
use crate::settings::{Resolved, Source};
use crate::{Baseline, Depth, Home, plan};

/// What uploaded sources are called in a report, where a bundle's file name would stand.
const UPLOAD: &str = "sources";

/// The code to analyse.
#[derive(Clone)]
pub enum Input {
    /// Files, folders, projects or bundles. None means the working directory, where the report's paths start.
    Paths(Vec<PathBuf>),
    /// `path` lies in `root`, where the report's paths start. Its imports may lie in any of `roots`. All are real paths.
    Confined { path: PathBuf, root: PathBuf, roots: Vec<PathBuf> },
    /// solc's standard JSON. It has no settings file, triage file or history.
    Upload(String),
}

pub struct Request {
    pub input: Input,
    pub depth: Depth,
    /// These overrule the settings files.
    pub settings: Source,
    /// Whether the audited tree's `miesc.toml`, policies, triage file and suppressing comments count.
    pub trusts_tree: bool,
    pub baseline: Option<Baseline>,
    /// In place of the project's own.
    pub triage_file: Option<PathBuf>,
}

impl Request {
    /// A scan that trusts the tree, and compares with nothing.
    pub fn scan(input: Input, settings: Source) -> Self {
        Self { input, depth: Depth::Scan, settings, trusts_tree: true, baseline: None, triage_file: None }
    }
}

/// A scan or an audit that is ready to start. Its methods block, and their errors are for the user to read.
pub struct Run {
    pub plan: Plan,
    pub resolved: Resolved,
    pub options: LoadOptions,
    input: Input,
    depth: Depth,
    trusts_tree: bool,
    baseline: Option<Baseline>,
    triage_file: Option<PathBuf>,
}

/// The code of a run, with all else that has to be read before the analyzers start.
pub struct Loaded {
    pub project: Arc<Project>,
    trusts_tree: bool,
    /// Whether the findings will meet a baseline or decisions. An audit is kept, and so may meet them later.
    will_be_followed: bool,
    /// An upload has none.
    review: Option<Review>,
}

pub struct Audited {
    pub project: Arc<Project>,
    pub report: Report,
    /// The triage file, which has been applied.
    pub triage: Option<Ledger>,
    /// What the user should know, and the report has no place for.
    pub warnings: Vec<String>,
}

impl Run {
    /// Reads the settings files, and chooses the analyzers.
    pub fn prepare(request: Request) -> Result<Self> {
        let Request { input, depth, settings, trusts_tree, baseline, triage_file } = request;
        let (paths, working_dir) = match &input {
            Input::Paths(paths) => (paths.clone(), None),
            Input::Confined { path, root, .. } => (vec![path.clone()], Some(root.clone())),
            Input::Upload(_) => (Vec::new(), None),
        };
        let heeds_project = trusts_tree && !matches!(input, Input::Upload(_));
        let mut resolved = settings.resolve(heeds_project.then_some(&paths))?;
        if heeds_project && resolved.settings.scan.policies.is_none() {
            resolved.settings.scan.policies = crate::policies::find(&paths)?;
        }
        let options = LoadOptions { working_dir, ..resolved.settings.scan.load_options(paths) };
        let plan = match &depth {
            Depth::Scan => plan::scan(&resolved)?,
            Depth::Audit(outputs) => plan::audit(&resolved, outputs)?,
        };
        // A wrong limit is wrong usage now, and not passed over after the run.
        CacheFolder::from_env()?;
        plan::log(&plan);
        Ok(Self { plan, resolved, options, input, depth, trusts_tree, baseline, triage_file })
    }

    /// Loads the code, analyses it, and names its commit.
    pub fn execute(&self, progress: &Arc<dyn Progress>) -> Result<Audited> {
        let loaded = self.load()?;
        let mut audited = loaded.analyse(&self.plan, progress);
        loaded.add_commit(&mut audited.report);
        Ok(audited)
    }

    /// The first half of [`Self::execute`], which finds all that can be wrong with the input.
    pub fn load(&self) -> Result<Loaded> {
        let project = Arc::new(self.project()?);
        let review = match self.input {
            Input::Upload(_) => None,
            _ => {
                let home = Home::of(&self.options.paths, self.triage_file.as_deref())?;
                Some(Review::new(home, self.baseline.as_ref(), self.trusts_tree, &project, &self.options)?)
            }
        };
        let will_be_followed = matches!(self.depth, Depth::Audit(_))
            || self.baseline.is_some()
            || review.as_ref().is_some_and(|review| review.ledger.is_some());
        Ok(Loaded { project, trusts_tree: self.trusts_tree, will_be_followed, review })
    }

    /// What the analyzers say of `project`, whatever its comments, a baseline or triage would make of that.
    pub fn unreviewed_report(&self, project: &Arc<Project>, progress: &Arc<dyn Progress>) -> Report {
        miesc_engine::run(project, &self.plan, progress)
    }

    /// The code alone.
    pub fn project(&self) -> Result<Project> {
        self.project_with(&self.options)
    }

    pub(crate) fn project_with(&self, options: &LoadOptions) -> Result<Project> {
        // Finding the files takes only one core.
        rayon::spawn(|| _ = miesc_findings::catalog::all());
        // The pool's threads have the stack that parsing needs.
        let mut project = rayon::scope(|_| match &self.input {
            Input::Paths(_) => Project::load(options),
            Input::Confined { roots, .. } => Project::load_within(options, roots),
            Input::Upload(bundle) => Project::from_bundle(UPLOAD, bundle, options),
        })?;
        project.problems.retain(|problem| !self.is_meant_for_other_code(&problem.kind));
        log_project(&project);
        Ok(project)
    }

    /// The globs of a settings file are for the whole project, or for many, so they need not match in one part.
    fn is_meant_for_other_code(&self, problem: &ProblemKind) -> bool {
        let ProblemKind::IdleGlob { setting, .. } = problem else { return false };
        let origins = &self.resolved.scope_origins;
        let origin = if *setting == ProblemKind::INCLUSION { &origins.include } else { &origins.exclude };
        let is_whole = |path: &PathBuf| path.join("miesc.toml").is_file();
        let has_whole_project =
            self.options.paths.iter().any(is_whole) || self.options.paths.is_empty() && is_whole(&".".into());
        self.resolved.files.contains(origin) && !has_whole_project
    }
}

impl Loaded {
    /// `None` for an upload.
    pub fn home(&self) -> Option<&Home> {
        self.review.as_ref().map(|review| &review.home)
    }

    /// Runs the plan, and then applies suppressing comments, the baseline and triage.
    pub fn analyse(&self, plan: &Plan, progress: &Arc<dyn Progress>) -> Audited {
        let mut report = miesc_engine::run(&self.project, plan, progress);
        cache::keep_within_limit(plan);
        review::annotate(&mut report, &self.project, self.home(), self.trusts_tree);
        if self.will_be_followed {
            report.track_related(&self.project);
        }
        let project = Arc::clone(&self.project);
        let Some(review) = &self.review else { return Audited { project, report, triage: None, warnings: Vec::new() } };
        let warnings = review.apply(&mut report, &self.project, plan, progress);
        Audited { project, report, triage: review.ledger.clone(), warnings }
    }

    /// Names the commit, if git is there to say. The files' hashes identify the code without it.
    pub fn add_commit(&self, report: &mut Report) {
        if let Some(repository) = self.home().and_then(|home| home.repository.as_ref())
            && let Some(recorded) = &mut report.provenance.repository
            && let Ok((commit, modified)) = repository.state(&self.project)
        {
            (recorded.commit, recorded.modified) = (Some(commit), modified);
        }
    }
}

fn log_project(project: &Project) {
    let (files, in_scope) = (project.files.len(), project.files_in_scope().count());
    tracing::info!(files, in_scope, problems = project.problems.len(), "loaded the code");
    for subproject in &project.subprojects {
        tracing::debug!(path = subproject.path, kind = ?subproject.kind, "found a project");
    }
    for file in &project.files {
        tracing::debug!(path = %file.path, in_scope = file.in_scope, "loaded a file");
    }
    for exclusion in &project.exclusions {
        tracing::debug!(?exclusion, "left out of scope");
    }
}

/// Starts the threads that all runs of this process share. Call it once, before anything is loaded.
pub fn start_threads(jobs: Option<u16>) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, usize::from))
        .stack_size(miesc_syntax::STACK_BYTES)
        .build_global()
        .context("cannot start threads; try a smaller --jobs")
}
