//! What somebody needs to know to write a test for a project.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use miesc_project::relative;
use miesc_sema::Model;
use miesc_sema::model::{Function, FunctionId};

use super::Prover;
use crate::fixtures::candidates::{self, Candidate};
use crate::fixtures::workspace::Workspace;

const PROOF_FILE: &str = "test/MiescProof.t.sol";

pub struct TestFiles {
    /// Where a test that is given as text is taken to be.
    pub proof_file: PathBuf,
    /// One for each distinct `setUp`, those that deploy most first.
    pub fixtures: Vec<FixtureText>,
    /// The path and the text of each test, script and mock.
    pub files: Vec<(String, String)>,
}

pub struct FixtureText {
    pub contract: String,
    pub file: String,
    /// The statement by which the proof's file imports it.
    pub import: String,
    /// The contracts in scope that its `setUp` seems to create.
    pub deploys: Vec<String>,
    /// Its imports, variables and helpers, and those of its bases among the project's tests.
    pub outline: String,
}

impl Prover<'_> {
    pub fn proof_file(&self) -> PathBuf {
        let project = self.audited.project;
        let root = project.files_in_scope().next().map_or(".", |file| &project.subproject_of(file).path);
        project.base.join(root).canonicalize().unwrap_or_else(|_| project.base.clone()).join(PROOF_FILE)
    }

    /// The statement by which the proof's file imports a contract.
    pub fn import(&self, contract: &str, file: &Path) -> String {
        let way = relative(file, self.proof_file().parent().unwrap_or(file));
        format!("import {{{contract}}} from \"{}{way}\";", if way.starts_with("../") { "" } else { "./" })
    }

    pub fn test_files(&self) -> TestFiles {
        let workspace = &Workspace::for_proof(self.audited.project, self.remaps, None, self.unsaved);
        let model = workspace.model(self.audited);
        let mut all = candidates::all(workspace, model, &|_| false);
        all.retain(|it| !it.is_script && !it.may_fork && !it.deploys.is_empty() && !it.setups.is_empty());
        all.sort_by_key(|it| (Reverse(it.deploys.len()), it.setups.len(), it.setups[0], it.tests));
        all.dedup_by(|next, kept| next.is_twin_of(kept));
        let fixture = |candidate: &Candidate| {
            let (contract, file) = (model[candidate.contract].name(), model.file(model[candidate.contract].file));
            Some(FixtureText {
                contract: contract.to_string(),
                file: workspace.path(file),
                import: self.import(contract, file.disk_path.as_ref()?),
                deploys: candidate.deploys.iter().map(|&it| model[it].name().to_string()).collect(),
                outline: outline(workspace, model, candidate),
            })
        };
        let files = workspace.project().files.iter().filter(|file| workspace.may_hold_fixtures(file));
        TestFiles {
            proof_file: self.proof_file(),
            fixtures: all.iter().filter_map(fixture).collect(),
            files: files.map(|file| (workspace.path(file), file.source.as_str().to_owned())).collect(),
        }
    }
}

/// The files of the fixture and of its bases, without their tests.
fn outline(workspace: &Workspace, model: &Model, fixture: &Candidate) -> String {
    let mut files: Vec<_> = model[fixture.contract].linearization.iter().map(|&base| model[base].file).collect();
    files.dedup();
    let mut text = String::new();
    for file in files.into_iter().map(|id| model.file(id)).filter(|file| workspace.may_hold_fixtures(file)) {
        let bases = model[fixture.contract].linearization.iter().filter(|&&base| model[base].file == file.id);
        let functions = bases.flat_map(|&base| &model[base].functions).map(|&id: &FunctionId| &model[id]);
        let mut tests: Vec<_> = functions.filter(|it| it.name().starts_with("test")).map(Function::loc).collect();
        tests.sort();
        let (source, mut from) = (file.source.as_str(), 0);
        text += &format!("// {}\n", workspace.path(file));
        for test in tests {
            text += source[from..test.span.start as usize].trim_end();
            from = test.span.end as usize;
        }
        text += &source[from..];
    }
    text
}
