//! Applies a triage file to a report.

use std::cmp::Reverse;
use std::mem::replace;

use miesc_project::Project;
use rustc_hash::FxHashSet;

use super::{Entry, Ledger, duplicates, locate};
use crate::follow::{Examined, FileExists, Trail, absorbed, follow};
use crate::{Change, Decision, Finding, Overruled, Report, Standing, Triage, Wording};

/// Who vouches for a triage file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The user named it.
    Named,
    /// It was found in the audited tree, so it cannot dismiss or lower a proven finding.
    Found,
}

/// Replaces whatever triage the report has had. With the `project`, the auditor's own findings follow their code.
pub fn apply(report: &mut Report, ledger: &Ledger, trust: Trust, project: Option<&Project>, exists: FileExists<'_>) {
    let mut fixed = std::mem::take(&mut report.fixed);
    fixed.retain(|finding| finding.baseline.is_some());
    fixed.iter_mut().for_each(undo);
    // Only a saved report can be older than a fix, and not one that has already outlived it.
    let outlived = |it: &&Finding| it.triage.as_ref().is_some_and(|it| it.overruled == Some(Overruled::StillDetected));
    let outlived: FxHashSet<_> = report.findings.iter().filter(outlived).map(|finding| finding.id.clone()).collect();
    let started_at = report.provenance.started_at.clone();
    let predates = |finding: &Finding, entry: &Entry| {
        project.is_none() && started_at <= entry.updated && !outlived.contains(&finding.id)
    };
    let mut placed = Vec::new();
    report.revise(|findings| {
        findings.iter_mut().for_each(|finding| recall_related(finding, ledger));
        findings.iter_mut().for_each(undo);
        placed.extend(findings.extract_if(.., |finding| finding.is_written_by_auditor()));
    });

    let (own, entries): (Vec<_>, Vec<_>) = ledger.entries.values().partition(|entry| entry.is_own());
    let before: Vec<_> = entries.iter().map(|entry| trail(entry)).collect();
    let now: Vec<_> = report.findings.iter().chain(&fixed).map(|finding| Trail::of(finding, report)).collect();
    let examined = Examined::by(report);
    let was_searched = |file: &str| examined.find(file).is_some() || !exists(file);
    let found = follow(&before, &now, |trail| was_searched(&trail.file));
    let absorbed = absorbed(&before, &found, report);
    let mut unmatched: Vec<_> = entries.iter().copied().map(Some).collect();
    let found: Vec<_> = found.into_iter().map(|index| unmatched[index?].take()).collect();
    let mut take_all = |indices: Vec<usize>| indices.into_iter().filter_map(|index| unmatched[index].take()).collect();
    let absorbed: Vec<Vec<&Entry>> = absorbed.into_iter().map(&mut take_all).collect();

    let provenance = &report.provenance;
    let remembered = |entry: &Entry| {
        let mut finding = entry.finding(provenance);
        if let Some(path) = examined.find(&finding.location.file) {
            path.clone_into(&mut finding.location.file);
        }
        finding
    };
    let mut written = Vec::new();
    for entry in own {
        let earlier = placed.iter().find(|finding| finding.id == entry.id).map(|finding| finding.location.clone());
        let location = project.and_then(|project| locate::again(project, &entry.about, &was_searched)).or(earlier);
        if location.is_some() || entry.about.tracking.place.is_empty() || was_searched(&entry.about.location.file) {
            let mut finding = remembered(entry);
            finding.location = location.unwrap_or(finding.location);
            finding.status = entry.decision.map_or(Standing::Confirmed, Standing::from);
            finding.triage = Some(triage(entry, None, Wording::default()));
            if let Some(verdict) = &entry.proof {
                finding.evidence = verdict.evidence_for(&report.sources, trust == Trust::Named);
            }
            // No change to the code brought it about.
            finding.baseline = provenance.baseline.as_ref().map(|_| Change::Unchanged);
            written.push(finding);
        }
    }

    for (finding, entry) in fixed.iter_mut().zip(&found[report.findings.len()..]) {
        entry.iter().for_each(|entry| judge(finding, entry, None));
        finding.status = Standing::Fixed;
    }
    let is_gone = |entry: &&Entry| entry.decision == Some(Decision::Fixed) && was_searched(&entry.about.location.file);
    for entry in unmatched.into_iter().flatten().filter(is_gone) {
        let mut finding = remembered(entry);
        judge(&mut finding, entry, None);
        fixed.push(finding);
    }

    report.fixed = fixed;
    report.revise(|findings| {
        for ((finding, own), parts) in findings.iter_mut().zip(found).zip(absorbed) {
            let Some(entry) = deciding_entry(own, &parts) else { continue };
            let overruled = if own == Some(entry) {
                objection(finding, entry, trust, predates(finding, entry))
            } else {
                objection_to_part(finding, entry, predates(finding, entry))
            };
            judge(finding, entry, overruled);
            if let Some(triage) = &mut finding.triage {
                triage.absorbed = parts.iter().map(|part| part.id.clone()).collect();
            }
        }
        findings.splice(..0, written);
        duplicates::settle(findings);
        findings.sort_by_key(|finding| (finding.is_suggestion(), Reverse(finding.severity)));
    });
    for triage in report.findings.iter_mut().chain(&mut report.fixed).filter_map(|finding| finding.triage.as_mut()) {
        triage.vouched = trust == Trust::Named;
    }
    report.keep_ids_distinct();
}

