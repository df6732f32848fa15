//! Findings that an auditor has marked as repeating another.

use rustc_hash::FxHashMap;

use crate::{Finding, Overruled, Standing};

/// Why `duplicate` cannot be marked as a duplicate of `original`, if it cannot.
pub fn objection_to_duplicate(duplicate: &Finding, original: &Finding) -> Option<String> {
    let id = &original.id;
    if duplicate.id == *id {
        return Some(format!("{id} cannot be a duplicate of itself"));
    }
    match original.status {
        Standing::Duplicate => Some(format!("{id} is a duplicate itself; name the finding that it repeats")),
        Standing::Fixed => Some(format!("{id} is fixed; name a finding that is still reported")),
        _ => None,
    }
}

/// Turns each `duplicate_of` from an entry's id into the id of the finding that stands for them all. A duplicate with no
/// such finding is open again, or the bug would be reported nowhere.
pub(super) fn settle(findings: &mut [Finding]) {
    let by_entry: FxHashMap<_, _> =
        findings.iter().filter_map(|finding| Some((finding.triage.as_ref()?.entry.as_str(), finding))).collect();
    let duplicates = findings.iter().enumerate().filter(|(_, finding)| finding.status == Standing::Duplicate);
    let originals: Vec<_> = duplicates.map(|(index, finding)| (index, original_of(finding, &by_entry))).collect();
    for (index, original) in originals {
        let finding = &mut findings[index];
        if original.is_none() {
            finding.status = if finding.is_written_by_auditor() { Standing::Confirmed } else { Standing::Open };
        }
        match (&mut finding.triage, original) {
            (Some(triage), Some(id)) => triage.duplicate_of = Some(id),
            (Some(triage), None) => triage.overruled = Some(Overruled::OriginalGone),
            (None, _) => {}
        }
    }
}

fn original_of(duplicate: &Finding, by_entry: &FxHashMap<&str, &Finding>) -> Option<String> {
    let mut finding = duplicate;
    // After a merge of two branches, the references can form a circle.
    for _ in 0..by_entry.len() {
        finding = by_entry.get(finding.triage.as_ref()?.duplicate_of.as_deref()?)?;
        if finding.status != Standing::Duplicate {
            return Some(finding.id.clone());
        }
    }
    None
}
