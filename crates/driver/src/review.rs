//! What happens to a run's findings before they are shown: suppressing comments, the baseline, then triage.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use miesc_engine::{Plan, Progress};
use miesc_findings::triage::{Ledger, Trust};
use miesc_findings::{Report, baseline, suppress};
use miesc_project::{LoadOptions, Project};

use crate::earlier::Earlier;
use crate::home::{self, Home};
use crate::registry;

/// What findings are compared with, to tell which are new.
pub enum Baseline {
    /// An earlier JSON report.
    Report(PathBuf),
    /// The code as it was when it branched from this git reference.
    Reference(String),
}

enum LoadedBaseline {
    Report { name: String, report: Box<Report> },
    Commit(Earlier),
}

pub(crate) struct Review {
    pub home: Home,
    pub ledger: Option<Ledger>,
    baseline: Option<LoadedBaseline>,
}

impl Review {
    pub(crate) fn new(
        home: Home,
        baseline: Option<&Baseline>,
        trusts_tree: bool,
        project: &Project,
        options: &LoadOptions,
    ) -> Result<Self> {
        let ledger = if trusts_tree || home.trust == Trust::Named { home.existing_ledger()? } else { None };
        let baseline = match baseline {
            Some(Baseline::Report(path)) => {
                let report = Box::new(home::read_report(path)?);
                ensure!(
                    project.files.is_empty()
                        || !baseline::is_unrelated(&report, project, &|path| home.has_file(path, Some(project))),
                    "{} is about other code: it shares no file and no contract with this, so it cannot be the baseline",
                    path.display()
                );
                Some(LoadedBaseline::Report { name: path.display().to_string(), report })
            }
            Some(Baseline::Reference(reference)) => {
                let repository = home.repository.as_ref().context("the code is in no git repository");
                let earlier = repository.and_then(|repository| Earlier::load(reference, repository, project, options));
                Some(LoadedBaseline::Commit(earlier.with_context(|| format!("--diff {reference}"))?))
            }
            None => None,
        };
        Ok(Self { home, ledger, baseline })
    }

    /// A baseline that is a commit is analysed with the same plan. The result is the warnings.
    pub(crate) fn apply(
        &self,
        report: &mut Report,
        project: &Project,
        plan: &Plan,
        progress: &Arc<dyn Progress>,
    ) -> Vec<String> {
        let exists = |path: &str| self.home.has_file(path, Some(project));
        let mut warnings = Vec::new();
        match &self.baseline {
            Some(LoadedBaseline::Report { name, report: earlier }) => {
                baseline::compare(report, earlier, name.clone(), &exists);
            }
            Some(LoadedBaseline::Commit(Earlier { name, project: earlier_code, .. })) => {
                let mut earlier = miesc_engine::run(earlier_code, plan, progress);
                earlier.provenance.repository.clone_from(&report.provenance.repository);
                if !earlier.complete && earlier.summary.files_in_scope > 0 {
                    warnings.push(format!("the analysis of {name} is incomplete, so old findings may seem new"));
                }
                baseline::compare(report, &earlier, name.clone(), &exists);
            }
            None => {}
        }
        if let Some(ledger) = &self.ledger {
            self.home.apply(ledger, report, Some(project));
        }
        warnings
    }
}

/// Adds what the tree itself says: where it lies in its repository, and its suppressing comments.
pub fn annotate(report: &mut Report, project: &Project, home: Option<&Home>, trusts_tree: bool) {
    let repository = home.and_then(|home| home.repository.as_ref());
    report.provenance.repository = repository.map(|repository| repository.locate(project));
    report.provenance.no_project_config = !trusts_tree;
    if trusts_tree {
        suppress::apply(report, project, &registry::terms());
    }
}