fn trail(Entry { id, about, .. }: &Entry) -> Trail<'_> {
    Trail { id, file: about.location.file.clone(), tracking: &about.tracking }
}

/// A saved report has no fingerprints of related places, but it does say which entry a finding was paired with.
fn recall_related(finding: &mut Finding, ledger: &Ledger) {
    let Some(triage) = &finding.triage else { return };
    let Some(Entry { about, updated, .. }) = ledger.entries.get(&triage.entry) else { return };
    if *updated != triage.updated || triage.overruled == Some(Overruled::CodeChanged) {
        return;
    }
    let function = (&about.location.contract, &about.location.function);
    if let Some(related) =
        finding.related.iter_mut().find(|it| (&it.location.contract, &it.location.function) == function)
    {
        related.tracking.get_or_insert_with(|| about.tracking.clone());
    }
}

/// Of the entry for a finding's own place and those for its related places, one that says that the bug is real.
fn deciding_entry<'e>(own: Option<&'e Entry>, parts: &[&'e Entry]) -> Option<&'e Entry> {
    let mut all = own.into_iter().chain(parts.iter().copied());
    let upholding = all.clone().find(|entry| matches!(entry.decision, Some(Decision::Confirmed | Decision::Fixed)));
    upholding.or_else(|| all.next())
}

/// A decision on a part can confirm the whole. It cannot close or lower it, since nobody may have judged the rest.
fn objection_to_part(finding: &Finding, entry: &Entry, predates_decision: bool) -> Option<Overruled> {
    let lowers = entry.severity.is_some_and(|severity| severity < finding.severity);
    match entry.decision {
        _ if lowers => Some(Overruled::Regrouped),
        None | Some(Decision::Confirmed) => None,
        Some(Decision::Fixed) if !predates_decision => Some(Overruled::StillDetected),
        Some(_) => Some(Overruled::Regrouped),
    }
}

fn objection(finding: &Finding, entry: &Entry, trust: Trust, predates_decision: bool) -> Option<Overruled> {
    let dismisses = entry.decision.is_some_and(|decision| decision != Decision::Confirmed);
    let lowers = entry.severity.is_some_and(|severity| severity < finding.severity);
    if (entry.decision.is_some() || entry.severity.is_some()) && entry.about.tracking.code != finding.tracking.code {
        Some(Overruled::CodeChanged)
    } else if finding.is_proven() && trust == Trust::Found && (dismisses || lowers) {
        Some(Overruled::Proven)
    } else if entry.decision == Some(Decision::Fixed) && !predates_decision {
        Some(Overruled::StillDetected)
    } else {
        None
    }
}

fn judge(finding: &mut Finding, entry: &Entry, overruled: Option<Overruled>) {
    let holds = matches!(overruled, None | Some(Overruled::StillDetected));
    let severity = entry.severity.filter(|severity| holds && *severity != finding.severity);
    let original = Wording {
        severity: severity.map(|severity| replace(&mut finding.severity, severity)),
        title: entry.title.clone().map(|text| replace(&mut finding.title, text)),
        description: entry.description.clone().map(|text| replace(&mut finding.description, text)),
        recommendation: entry.recommendation.clone().map(|text| replace(&mut finding.recommendation, text)),
    };
    match (overruled, entry.decision) {
        (None, Some(decision)) => finding.status = decision.into(),
        (Some(Overruled::StillDetected), _) => finding.status = Standing::Confirmed,
        _ => {}
    }
    let refused_severity = entry.severity.filter(|severity| *severity != finding.severity);
    finding.triage = Some(Triage { refused_severity, ..triage(entry, overruled, original) });
}

fn triage(entry: &Entry, overruled: Option<Overruled>, original: Wording) -> Triage {
    let Entry { id, decision, duplicate_of, impact, likelihood, note, response, updated, .. } = entry.clone();
    Triage {
        entry: id,
        decision,
        overruled,
        refused_severity: None,
        duplicate_of,
        impact,
        likelihood,
        vouched: false,
        note,
        response,
        updated,
        original,
        absorbed: Vec::new(),
    }
}

fn undo(finding: &mut Finding) {
    let Some(Triage { original, .. }) = finding.triage.take() else { return };
    finding.severity = original.severity.unwrap_or(finding.severity);
    for (text, original) in [
        (&mut finding.title, original.title),
        (&mut finding.description, original.description),
        (&mut finding.recommendation, original.recommendation),
    ] {
        original.into_iter().for_each(|original| *text = original);
    }
    finding.status = if finding.suppression.is_some() { Standing::Suppressed } else { Standing::Open };
}
