//! What happens to a run's findings before they are shown: suppressing comments, the baseline, then triage.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use miesc_engine::{Plan, Progress};
use miesc_findings::triage::{Ledger, Trust};
use miesc_findings::{Report, baseline, suppress};
use miesc_project::{LoadOptions, Project};

use crate::earlier::Earlier;
use crate::home::{self, Home, TriageFile};
use crate::{output, registry};

#[derive(Args, Default)]
#[command(next_help_heading = "Triage and baseline")]
pub(crate) struct ReviewArgs {
    /// Fail only on findings that this earlier JSON report lacks
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// Fail only on findings that the code did not have when it branched from this git reference
    #[arg(long, value_name = "GIT_REF", conflicts_with = "baseline")]
    diff: Option<String>,
    #[command(flatten)]
    triage: TriageFile,
}

enum Baseline {
    Saved(String, Box<Report>),
    Commit(Earlier),
}

/// All that can be wrong with its input is found before the analyzers start.
pub(crate) struct Review {
    pub home: Home,
    trusts_tree: bool,
    pub ledger: Option<Ledger>,
    baseline: Option<Baseline>,
}

impl Review {
    pub(crate) fn new(args: &ReviewArgs, trusts_tree: bool, project: &Project, options: &LoadOptions) -> Result<Self> {
        let home = Home::of(&options.paths, &args.triage)?;
        let ledger = if trusts_tree || home.trust == Trust::Named { home.existing_ledger()? } else { None };
        let baseline = match (&args.baseline, &args.diff) {
            (Some(path), _) => Some(Baseline::Saved(path.display().to_string(), Box::new(home::read_report(path)?))),
            (None, Some(reference)) => {
                let repository = home.repository.as_ref().context("the code is in no git repository");
                let earlier = repository.and_then(|repository| Earlier::load(reference, repository, project, options));
                Some(Baseline::Commit(earlier.with_context(|| format!("--diff {reference}"))?))
            }
            (None, None) => None,
        };
        Ok(Self { home, trusts_tree, ledger, baseline })
    }

    /// Runs the plan, and with `--diff` runs it on the earlier code too.
    pub(crate) fn run(&mut self, project: &Arc<Project>, plan: &Plan, progress: &Arc<dyn Progress>) -> Report {
        let mut report = miesc_engine::run(project, plan, progress);
        annotate(&mut report, project, &self.home, self.trusts_tree);
        let earlier = self.baseline.take().map(|baseline| match baseline {
            Baseline::Saved(name, earlier) => (name, *earlier),
            Baseline::Commit(mut commit) => {
                let mut earlier = miesc_engine::run(&Arc::new(std::mem::take(&mut commit.project)), plan, progress);
                earlier.provenance.repository.clone_from(&report.provenance.repository);
                if !earlier.complete && earlier.summary.files_in_scope > 0 {
                    let name = &commit.name;
                    output::tell_warning(&format!(
                        "the analysis of {name} is incomplete, so old findings may seem new"
                    ));
                }
                (commit.name, earlier)
            }
        });
        if let Some((name, earlier)) = earlier {
            baseline::compare(&mut report, &earlier, name, &|path| self.home.has_file(path, Some(project)));
        }
        if let Some(ledger) = &self.ledger {
            self.home.apply(ledger, &mut report, Some(project));
        }
        report
    }
}

/// Adds what the tree itself says: where it lies in its repository, and its suppressing comments.
pub(crate) fn annotate(report: &mut Report, project: &Project, home: &Home, trusts_tree: bool) {
    report.provenance.repository = home.repository.as_ref().map(|repository| repository.locate(project));
    heed_comments(report, project, trusts_tree);
}

pub(crate) fn heed_comments(report: &mut Report, project: &Project, trusts_tree: bool) {
    report.provenance.no_project_config = !trusts_tree;
    if trusts_tree {
        suppress::apply(report, project, &registry::terms());
    }
}

/// Names the commit, if git is there to say. The files' hashes identify the code without it.
pub(crate) fn add_commit(report: &mut Report, project: &Project, home: &Home) {
    if let (Some(repository), Some(recorded)) = (&home.repository, &mut report.provenance.repository)
        && let Ok((commit, modified)) = repository.state(project)
    {
        (recorded.commit, recorded.modified) = (Some(commit), modified);
    }
}
