//! Compiling a project in few runs, where a file that does not compile costs only itself and its importers.

mod answers;
mod plan;
mod settings;
mod standard_json;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

pub(crate) use answers::Answers;
use miesc_project::{File, Project};
use miesc_syntax::FileId;
use plan::Candidates;
pub use plan::Group;
pub use settings::Settings;
pub use standard_json::{CompiledFile, Diagnostic, Selection, Unit};

use crate::{Compilers, Error, Notify, Result, Solc, Sources, Stop};

/// Each file in scope is a root of one unit, or else fails once.
#[derive(Debug)]
pub enum Outcome {
    Compiled(Box<Unit>),
    /// With the cause and the next step.
    Failed(FileId, String),
}

/// Compiles the files in scope, a group at a time, as it is iterated. An error ends the iteration.
pub struct Compilation<'a> {
    compilers: &'a Compilers,
    sources: &'a Sources<'a>,
    selection: Selection<'a>,
    stop: Stop<'a>,
    notify: Notify<'a>,
    candidates: Candidates,
    /// Whether to leave out the optimizer and the IR, as long as the code compiles without them.
    is_quick: bool,
    /// Groups to run, each with whether it is what remained of a failed one.
    queue: VecDeque<(Group, bool)>,
    /// Files to plan again once the queue is empty.
    postponed: BTreeSet<FileId>,
    /// The first compiler's complaint is the one reported, since that compiler was the best guess.
    complaints: HashMap<FileId, String>,
    failures: VecDeque<Outcome>,
}

impl Compilers {
    pub fn compile<'a>(
        &'a self,
        sources: &'a Sources<'a>,
        selection: Selection<'a>,
        stop: Stop<'a>,
        notify: Notify<'a>,
    ) -> Result<Compilation<'a>> {
        self.compile_only(sources, &|_, _| true, selection, stop, notify)
    }

    /// As [`Self::compile`], for a tool that takes only some files and compilers. A file in scope that `accepts` with
    /// none of its compilers has no outcome.
    pub fn compile_only<'a>(
        &'a self,
        sources: &'a Sources<'a>,
        accepts: &dyn Fn(&File, &semver::Version) -> bool,
        selection: Selection<'a>,
        stop: Stop<'a>,
        notify: Notify<'a>,
    ) -> Result<Compilation<'a>> {
        let candidates = self.candidates(sources.project().files_in_scope(), accepts)?;
        Ok(self.start(sources, candidates, selection, stop, notify))
    }

    /// As [`Self::compile`], for `roots` instead of the files in scope. Tests hold a copy of all that they deploy, and
    /// optimising those takes many times as long as the rest, so they are compiled as plainly as they allow.
    pub fn compile_tests<'a>(
        &'a self,
        sources: &'a Sources<'a>,
        roots: &[FileId],
        selection: Selection<'a>,
        stop: Stop<'a>,
        notify: Notify<'a>,
    ) -> Result<Compilation<'a>> {
        let candidates = self.candidates(roots.iter().map(|&id| sources.project().file(id)), &|_, _| true)?;
        Ok(Compilation { is_quick: !self.options().via_ir, ..self.start(sources, candidates, selection, stop, notify) })
    }

    fn start<'a>(
        &'a self,
        sources: &'a Sources<'a>,
        candidates: Candidates,
        selection: Selection<'a>,
        stop: Stop<'a>,
        notify: Notify<'a>,
    ) -> Compilation<'a> {
        let project = sources.project();
        let mut compilation = Compilation {
            compilers: self,
            sources,
            selection,
            stop,
            notify,
            candidates,
            is_quick: false,
            queue: VecDeque::new(),
            postponed: BTreeSet::new(),
            complaints: HashMap::new(),
            failures: VecDeque::new(),
        };
        let broken = project.files.iter().filter(|file| file.imports.contains(&None));
        let broken = broken.map(|file| (file.id, format!("{} has an import that was not found", file.path)));
        let unbuildable = with_importers(project.files.iter(), broken.collect());
        for file in compilation.candidates.keys().copied().collect::<Vec<_>>() {
            match unbuildable.get(&file) {
                Some(reason) => compilation.fail(file, format!("it cannot be compiled, because {reason}")),
                None => compilation.postpone(file, |_| ()),
            }
        }
        compilation
    }

    /// The runs that [`Self::compile`] starts with.
    pub fn plan(&self, project: &Project) -> Result<Vec<Group>> {
        Ok(plan::groups(
            project,
            &self.candidates(project.files_in_scope(), &|_, _| true)?,
            &self.installed(),
            self.options().via_ir,
        ))
    }

    fn candidates<'p>(
        &self,
        files: impl Iterator<Item = &'p File>,
        accepts: &dyn Fn(&File, &semver::Version) -> bool,
    ) -> Result<Candidates> {
        let (forced, installed) = (self.forced()?, self.installed());
        let of = |file: &File| {
            let all = forced.clone().map_or_else(|| plan::admitted(file, &installed), |version| [version].into());
            let admitted: BTreeSet<_> = all.iter().filter(|version| accepts(file, version)).cloned().collect();
            if admitted.is_empty() && !all.is_empty() {
                return None;
            }
            // A file with none at hand keeps its wishes, so that the error can name one.
            let at_hand = &admitted & &installed;
            Some((file.id, if self.options().offline && !at_hand.is_empty() { at_hand } else { admitted }))
        };
        Ok(files.filter_map(of).collect())
    }
}

