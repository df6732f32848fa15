//! Foundry tests that somebody has written, compiled with the project and put before the judges of harm.

mod fixtures;
mod record;
mod words;

use std::path::{Path, PathBuf};

use alloy_primitives::keccak256;
use miesc_evm::{Fixture, Mistrial, Stop, TestEnd};
use miesc_findings::ProofTest;
use miesc_findings::trial::{Judgement, Trial};
use miesc_project::{File, Unsaved};
use miesc_sema::Model;
use miesc_sema::model::Function;
use miesc_toolchain::{Compilers, Notify, Sources};

pub use self::fixtures::{FixtureText, TestFiles};
use self::record::Recorder;
use crate::fixtures::candidates::{self, Candidate};
use crate::fixtures::workspace::Workspace;
use crate::fixtures::{Stagehand, own_tests};
use crate::subject::Subject;

const MOST_ERRORS: usize = 3;

pub struct Prover<'a> {
    pub compilers: &'a Compilers,
    pub audited: &'a Model<'a>,
    pub remaps: &'a [String],
    /// The text that `audited` was loaded with, in place of what is on disk.
    pub unsaved: &'a Unsaved,
    pub stop: Stop<'a>,
    pub notify: Notify<'a>,
}

#[derive(Clone, Default)]
pub struct TestFile {
    /// A real path.
    pub file: PathBuf,
    /// In place of the file's own, which need not exist.
    pub text: Option<String>,
    /// A part of the names of the tests to run, which are as in `TheftTest.test_drain`.
    pub matching: Option<String>,
    /// Whether to search on from each test's calls, for other ways to do harm.
    pub searches_on: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ProveError {
    #[error("the test does not compile: {0}")]
    DoesNotCompile(String),
    #[error("{0}")]
    NoTests(String),
    #[error("the test was stopped before its end")]
    Stopped,
}

impl Prover<'_> {
    /// Judges the tests that the file itself declares. Those that it inherits from the project's fixture are left out.
    pub fn judge(&self, test: &TestFile) -> Result<Vec<Trial>, ProveError> {
        let mut unsaved = self.unsaved.clone();
        unsaved.0.extend(test.text.as_deref().map(|text| (test.file.clone(), text.into())));
        let workspace = &Workspace::for_proof(self.audited.project, self.remaps, Some(&test.file), &unsaved);
        let file = readable(workspace, &test.file)?;
        let (model, sources) = (workspace.model(self.audited), &Sources::new(workspace.project()));
        let all = candidates::all(workspace, model, &|contract| contract.file == file.id);
        let in_file = all.iter().filter(|it| model[it.contract].file == file.id);
        let chosen: Vec<_> = in_file.flat_map(|it| tests_of(model, it, test.matching.as_deref())).collect();
        if chosen.is_empty() {
            let what = test.matching.as_ref().map(|it| format!(" and whose name has `{it}`")).unwrap_or_default();
            let path = workspace.path(file);
            return Err(ProveError::NoTests(format!(
                "{path} declares no public function that starts with `test`{what}"
            )));
        }

        let Self { compilers, stop, notify, .. } = *self;
        let (flagged, attacker, stop_teaching) = (&[], None, stop);
        let hand = Stagehand { workspace, model, sources, flagged, compilers, attacker, stop, stop_teaching, notify };
        let (units, failures) = hand.compile(&hand.files_of(chosen.iter().map(|(candidate, ..)| candidate)), stop);
        let subject = Subject::new(workspace, model, sources, &units, flagged);
        let mut trials = Vec::new();
        for (candidate, function, name) in chosen {
            let fixture = hand.fixture(&subject, candidate, &failures);
            let trial = fixture.map(|it| Trial { name, ..self.try_one(&subject, &it, function, test.searches_on) });
            // A search or a replay that was cut short has judged nothing.
            if stop() {
                return Err(ProveError::Stopped);
            }
            let mut trial = trial.map_err(ProveError::DoesNotCompile)?;
            let name = file.path.rsplit('/').next().unwrap_or_default().to_owned();
            trial.facts.test = Some(ProofTest { file: name, source: file.source.as_str().to_owned() });
            trials.push(trial);
        }
        Ok(trials)
    }

    fn try_one(&self, subject: &Subject, fixture: &Fixture, test: &Function, searches_on: bool) -> Trial {
        let unjudged = |result, reason: &str| Trial { result, reason: reason.to_owned(), ..Trial::default() };
        if !test.params.is_empty() {
            return unjudged(Judgement::Void, "it takes arguments; a proof is one attack, so write its values in");
        }
        let [a, b, c, d, ..] = keccak256(format!("{}()", test.name())).0;
        match miesc_evm::try_test(&subject.build, fixture, [a, b, c, d], self.stop) {
            Ok(trial) => Recorder::new(subject, &trial).record(searches_on.then_some(self.stop)),
            Err(Mistrial::Failed(reason)) => unjudged(Judgement::Reverted, &reason),
            Err(Mistrial::NothingAudited) => unjudged(Judgement::Void, words::NO_AUDITED_CODE),
        }
    }

    /// The project's tests that pass, each as its file and its name.
    pub fn passing_tests(&self) -> Vec<(String, String)> {
        let workspace = Workspace::for_proof(self.audited.project, self.remaps, None, self.unsaved);
        let outcomes = own_tests::run_all(&workspace, self.compilers, self.audited, self.stop).into_iter();
        let name = |signature: &str| signature.split('(').next().unwrap_or_default().to_owned();
        let passed = outcomes.filter(|it| it.end == TestEnd::Passed);
        passed.map(|it| (it.file, format!("{}.{}", it.contract, name(&it.signature)))).collect()
    }
}

/// The test's file, unless it is plain without a compiler that it has errors.
fn readable<'w>(workspace: &'w Workspace, path: &Path) -> Result<&'w File, ProveError> {
    let project = workspace.project();
    let file = project.files.iter().find(|file| file.disk_path.as_deref() == Some(path));
    let file = file.ok_or_else(|| ProveError::NoTests(format!("{} cannot be read as Solidity", path.display())))?;
    let at = |offset| format!("{}:{}", workspace.path(file), file.source.line(offset));
    let syntax = file.errors.iter().map(|error| format!("{}: {}", at(error.span.start), error.message));
    let imports = project.problems.iter().filter(|_| file.imports.contains(&None));
    let imports = imports.filter_map(|it| Some((it.loc.filter(|loc| loc.file == file.id)?, &it.kind)));
    let imports = imports.map(|(loc, problem)| format!("{}: {problem}", at(loc.span.start)));
    let errors: Vec<_> = syntax.chain(imports).take(MOST_ERRORS).collect();
    if errors.is_empty() { Ok(file) } else { Err(ProveError::DoesNotCompile(errors.join("; "))) }
}

fn tests_of<'c, 'm>(
    model: &'m Model,
    candidate: &'c Candidate,
    matching: Option<&str>,
) -> Vec<(&'c Candidate, &'m Function<'m>, String)> {
    let contract = &model[candidate.contract];
    let functions = model.effective_functions(contract.id).into_iter().map(|id| &model[id]);
    let tests = functions.filter(|it| it.site.file == contract.file && it.is_entry() && it.name().starts_with("test"));
    let named = tests.map(|it| (candidate, it, format!("{}.{}", contract.name(), it.name())));
    named.filter(|(.., name)| matching.is_none_or(|part| name.contains(part))).collect()
}
