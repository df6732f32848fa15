//! One analyzer's run, from the check that it is available to its status.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use miesc_findings::{AnalyzerRun, Observation, Status, Witness};
use miesc_project::{ProblemKind, Project};
use miesc_syntax::Loc;

use crate::{Availability, Cache, Context, Error, Info, Output, Selected, SharedPass};

pub(crate) struct Job {
    pub selected: Selected,
    pub cx: Context,
    pub cache: Option<Cache>,
    pub budget: Option<Duration>,
    pub started: Instant,
    /// Whether it has run before, for less time. What that left in the cache is then replaced.
    pub is_second_try: bool,
    pub version: OnceLock<String>,
}

/// Where a result came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Analyzer,
    Cache,
}

pub(crate) struct Finished {
    pub info: Info,
    pub run: AnalyzerRun,
    pub output: Output,
}

impl Finished {
    pub(crate) fn witness(&self) -> Witness<'_> {
        let Info { name, technique, built_in, .. } = self.info;
        Witness { name, technique, built_in, observations: &self.output.observations }
    }

    /// The better of two tries, with the observations and the time of both.
    pub(crate) fn or_second_try(self, second: Self, project: &Project) -> Self {
        let got_through = |it: &Self| matches!(it.run.status, Status::Ok | Status::Partial);
        let got_less_far = second.run.status == Status::TimedOut && second.run.duration_ms < self.run.duration_ms;
        let is_first_better = got_less_far || got_through(&self) && !got_through(&second);
        let (mut best, other) = if is_first_better { (self, second) } else { (second, self) };
        let observations = &mut best.output.observations;
        let known: HashSet<_> = observations.iter().map(identity).collect();
        observations.extend(other.output.observations.into_iter().filter(|it| !known.contains(&identity(it))));
        best.run.raw_findings = count_in_scope(observations, project);
        best.run.duration_ms += other.run.duration_ms;
        best.run.notes.push("it ran a second time, with what was left of the budget".to_owned());
        best
    }
}

fn identity(observation: &Observation) -> (Loc, String, bool) {
    (observation.loc, observation.check.clone(), observation.proof.is_some())
}

fn count_in_scope(observations: &[Observation], project: &Project) -> usize {
    observations.iter().filter(|it| it.place_in_scope(project).is_some()).count()
}

/// Runs a shared pass on this thread, for those of the jobs that can start.
pub(crate) fn execute_together(pass: SharedPass, jobs: &[&Job]) -> Vec<Result<Source, Error>> {
    let starts: Vec<_> = jobs.iter().map(|job| job.check_ready().and_then(|_| job.check_time())).collect();
    let started = jobs.iter().zip(&starts).filter(|(_, start)| start.is_ok());
    let members: Vec<_> = started.map(|(job, _)| (job.selected.analyzer.info().name, &job.cx)).collect();
    let mut results = if members.is_empty() {
        Vec::new().into_iter()
    } else {
        isolate(|| Ok((pass.run)(&members))).unwrap_or_else(|error| vec![Err(error); members.len()]).into_iter()
    };
    let mut next_result = || results.next().expect("a shared pass gives a result for each analyzer");
    starts.into_iter().map(|start| start.and_then(|()| next_result()).map(|()| Source::Analyzer)).collect()
}

/// Turns a panic into a failure of this work alone.
pub fn isolate<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::Failed(format!("a bug in MIESC, please report it: {}", message.unwrap_or("panic"))))
    })
}

impl Job {
    /// Runs the analyzer on this thread.
    pub(crate) fn execute(&self) -> Result<Source, Error> {
        isolate(|| self.analyze())
    }

    /// Gives the analyzer's version.
    fn check_ready(&self) -> Result<&String, Error> {
        if self.cx.project.files_in_scope().next().is_none() {
            return Err(Error::NotApplicable("there is no file to analyse".to_owned()));
        }
        if !self.selected.is_wanted() {
            return Err(Error::NotApplicable("it is slow, and runs only when --only names it".to_owned()));
        }
        match self.selected.analyzer.availability() {
            Availability::Ready { version } => Ok(self.version.get_or_init(|| version)),
            Availability::Missing { reason, remedy } => Err(Error::NotApplicable(format!("{reason}; {remedy}"))),
        }
    }

