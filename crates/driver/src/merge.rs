//! Saved reports, ours or other tools', as one list.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use miesc_adapters::import::{self, Saved, Testimony};
use miesc_findings::{Coverage, Provenance, Report};
use miesc_project::{LoadOptions, Project};

/// Reads `files`: our JSON, Slither's JSON, or any tool's SARIF. `root` is the folder that holds their source.
pub fn merge(files: &[PathBuf], root: &Path) -> Result<Report> {
    let saved = files.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    rayon::scope(|_| combine(files, root, &saved))
}

fn read(path: &Path) -> Result<Saved> {
    let text = miesc_findings::read_report_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    Saved::parse(text.as_str()).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// Reports are tied to syntax trees, so their source has to be at hand.
fn load(root: &Path, files: &[PathBuf], saved: &[Saved]) -> Result<Project> {
    let mut paths = BTreeSet::new();
    for (file, named) in
        files.iter().zip(saved).flat_map(|(file, saved)| saved.paths().into_iter().map(move |it| (file, it)))
    {
        paths.insert(import::resolve(root, &named).with_context(|| {
            let (file, root) = (file.display(), root.display());
            format!("{file} has a result in {named}, which is no Solidity file under {root}; name the project's folder with --root")
        })?);
    }
    if paths.is_empty() {
        return Ok(Project::default());
    }
    let paths = paths.into_iter().map(PathBuf::from).collect();
    Ok(Project::load(&LoadOptions { paths, working_dir: Some(std::path::absolute(root)?), ..LoadOptions::default() })?)
}

fn combine(files: &[PathBuf], root: &Path, saved: &[Saved]) -> Result<Report> {
    let project = Arc::new(load(root, files, saved)?);
    let on_disk: BTreeMap<_, _> =
        project.files.iter().filter_map(|file| Some((file.disk_path.as_deref()?, file))).collect();
    let locate = |named: &str| {
        let elsewhere = || on_disk.get(&*root.join(import::resolve(root, named)?).canonicalize().ok()?).copied();
        project.file_at(named).or_else(elsewhere)
    };
    let mut testimonies: Vec<Testimony> = Vec::new();
    for (path, saved) in files.iter().zip(saved) {
        for new in saved.testimonies(&project, &locate).map_err(|cause| anyhow!("{}: {cause}", path.display()))? {
            match testimonies.iter_mut().find(|known| known.run.name == new.run.name) {
                Some(known) => known.absorb(new),
                None => testimonies.push(new),
            }
        }
    }
    testimonies.sort_by(|a, b| (a.run.layer, &a.run.name).cmp(&(b.run.layer, &b.run.name)));
    import::weigh(&miesc_engine::Context::new(Arc::clone(&project)), &mut testimonies);
    let findings = miesc_findings::merge(&project, &testimonies.iter().map(Testimony::witness).collect::<Vec<_>>());

    let count = |Testimony { mut run, .. }: Testimony| {
        run.raw_findings =
            findings.iter().flat_map(|finding| &finding.reports).filter(|it| it.analyzer == run.name).count();
        run
    };
    let runs: Vec<_> = testimonies.into_iter().map(count).collect();
    let provenance = Provenance {
        miesc_version: env!("CARGO_PKG_VERSION").to_owned(),
        started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        offline: true,
        // If source left the machine for any of them, the merged report has to say so.
        model: saved.iter().filter_map(Saved::model).max_by_key(|model| model.remote).cloned(),
        ..Provenance::default()
    };
    let coverage = coverage(&project, saved);
    let is_whole =
        runs.iter().all(|run| run.is_complete()) && !coverage.problems.iter().any(|problem| problem.incomplete);
    let report =
        Report::new(coverage.files_examined.len(), runs, coverage, provenance, findings).with_sources(&project);
    Ok(Report { complete: is_whole, ..report })
}

/// All that our own reports say of theirs. Of other tools we know only the files in which they found something.
fn coverage(project: &Project, saved: &[Saved]) -> Coverage {
    let mut all = Coverage {
        files_examined: project.files_in_scope().map(|file| file.path.clone()).collect(),
        ..Coverage::default()
    };
    for part in saved.iter().filter_map(Saved::coverage) {
        all.files_examined.extend(part.files_examined.iter().cloned());
        all.functions_examined = all.functions_examined.max(part.functions_examined);
        all.gaps.extend(part.gaps.iter().cloned());
        all.problems.extend(part.problems.iter().cloned());
        all.execution = all.execution.or_else(|| part.execution.clone());
        all.exclusions.extend(part.exclusions.iter().cloned());
    }
    all.files_examined.sort_unstable();
    all.files_examined.dedup();
    all.gaps.sort_unstable();
    all.gaps.dedup();
    all.problems.sort_by(|a, b| {
        (&a.analyzer, &a.file, &a.location, &a.reason).cmp(&(&b.analyzer, &b.file, &b.location, &b.reason))
    });
    all.problems.dedup();
    all.exclusions.sort_by(|a, b| a.path.cmp(&b.path));
    all.exclusions.dedup();
    all
}
