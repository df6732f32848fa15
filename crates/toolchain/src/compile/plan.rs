//! Choosing compilers, so that few runs cover every file.

use std::collections::{BTreeMap, BTreeSet};

use miesc_project::{File, Project};
use miesc_syntax::FileId;
use semver::Version;

use super::Settings;

/// The minor version of each series, with its first usable patch and its last known one.
const SERIES: [(u64, u64, u64); 5] = [(4, 1, 26), (5, 0, 17), (6, 0, 12), (7, 0, 6), (8, 0, 39)];
/// Tools make little of an older compiler's syntax trees, so only a file that needs one gets one.
const FIRST_WITH_FULL_TREES: Version = Version::new(0, 4, 12);

/// Files that one compiler run builds, together with what they import.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub version: Version,
    pub settings: Settings,
    pub roots: Vec<FileId>,
}

/// The compilers still worth trying on each file.
pub(super) type Candidates = BTreeMap<FileId, BTreeSet<Version>>;

/// The releases that `file` admits. A pragma that is newer than any we know is taken at its word.
pub(super) fn admitted(file: &File, installed: &BTreeSet<Version>) -> BTreeSet<Version> {
    let releases =
        SERIES.iter().flat_map(|&(minor, first, last)| (first..=last).map(move |p| Version::new(0, minor, p)));
    let mut known: BTreeSet<Version> =
        releases.chain(installed.iter().cloned()).filter(|version| file.versions.contains(version)).collect();
    if known.last() >= Some(&FIRST_WITH_FULL_TREES) {
        known.retain(|version| *version >= FIRST_WITH_FULL_TREES);
    }
    if known.is_empty() { file.versions.lowest().into_iter().collect() } else { known }
}

/// What is left to try after `failed` could not compile a file: the newest of its series, which may know the syntax,
/// and the newest of each other series, since an open pragma often admits compilers that the code predates.
pub(super) fn after_failure(candidates: &BTreeSet<Version>, failed: &Version) -> BTreeSet<Version> {
    let newest: BTreeMap<_, _> = candidates.iter().map(|version| ((version.major, version.minor), version)).collect();
    newest.into_values().filter(|&version| version != failed).cloned().collect()
}

/// Greedy set cover: the version that suits most files goes first, and ties go to an installed one, then the newest.
pub(super) fn groups(project: &Project, files: &Candidates, installed: &BTreeSet<Version>, via_ir: bool) -> Vec<Group> {
    let mut waiting: Vec<_> = files.iter().collect();
    let mut groups = Vec::new();
    while let Some(version) = most_wanted(waiting.iter().flat_map(|(_, versions)| *versions), installed) {
        // Subprojects stay apart, because tools confuse the contracts of two copies of one library.
        let mut alike: BTreeMap<_, Vec<FileId>> = BTreeMap::new();
        for (&id, _) in waiting.extract_if(.., |(_, versions)| versions.contains(version)) {
            let file = project.file(id);
            alike.entry((file.subproject, Settings::new(&file.compiler, version, via_ir))).or_default().push(id);
        }
        groups.extend(alike.into_iter().map(|((_, settings), roots)| Group {
            version: version.clone(),
            settings,
            roots,
        }));
    }
    groups
}

fn most_wanted<'a>(wishes: impl Iterator<Item = &'a Version>, installed: &BTreeSet<Version>) -> Option<&'a Version> {
    let mut votes: BTreeMap<&Version, usize> = BTreeMap::new();
    for version in wishes {
        *votes.entry(version).or_default() += 1;
    }
    let best = votes.into_iter().max_by_key(|&(version, count)| (count, installed.contains(version), version));
    best.map(|(version, _)| version)
}
