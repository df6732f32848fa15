//! What was examined, and what was not.

use miesc_project::{ExclusionSource, Project};
use miesc_syntax::{FileId, Loc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Location;
use crate::anchor::Anchors;
use crate::execution::Execution;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// The files in scope that at least one analyzer got through.
    pub files_examined: Vec<String>,
    /// The most functions in scope that any one analyzer counts as examined.
    pub functions_examined: usize,
    /// Input that could not be read, parsed, resolved or compiled.
    pub problems: Vec<Problem>,
    /// Code that an analyzer left out or did not fully understand. These leave a run complete.
    pub gaps: Vec<Gap>,
    pub exclusions: Vec<Exclusion>,
    /// What `fuzz` ran and reached, if it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub execution: Option<Execution>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// A file or a folder.
    pub file: String,
    pub location: Option<Location>,
    /// The analyzer that had the problem, if loading the file went well.
    pub analyzer: Option<String>,
    pub reason: String,
    pub next_step: Option<String>,
    /// Whether it makes the run incomplete. If not, it is a warning.
    pub incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub file: String,
    pub line: u32,
    pub contract: Option<String>,
    pub function: Option<String>,
    pub analyzer: String,
    pub kind: GapKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GapKind {
    /// A function that was left out.
    FunctionNotExamined,
    /// A file whose Solidity version the analyzer does not take.
    UnsupportedVersion,
    /// An assertion or a property that a solver could neither prove nor refute.
    Undecided,
    /// A name whose declaration was not found.
    UnknownName,
    /// Inline assembly whose effect is not modelled.
    UnmodelledAssembly,
    /// A call or a loop that could not be followed to all that it reaches.
    UnfollowedCode,
    /// A contract that could not be deployed, or not initialised.
    ContractNotDeployed,
    /// A contract that was run, but only so far. The reason gives the bounds.
    BoundedSearch,
    /// A function that a language model saw without some of the code that it uses.
    PartlyShown,
}

/// A file or folder that is out of scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Exclusion {
    pub path: String,
    pub reason: String,
    /// The flag, variable or file that asked for it, or `layout`.
    pub origin: String,
}

impl Exclusion {
    /// The origin of what a project's layout leaves out.
    pub const BY_LAYOUT: &str = "layout";
}

/// The flag, variable or file that gave each setting that narrows the scope.
#[derive(Clone, Debug, Default)]
pub struct ScopeOrigins {
    pub include: String,
    pub exclude: String,
    pub scope: String,
}

/// Later errors in one file mostly follow from the first few.
const MAX_SYNTAX_ERRORS_IN_A_FILE: usize = 20;

/// Collects a project's [`Coverage`]: first what loading it showed, then what each analyzer adds.
pub struct CoverageBuilder<'p> {
    anchors: Anchors<'p>,
    examined: Vec<bool>,
    coverage: Coverage,
}

impl<'p> CoverageBuilder<'p> {
    pub fn new(project: &'p Project, origins: &ScopeOrigins) -> Self {
        let mut anchors = Anchors::new(project);
        let mut coverage = Coverage::default();
        let mut add = |file: &str, loc: Option<Loc>, reason: String, next_step: &str, incomplete| {
            let location = loc.map(|loc| Location::from(&anchors.at(loc)));
            let (file, next_step) = (file.to_owned(), Some(next_step.to_owned()));
            coverage.problems.push(Problem { file, location, analyzer: None, reason, next_step, incomplete });
        };
        for miesc_project::Problem { path, loc, kind } in &project.problems {
            add(path, *loc, kind.to_string(), kind.next_step(), kind.makes_incomplete());
        }
        for file in &project.files {
            for error in file.errors.iter().take(MAX_SYNTAX_ERRORS_IN_A_FILE) {
                let next_step = "correct it and run again; until then the code there is not examined";
                let reason = format!("syntax error: {}", error.message);
                add(&file.path, Some(Loc::new(file.id, error.span)), reason, next_step, true);
            }
        }
        for miesc_project::Exclusion { path, source } in &project.exclusions {
            let origin = match source {
                ExclusionSource::Layout { .. } => Exclusion::BY_LAYOUT,
                ExclusionSource::Exclude(_) => &origins.exclude,
                ExclusionSource::NotIncluded => &origins.include,
                ExclusionSource::NotListed(_) => &origins.scope,
            };
            let (path, origin) = (path.clone(), origin.to_owned());
            coverage.exclusions.push(Exclusion { path, reason: source.to_string(), origin });
        }
        Self { anchors, examined: vec![false; project.files.len()], coverage }
    }

    /// Records that an analyzer got through every file in scope but `failures`.
    pub fn examined(&mut self, functions: usize, failures: &[(FileId, String)]) {
        let mut got_through = vec![true; self.examined.len()];
        failures.iter().for_each(|(file, _)| got_through[file.index()] = false);
        self.examined.iter_mut().zip(got_through).for_each(|(examined, now)| *examined |= now);
        self.coverage.functions_examined = self.coverage.functions_examined.max(functions);
    }

    pub fn failure(&mut self, analyzer: &str, file: FileId, reason: &str) {
        self.coverage.problems.push(Problem {
            file: self.anchors.project().file(file).path.clone(),
            location: None,
            analyzer: Some(analyzer.to_owned()),
            reason: reason.to_owned(),
            next_step: None,
            incomplete: true,
        });
    }

    pub fn gap(&mut self, analyzer: &str, kind: GapKind, loc: Loc, reason: &str) {
        let anchor = self.anchors.at(loc);
        self.coverage.gaps.push(Gap {
            file: anchor.file.path.clone(),
            line: anchor.file.source.line(loc.span.start),
            contract: anchor.contract.map(|contract| contract.name.name.to_string()),
            function: anchor.function_name().map(str::to_owned),
            analyzer: analyzer.to_owned(),
            kind,
            reason: reason.to_owned(),
        });
    }

    pub fn finish(self) -> Coverage {
        let Self { anchors, examined, mut coverage } = self;
        let files = anchors.project().files_in_scope().filter(|file| examined[file.id.index()]);
        coverage.files_examined = files.map(|file| file.path.clone()).collect();
        coverage.problems.sort_by(|a, b| (&a.analyzer, &a.file, &a.location).cmp(&(&b.analyzer, &b.file, &b.location)));
        coverage.gaps.sort_unstable();
        coverage.gaps.dedup();
        coverage
    }
}