impl Iterator for Compilation<'_> {
    type Item = Result<Outcome>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(failure) = self.failures.pop_front() {
                return Some(Ok(failure));
            }
            if self.queue.is_empty() {
                self.plan_postponed();
            }
            let (group, is_remainder) = self.queue.pop_front()?;
            match self.attempt(group, is_remainder) {
                Ok(None) => {}
                Ok(Some(unit)) => return Some(Ok(Outcome::Compiled(Box::new(unit)))),
                Err(error) => {
                    self.queue.clear();
                    self.postponed.clear();
                    return Some(Err(error));
                }
            }
        }
    }
}

impl Compilation<'_> {
    fn plan_postponed(&mut self) {
        let files = std::mem::take(&mut self.postponed).into_iter().map(|id| (id, self.candidates[&id].clone()));
        let (installed, via_ir) = (self.compilers.installed(), self.compilers.options().via_ir);
        let groups = plan::groups(self.sources.project(), &files.collect(), &installed, via_ir);
        for mut group in groups {
            if self.is_quick {
                (group.settings.optimizer, group.settings.via_ir) = (false, false);
            }
            self.queue.push_back((group, false));
        }
    }

    /// `None` if the group failed, in which case its files have been queued again or given up.
    fn attempt(&mut self, group: Group, is_remainder: bool) -> Result<Option<Unit>> {
        let solc = match self.compilers.get(&group.version, self.stop, self.notify) {
            Ok(solc) => solc,
            Err(error @ (Error::Stopped | Error::Scratch { .. })) => return Err(error),
            Err(error) => {
                self.do_without(&group, &error);
                return Ok(None);
            }
        };
        let errors =
            match standard_json::run(&self.compilers.answers, &solc, self.sources, &group, self.selection, self.stop) {
                Ok(Ok(unit)) => return Ok(Some(unit)),
                Ok(Err(errors)) => errors,
                Err(crash) if crash.is_malfunction() => match solc.check(self.stop) {
                    Ok(()) => vec![Diagnostic { message: crash.to_string(), code: None, loc: None }],
                    Err(damage @ Error::DamagedCompiler { .. }) => {
                        self.do_without(&group, &damage);
                        return Ok(None);
                    }
                    Err(error) => return Err(error),
                },
                Err(error) => return Err(error),
            };
        let roomier = match group.settings.optimizer {
            false if self.is_quick => Some(Settings { optimizer: true, ..group.settings.clone() }),
            _ => group.settings.with_more_stack(&group.version),
        };
        match roomier.filter(|_| errors.iter().any(Diagnostic::is_stack_too_deep)) {
            Some(settings) => self.queue.push_front((Group { settings, ..group }, is_remainder)),
            None => self.set_aside_culprits(&solc, group, &errors, is_remainder),
        }
        Ok(None)
    }

    /// After a compiler could not be had, only those on the machine are worth trying.
    fn do_without(&mut self, group: &Group, error: &Error) {
        let installed = self.compilers.installed();
        for &root in &group.roots {
            self.complaints.entry(root).or_insert_with(|| match error {
                Error::Offline(_) | Error::DamagedCompiler { .. } => error.to_string(),
                _ => format!("cannot get solc {}: {error}; install it, or name another with --solc", group.version),
            });
            self.postpone(root, |versions| versions.retain(|v| *v != group.version && installed.contains(v)));
        }
    }

    fn set_aside_culprits(&mut self, solc: &Solc, mut group: Group, errors: &[Diagnostic], is_remainder: bool) {
        let project = self.sources.project();
        let closure = project.import_closure(group.roots.iter().copied());
        let located = errors.iter().rev().filter_map(|error| Some((error.loc?.file, describe(project, error))));
        let mut blamed = with_importers(closure.iter().map(|&id| project.file(id)), located.collect());
        if let ([root], [error, ..]) = (&group.roots[..], errors) {
            blamed.entry(*root).or_insert_with(|| describe(project, error));
        }

        let found_culprits = group.roots.iter().any(|root| blamed.contains_key(root));
        let is_malformed = |id| !project.file(id).errors.is_empty();
        let malformed = blamed.keys().filter(|&&id| is_malformed(id)).map(|&id| (id, String::new())).collect();
        let hopeless = with_importers(closure.iter().map(|&id| project.file(id)), malformed);
        for root in group.roots.extract_if(.., |root| blamed.contains_key(root)) {
            let complaint = format!("{solc} cannot compile it: {}; correct that, or try --solc", blamed[&root]);
            self.complaints.entry(root).or_insert(complaint);
            self.postpone(root, |versions| {
                *versions =
                    if hopeless.contains_key(&root) { [].into() } else { plan::after_failure(versions, &solc.version) };
            });
        }

        // Some errors name no file, and old compilers stop at the first. Halving keeps both from taking a run a file.
        let keep = if found_culprits && !is_remainder { group.roots.len() } else { group.roots.len() / 2 };
        let second = Group { roots: group.roots.split_off(keep), ..group.clone() };
        for part in [second, group].into_iter().filter(|part| !part.roots.is_empty()) {
            self.queue.push_front((part, true));
        }
    }

    /// Narrows a file's candidates, and gives it up if none is left.
    fn postpone(&mut self, file: FileId, narrow: impl FnOnce(&mut BTreeSet<semver::Version>)) {
        let versions = self.candidates.entry(file).or_default();
        narrow(versions);
        if versions.is_empty() {
            let complaint = self.complaints.remove(&file);
            self.fail(file, complaint.unwrap_or_else(|| "no compiler satisfies its `pragma solidity`".to_owned()));
        } else {
            self.postponed.insert(file);
        }
    }

    fn fail(&mut self, file: FileId, reason: String) {
        self.failures.push_back(Outcome::Failed(file, reason));
    }
}

fn describe(project: &Project, error: &Diagnostic) -> String {
    let message = error.message.trim_end_matches('.');
    error.loc.map_or_else(
        || message.to_owned(),
        |loc| {
            let file = project.file(loc.file);
            format!("{}:{}: {message}", file.path, file.source.line(loc.span.start))
        },
    )
}

/// Extends `faults` to all of `files` that import a faulty one, directly or not. Each takes the nearest fault.
fn with_importers<'p>(
    files: impl Iterator<Item = &'p File>,
    mut faults: BTreeMap<FileId, String>,
) -> BTreeMap<FileId, String> {
    let mut importers: HashMap<FileId, Vec<FileId>> = HashMap::new();
    for file in files {
        for &target in file.imports.iter().flatten() {
            importers.entry(target).or_default().push(file.id);
        }
    }
    let mut pending: VecDeque<FileId> = faults.keys().copied().collect();
    while let Some(faulty) = pending.pop_front() {
        for importer in importers.remove(&faulty).unwrap_or_default() {
            if !faults.contains_key(&importer) {
                faults.insert(importer, faults[&faulty].clone());
                pending.push_back(importer);
            }
        }
    }
    faults
}
