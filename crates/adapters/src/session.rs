//! One tool's run over a project, with the account of what it examined.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use miesc_engine::Context;
use miesc_findings::{GapKind, Observation};
use miesc_project::{File, Project};
use miesc_syntax::ast::Item;
use miesc_syntax::{FileId, Loc, Span};
use miesc_toolchain::{Ending, Error, Outcome, Output, Process, Program, Result, Selection, Sources, Unit};
use semver::Version;

use crate::{Toolbox, precision};

/// Enough to corner a few bad files among hundreds. After that the tool is taken to be at fault.
const MOST_RETRIES: usize = 24;
/// The part of its time that a search plans to use. The rest is for it to wind up in.
const PLANNED: f64 = 0.85;

/// Only shows which files compile, and with what.
pub(crate) const NO_OUTPUT: Selection = Selection { ast: false, per_contract: &[] };

/// The compilers that a tool can work with.
pub(crate) type Versions = RangeInclusive<Version>;

pub(crate) const fn since(minor: u64, patch: u64) -> Versions {
    RangeInclusive::new(Version::new(0, minor, patch), Version::new(1, 0, 0))
}

/// The files that a tool refused, with the reasons.
pub(crate) type Refused = Vec<(FileId, String)>;

pub(crate) struct Session<'a> {
    pub cx: &'a Context,
    pub toolbox: &'a Toolbox,
    pub sources: Sources<'a>,
    tool: &'static str,
    retries_left: Cell<usize>,
    examined_any: Cell<bool>,
    /// Whether work was left undone for lack of time, such as a test or a check of a report against our facts.
    is_cut_short: Cell<bool>,
    /// Whether any search ended in an answer, and whether any did not.
    has_answered: Cell<bool>,
    has_lacked_time: Cell<bool>,
    first_failure: OnceCell<String>,
    why_idle: OnceCell<String>,
    notes: RefCell<BTreeSet<String>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(cx: &'a Context, toolbox: &'a Toolbox, tool: &'static str) -> Self {
        Self {
            cx,
            toolbox,
            sources: Sources::new(cx.project()),
            tool,
            retries_left: Cell::new(MOST_RETRIES),
            examined_any: Cell::default(),
            is_cut_short: Cell::default(),
            has_answered: Cell::default(),
            has_lacked_time: Cell::default(),
            first_failure: OnceCell::new(),
            why_idle: OnceCell::new(),
            notes: RefCell::default(),
        }
    }

    pub(crate) fn project(&self) -> &'a Project {
        self.cx.project()
    }

    pub(crate) fn run(&self, process: Process) -> Result<Output> {
        let cx = self.cx;
        process.run(&|| cx.should_stop())
    }

    /// When its searches have to end: within its share of the budget or, if there is none, after the `usual` time.
    pub(crate) fn allowance(&self, usual: Duration) -> Instant {
        let now = Instant::now();
        let planned = self.cx.deadline().saturating_duration_since(now).mul_f64(PLANNED);
        now + if self.cx.has_budget() { planned } else { planned.min(usual) }
    }

    /// `None` if the process had to be stopped at `end`. The caller then says what was lost, with [`Self::lacked_time`].
    pub(crate) fn run_until(&self, end: Instant, process: Process) -> Result<Option<Output>> {
        match self.run_keeping_output(end, process)? {
            Ending::Exited(output) => Ok(Some(output)),
            Ending::Stopped { .. } if self.cx.should_stop() => Err(Error::Stopped),
            Ending::Stopped { .. } => Ok(None),
        }
    }

    /// For a tool that prints results as it goes.
    pub(crate) fn run_keeping_output(&self, end: Instant, process: Process) -> Result<Ending> {
        let cx = self.cx;
        let ending = process.run_until(&|| Instant::now() >= end || cx.should_stop())?;
        match ending {
            Ending::Exited(_) => self.has_answered.set(true),
            Ending::Stopped { .. } => tracing::info!("a run of {} was stopped at the end of its time", self.tool),
        }
        Ok(ending)
    }

    /// Records a search that gave no answer in time. If no other did, the tool has timed out. It also has if the
    /// allowance, which ends at `end`, came from `--budget` and is what stopped the search.
    pub(crate) fn lacked_time(&self, loc: Loc, end: Instant, detail: impl Into<String>) {
        self.cx.gap(GapKind::Undecided, loc, detail);
        self.has_lacked_time.set(true);
        if self.cx.has_budget() && Instant::now() >= end {
            self.is_cut_short.set(true);
        }
    }

    /// Records tests whose time ran out. They may have been about to fail, so the tool has timed out.
    pub(crate) fn left_unfinished(&self, loc: Loc, detail: impl Into<String>) {
        self.cx.gap(GapKind::Undecided, loc, detail);
        self.is_cut_short.set(true);
    }

    /// Compiles the files in scope that are `wanted`, and calls `analyze` on each group.
    /// A file that admits none of `versions` is a gap, and one that does not compile is left out.
    pub(crate) fn each_unit(
        &self,
        versions: &Versions,
        wanted: impl Fn(&File) -> bool,
        selection: Selection,
        mut analyze: impl FnMut(Unit) -> Result<()>,
    ) -> Result<()> {
        let cx = self.cx;
        let (stop, notify) = (|| cx.should_stop(), |notice| cx.notify(notice));
        let accepts = |file: &File, version: &Version| versions.contains(version) && wanted(file);
        let admits_older =
            |file| versions.start().minor > 4 && self.project().file(file).versions.allows_below(versions.start());
        let mut unseen: BTreeSet<_> = self.project().files_in_scope().filter(|it| wanted(it)).map(|it| it.id).collect();
        for outcome in self.toolbox.compilers.compile_only(&self.sources, &accepts, selection, &stop, &notify)? {
            match outcome? {
                // With a loose pragma or none, it is most likely written for a compiler older than the tool takes.
                Outcome::Failed(file, _) if admits_older(file) => {}
                Outcome::Failed(file, reason) => {
                    unseen.remove(&file);
                    self.leave_out(file, reason);
                }
                Outcome::Compiled(unit) => {
                    unseen.retain(|file| !unit.roots.contains(file));
                    self.note(format!("compiled with {}", unit.solc));
                    self.note_confinement("solc", &unit.solc.program);
                    analyze(*unit)?;
                }
            }
        }
        let takes = match versions.end().major {
            0 => format!("Solidity {} to {}", versions.start(), versions.end()),
            _ => format!("Solidity {} or later", versions.start()),
        };
        unseen.into_iter().for_each(|file| self.unsupported(file, &takes));
        Ok(())
    }

    /// Records a file that is not of the kind that the tool `takes`. The run stays complete.
    pub(crate) fn unsupported(&self, file: FileId, takes: &str) {
        let reason = format!("{} takes only {takes}", self.tool);
        tracing::info!("{} is skipped: {reason}", self.project().file(file).path);
        self.idle(&reason);
        self.cx.gap(GapKind::UnsupportedVersion, Loc::new(file, Span::default()), reason);
    }

    /// Calls `analyze` on `files`, and on each half whenever the tool malfunctions.
    pub(crate) fn in_batches(&self, files: &[FileId], analyze: &impl Fn(&[FileId]) -> Result<Refused>) -> Result<()> {
        match analyze(files) {
            Ok(refused) => {
                for &file in files {
                    match refused.iter().find(|(refused, _)| *refused == file) {
                        Some((_, reason)) => self.leave_out(file, reason.clone()),
                        None => self.examined(file),
                    }
                }
            }
            Err(error) if !error.is_malfunction() => return Err(error),
            Err(error) if files.len() > 1 && self.retries_left.get() > 0 => {
                tracing::info!("{} broke on {} files, and gets each half again: {error}", self.tool, files.len());
                self.retries_left.update(|left| left - 1);
                let (first, second) = files.split_at(files.len() / 2);
                self.in_batches(first, analyze)?;
                self.in_batches(second, analyze)?;
            }
            Err(error) => files.iter().for_each(|&file| self.blame(file, &error)),
        }
        Ok(())
    }

    /// Accounts for a run on a part of one file. If the tool malfunctioned, only that file is lost.
    pub(crate) fn settle(&self, file: FileId, outcome: Result<()>) -> Result<()> {
        match outcome {
            Ok(()) => self.examined_any.set(true),
            Err(error) if error.is_malfunction() => self.blame(file, &error),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Passes an observation on, with its check's measured precision and what our facts have against it.
    pub(crate) fn report(&self, mut observation: Observation) {
        if observation.proof.is_none() {
            precision::calibrate(self.tool, &mut observation);
            if crate::refute::may_refute(&observation) {
                match self.toolbox.refutations(self.cx) {
                    Some(refutations) => refutations.apply(self.cx.model(), self.tool, &mut observation),
                    None => self.is_cut_short.set(true),
                }
            }
        }
        self.cx.report(observation);
    }

    pub(crate) fn leave_out(&self, file: FileId, reason: String) {
        let path = &self.project().file(file).path;
        tracing::info!("{} leaves out {path}: {reason}", self.tool);
        self.first_failure.get_or_init(|| format!("{path}: {reason}"));
        self.cx.file_not_examined(file, reason);
    }

    /// Charges a file of `tests` that cannot be run to the code in scope that it is about.
    pub(crate) fn tests_not_run(&self, tests: &Project, file: &File, reason: &str) {
        let subject = crate::suite::subject(self.project(), tests, file, "", &[]);
        self.leave_out(subject.file, format!("the tests in {} did not run: {reason}", file.path));
    }

    /// Says why the tool does not apply, in case it comes to examine nothing.
    pub(crate) fn idle(&self, reason: &str) {
        self.why_idle.get_or_init(|| reason.to_owned());
    }

    /// Adds a remark to the report, once.
    pub(crate) fn note(&self, note: String) {
        if self.notes.borrow_mut().insert(note.clone()) {
            self.cx.note(note);
        }
    }

    pub(crate) fn note_confinement(&self, name: &str, program: &Program) {
        if let Some(reason) = program.confinement().why_unconfined() {
            self.note(format!("{name} ran unconfined: {reason}"));
        }
    }

    /// A tool that examined nothing is never `ok`.
    pub(crate) fn finish(self, outcome: Result<()>) -> std::result::Result<(), miesc_engine::Error> {
        use miesc_engine::Error::{Failed, NotApplicable, Stopped};
        match (outcome, self.first_failure.into_inner()) {
            (Err(Error::Stopped), _) => Err(Stopped),
            (Err(error), _) => Err(Failed(error.to_string())),
            _ if self.is_cut_short.get() || self.has_lacked_time.get() && !self.has_answered.get() => Err(Stopped),
            _ if self.examined_any.get() => Ok(()),
            (_, Some(reason)) => Err(Failed(reason)),
            _ => Err(NotApplicable(self.why_idle.into_inner().unwrap_or_else(|| "it has nothing to work on".into()))),
        }
    }

    fn blame(&self, file: FileId, error: &Error) {
        self.leave_out(
            file,
            format!("{error}; leave the file out with --exclude, or the tool with --skip {}", self.tool),
        );
    }

    fn examined(&self, file: FileId) {
        self.examined_any.set(true);
        self.cx.functions_examined(functions_in(&self.project().file(file).unit.items));
    }
}

fn functions_in(items: &[Item]) -> usize {
    let count = |item: &Item| match item {
        Item::Contract(contract) => functions_in(&contract.items),
        Item::Function(function) => function.body.is_some().into(),
        _ => 0,
    };
    items.iter().map(count).sum()
}
