//! Titles that say what is wrong, and that tell two findings of one weakness apart.

use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::Finding;

use super::Section;
use crate::one_line;
use crate::wording::{file_name, has_no_place, is_retitled, qualified_name};

const MAX_FAULT_CHARS: usize = 100;
/// After these, a message goes on from the fault to its consequence or its details.
const ENDS_OF_THE_FAULT: [&str; 6] = [", so ", ", which ", ", until ", "; ", ": ", ". "];

/// The auditor's own, or the weakness with the fault that the message starts with, or else with the function.
pub(super) fn of(finding: &Finding) -> String {
    let title = &finding.title;
    if finding.is_written_by_auditor() || is_retitled(finding) {
        return title.clone();
    }
    match (fault(&finding.message), qualified_name(&finding.location)) {
        (Some(fault), _) => format!("{title}: {fault}"),
        (None, Some(name)) => format!("{title} in `{name}`"),
        (None, None) => format!("{title} in `{}`", file_name(&finding.location.file)),
    }
}

/// The first clause, if it is short and quotes the code.
fn fault(message: &str) -> Option<String> {
    let message = one_line(message);
    let is_outside_code = |end: &usize| message[..*end].matches('`').count().is_multiple_of(2);
    let ends = ENDS_OF_THE_FAULT.iter().flat_map(|end| message.match_indices(end).map(|(index, _)| index));
    let clause = message[..ends.filter(is_outside_code).min().unwrap_or(message.len())].trim_end_matches('.');
    if !clause.contains('`') || clause.chars().count() > MAX_FAULT_CHARS {
        return None;
    }
    Some(match clause.split_once(' ') {
        Some((first @ ("A" | "An" | "The" | "Anyone"), rest)) => format!("{} {rest}", first.to_lowercase()),
        _ => clause.to_owned(),
    })
}

/// Adds the function to titles that are the same and, where that is not enough, the line.
pub(super) fn tell_apart(sections: &mut [Section<'_>]) {
    let names: [fn(&Finding) -> Option<String>; 3] = [
        |finding| qualified_name(&finding.location),
        |finding| Some(format!("{}:{}", file_name(&finding.location.file), finding.location.line)),
        |finding| Some(format!("{}:{}:{}", finding.location.file, finding.location.line, finding.location.column)),
    ];
    let mut alike: BTreeMap<String, Vec<&mut Section<'_>>> = BTreeMap::new();
    for section in sections.iter_mut().filter(|section| !has_no_place(section.lead())) {
        alike.entry(section.title.clone()).or_default().push(section);
    }
    for group in alike.into_values().filter(|group| group.len() > 1) {
        let distinct = |name: &fn(&Finding) -> Option<String>| {
            let all: Vec<_> = group.iter().map(|section| name(section.lead())).collect::<Option<_>>()?;
            (all.iter().collect::<BTreeSet<_>>().len() == all.len()).then_some(all)
        };
        let suffixes = names.iter().find_map(distinct).unwrap_or_default();
        for (section, suffix) in group.into_iter().zip(suffixes) {
            section.title += &format!(" (`{suffix}`)");
        }
    }
}