    fn check_time(&self) -> Result<(), Error> {
        if self.cx.should_stop() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn analyze(&self) -> Result<Source, Error> {
        let (analyzer, cx) = (&self.selected.analyzer, &self.cx);
        let version = self.check_ready()?;
        let entry = self.cache.as_ref().and_then(|cache| {
            let settings = analyzer.cache_key(&cx.project)?;
            // A search starts from what earlier stages flagged.
            let earlier: Vec<_> = cx.findings.iter().map(|finding| (&finding.id, finding.severity as u8)).collect();
            Some(cache.entry(&cx.project, (analyzer.info().name, version, settings, cx.seed, self.budget, earlier)))
        });
        if let Some(output) = entry.as_ref().filter(|_| !self.is_second_try).and_then(|entry| entry.load(&cx.project)) {
            *cx.output() = output;
            return Ok(Source::Cache);
        }
        self.check_time()?;
        analyzer.analyze(cx)?;

        // Past the deadline the engine may have taken the output already, and an empty result must not be stored.
        let output = cx.output();
        if let Some(entry) = entry.filter(|_| output.files_not_examined.is_empty() && !cx.should_stop())
            && let Err(error) = entry.store(&output)
        {
            cx.notify(format!("the result is not cached: {error}"));
        }
        Ok(Source::Analyzer)
    }

    /// Takes what the analyzer has produced so far, even if it is still running.
    pub(crate) fn finish(&self, result: Result<Source, Error>) -> Finished {
        let (info, project) = (self.selected.analyzer.info(), self.cx.project());
        let mut output = self.cx.take_output();
        let cached = result == Ok(Source::Cache);
        let (status, reason) = match result {
            Ok(_) => match files_missed(project, &info, &output) {
                0 => (Status::Ok, None),
                1 => (Status::Partial, Some("1 file could not be read, parsed or compiled".to_owned())),
                count => (Status::Partial, Some(format!("{count} files could not be read, parsed or compiled"))),
            },
            Err(Error::NotApplicable(reason)) => (Status::Skipped, Some(reason)),
            Err(Error::Partial(reason)) => (Status::Partial, Some(reason)),
            Err(Error::Failed(reason)) => (Status::Failed, Some(reason)),
            Err(Error::Stopped) if self.cx.cancellation.is_cancelled() => {
                (Status::TimedOut, Some("interrupted".into()))
            }
            Err(Error::Stopped) => (Status::TimedOut, Some("its time ran out; give it more with --budget".to_owned())),
        };
        let run = AnalyzerRun {
            name: info.name.to_owned(),
            layer: info.layer,
            technique: info.technique,
            version: self.version.get().cloned(),
            status,
            reason,
            duration_ms: self.started.elapsed().as_millis() as u64,
            raw_findings: count_in_scope(&output.observations, project),
            named: self.selected.named || self.version.get().is_none() && self.selected.analyzer.is_configured(),
            cached,
            notes: std::mem::take(&mut output.notes),
        };
        Finished { info, run, output }
    }
}

/// How many files in scope a finished analyzer did not see whole. Ours work from our syntax trees, errors and all.
fn files_missed(project: &Project, info: &Info, output: &Output) -> usize {
    let unreadable = project.problems.iter().filter(|problem| {
        matches!(problem.kind, ProblemKind::Unreadable(_) | ProblemKind::Binary | ProblemKind::TooLarge { .. })
    });
    let unparsed = project.files_in_scope().filter(|file| info.built_in && !file.errors.is_empty()).map(|file| file.id);
    let mut missed: Vec<_> = unparsed.chain(output.files_not_examined.iter().map(|(file, _)| *file)).collect();
    missed.sort_unstable();
    missed.dedup();
    unreadable.count() + missed.len()
}
