//! Marks findings as new, unchanged or fixed since an earlier run.

use miesc_project::Project;
use rustc_hash::FxHashSet;

use crate::follow::{Examined, FileExists, Trail, absorbed, follow, same_file};
use crate::sources::hex;
use crate::tracking::contracts;
use crate::{Change, EvidenceLevel, Finding, Report, Standing, Status, Technique};

/// Whether `earlier` has findings, and shares no file, no file's content and no contract's name with `project`. All its
/// findings would then seem fixed.
pub fn is_unrelated(earlier: &Report, project: &Project, exists: FileExists<'_>) -> bool {
    let hashes: FxHashSet<_> = project.files.iter().map(|file| hex(file.sha256)).collect();
    let names: FxHashSet<_> = project.files.iter().flat_map(contracts).map(|it| it.name.name.as_str()).collect();
    let is_here = |path: &str| {
        exists(&earlier.provenance.path_in_repository(path))
            || project.files_in_scope().any(|file| same_file(&file.path, path))
    };
    let mut places = earlier.findings.iter().map(|finding| &finding.location);
    !earlier.findings.is_empty()
        && !places.any(|at| at.contract.as_deref().is_some_and(|name| names.contains(name)))
        && !earlier.sources.iter().any(|file| hashes.contains(&file.sha256) || is_here(&file.path))
}

/// `name` says where `earlier` came from. Compare before triage, which judges the result.
pub fn compare(report: &mut Report, earlier: &Report, name: String, exists: FileExists<'_>) {
    let old: Vec<_> = earlier.findings.iter().filter(|finding| !finding.is_written_by_auditor()).collect();
    let before: Vec<_> = old.iter().map(|finding| Trail::of(finding, earlier)).collect();
    let now: Vec<_> = report.findings.iter().map(|finding| Trail::of(finding, report)).collect();
    let examined = Examined::by(report);
    let found = follow(&before, &now, |trail| examined.find(&trail.file).is_some() || !exists(&trail.file));
    let absorbed = absorbed(&before, &found, report);

    let still_there: FxHashSet<_> = found.iter().flatten().chain(absorbed.iter().flatten()).collect();
    let troubled = report.coverage.problems.iter().filter(|problem| problem.incomplete);
    let troubled: FxHashSet<_> = troubled.map(|problem| (problem.file.as_str(), problem.analyzer.as_deref())).collect();
    let was_rechecked = |finding: &Finding, trail: &Trail<'_>| {
        // A model's silence means nothing.
        let runs = report.analyzers.iter().filter(|run| run.technique != Technique::Model);
        let mut runs = runs.filter(|run| finding.detected_by.contains(&run.name));
        runs.any(|run| match (run.status, examined.find(&trail.file)) {
            (Status::Ok | Status::Partial, Some(file)) => {
                !troubled.contains(&(file, None)) && !troubled.contains(&(file, Some(&run.name)))
            }
            (Status::Ok, None) => !exists(&trail.file),
            _ => false,
        })
    };
    let (mut fixed, mut not_rechecked) = (Vec::new(), Vec::new());
    for (index, &finding) in old.iter().enumerate().filter(|(index, _)| !still_there.contains(index)) {
        if was_rechecked(finding, &before[index]) {
            fixed.push(Finding { baseline: Some(Change::Fixed), status: Standing::Fixed, ..finding.without_spans() });
        } else {
            not_rechecked.push(Finding { baseline: Some(Change::NotRechecked), ..finding.without_spans() });
        }
    }

    (report.fixed, report.not_rechecked, report.provenance.baseline) = (fixed, not_rechecked, Some(name));
    report.keep_ids_distinct();
    let old_files: FxHashSet<_> = earlier.sources.iter().map(|file| &file.sha256).collect();
    let unchanged = report.sources.iter().filter(|file| old_files.contains(&file.sha256));
    let unchanged_files: FxHashSet<_> = unchanged.map(|file| file.path.clone()).collect();
    report.revise(|findings| {
        for ((finding, own), parts) in findings.iter_mut().zip(found).zip(absorbed) {
            let mut forerunners: Vec<_> = own.into_iter().chain(parts).map(|index| old[index]).collect();
            // A place that was no finding may be their common cause. In edited code it may be one more bug like them.
            let is_in_old_code = unchanged_files.contains(&finding.location.file)
                || forerunners.iter().any(|part| in_same_function(part, finding));
            if own.is_none() && !is_in_old_code {
                forerunners.clear();
            }
            let earlier = forerunners.into_iter().find(|earlier| !got_worse(earlier, finding));
            finding.baseline = Some(if earlier.is_some() { Change::Unchanged } else { Change::New });
            if let Some(earlier) = earlier {
                finding.metadata.first_detected.clone_from(&earlier.metadata.first_detected);
            }
        }
    });
}

fn in_same_function(Finding { location: a, .. }: &Finding, Finding { location: b, .. }: &Finding) -> bool {
    a.function.is_some() && (&a.contract, &a.function) == (&b.contract, &b.function) && same_file(&a.file, &b.file)
}

/// As when a guard elsewhere is dropped. A proof raises the severity too, but only tells more of the same bug.
fn got_worse(earlier: &Finding, now: &Finding) -> bool {
    let was_only_suggested = earlier.is_suggestion() && now.evidence.level != EvidenceLevel::Suggested;
    was_only_suggested
        || now.analysed_severity() > earlier.analysed_severity() && (!now.is_proven() || earlier.is_proven())
}
