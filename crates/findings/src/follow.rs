//! Recognises the findings of an earlier run in a later one, through moves, renames and regrouping.

use std::cmp::Reverse;
use std::hash::Hash;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Finding, Related, Report, Tracking};

/// Whether a path from the repository's root, or from wherever the report's paths start, is a file today.
pub type FileExists<'a> = &'a dyn Fn(&str) -> bool;

/// What a finding is recognised by.
pub(crate) struct Trail<'a> {
    pub id: &'a str,
    pub file: String,
    pub tracking: &'a Tracking,
}

impl<'a> Trail<'a> {
    pub(crate) fn of(finding: &'a Finding, report: &Report) -> Self {
        let file = report.provenance.path_in_repository(&finding.location.file);
        Self { id: &finding.id, file, tracking: &finding.tracking }
    }

    fn file_name(&self) -> &str {
        file_name(&self.file)
    }

    fn place(&self) -> &str {
        if self.tracking.place.is_empty() { self.id } else { &self.tracking.place }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether two paths can be one file, seen from different working directories.
pub(crate) fn same_file(a: &str, b: &str) -> bool {
    Path::new(a).ends_with(b) || Path::new(b).ends_with(a)
}

/// A run's files, to be looked up by the paths of another run.
pub(crate) struct Examined<'r>(FxHashMap<&'r str, Vec<(String, &'r str)>>);

impl<'r> Examined<'r> {
    pub(crate) fn by(report: &'r Report) -> Self {
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for path in &report.coverage.files_examined {
            by_name.entry(file_name(path)).or_default().push((report.provenance.path_in_repository(path), &**path));
        }
        Self(by_name)
    }

    /// The file's path in the report.
    pub(crate) fn find(&self, path: &str) -> Option<&'r str> {
        let named = self.0.get(file_name(path))?;
        let exact = named.iter().find(|(full, _)| full == path);
        exact.or_else(|| named.iter().find(|(full, _)| same_file(full, path))).map(|(_, own)| *own)
    }
}

/// For each of `now`, the one of `before` that it is. The surest likeness goes first, so a copy never takes the place
/// of its original. Only a finding that `may_have_moved` is looked for in other files.
pub(crate) fn follow(
    before: &[Trail<'_>],
    now: &[Trail<'_>],
    may_have_moved: impl Fn(&Trail<'_>) -> bool,
) -> Vec<Option<usize>> {
    let mut pairs = Pairs { before, now, taken: vec![false; before.len()], found: vec![None; now.len()] };
    pairs.link(|it| (it.place(), &it.file), |_, _| true);
    pairs.link(|it| (it.id, &it.file), |_, _| true);
    pairs.link(|it| (it.place(), it.file_name()), |old, new| same_file(&old.file, &new.file));
    pairs.link(|it| (it.place(), it.file_name()), |old, _| may_have_moved(old));
    pairs.link(Trail::place, |old, _| may_have_moved(old));
    pairs.link_renumbered(|old, new| same_file(&old.file, &new.file));
    pairs.link_renumbered(|old, _| may_have_moved(old));

    // The contract has another name. Equal code is common, so it counts only where it leaves no choice.
    let mut candidates: FxHashMap<&str, usize> = FxHashMap::default();
    for (trail, _) in now.iter().zip(&pairs.found).filter(|(_, found)| found.is_none()) {
        *candidates.entry(&trail.tracking.code).or_default() += 1;
    }
    let is_alone = |code: &str| !code.is_empty() && candidates[code] == 1;
    pairs.link(|it| &it.tracking.code, |old, new| is_alone(&new.tracking.code) && may_have_moved(old));
    pairs.found
}

/// For each of the report's findings, those of `before` that [`follow`] has not `found` and that are among its related
/// places: several findings of one cause have become one. Their code has to be the same, since a function that was
/// fixed may be cited too, as `setFee() onlyOwner` is for an unguarded `setRate()`.
pub(crate) fn absorbed(before: &[Trail<'_>], found: &[Option<usize>], report: &Report) -> Vec<Vec<usize>> {
    let taken: FxHashSet<_> = found.iter().flatten().collect();
    let mut waiting: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, old) in before.iter().enumerate().filter(|(index, _)| !taken.contains(index)) {
        waiting.entry(old.tracking.key()).or_default().push(index);
    }
    let mut parts = vec![Vec::new(); report.findings.len()];
    for (finding, parts) in report.findings.iter().zip(&mut parts) {
        for Related { tracking, location, .. } in &finding.related {
            let Some(alike) = tracking.as_ref().and_then(|it| waiting.get_mut(&it.key())) else { continue };
            let file = report.provenance.path_in_repository(&location.file);
            let position = alike.iter().position(|&index| same_file(&before[index].file, &file));
            parts.extend(position.map(|position| alike.remove(position)));
        }
    }
    parts
}

struct Pairs<'t, 'a> {
    before: &'t [Trail<'a>],
    now: &'t [Trail<'a>],
    taken: Vec<bool>,
    found: Vec<Option<usize>>,
}

impl<'t, 'a> Pairs<'t, 'a> {
    fn link<K: Hash + Eq>(&mut self, key: impl Fn(&'t Trail<'a>) -> K, fits: impl Fn(&Trail<'a>, &Trail<'a>) -> bool) {
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        for (index, old) in self.before.iter().enumerate().filter(|(index, _)| !self.taken[*index]) {
            waiting.entry(key(old)).or_default().push(index);
        }
        for (new, found) in self.now.iter().zip(&mut self.found).filter(|(_, found)| found.is_none()) {
            let Some(alike) = waiting.get_mut(&key(new)) else { continue };
            let is_it = |old: &Trail<'a>| !old.tracking.is_renumbered(new.tracking) && fits(old, new);
            if let Some(position) = alike.iter().position(|&index| is_it(&self.before[index])) {
                let index = alike.remove(position);
                (self.taken[index], *found) = (true, Some(index));
            }
        }
    }

    /// Of `a.call(""); ...; a.call("");` the second gets the first one's number once that is fixed. So where the number of
    /// copies has changed, they are paired by the statements around them, the most alike first.
    fn link_renumbered(&mut self, fits: impl Fn(&Trail<'a>, &Trail<'a>) -> bool) {
        let text = |trail: &Trail<'a>| trail.tracking.statement.as_ref().map(|statement| statement.text.as_str());
        let mut waiting: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, old) in self.before.iter().enumerate().filter(|(index, _)| !self.taken[*index]) {
            waiting.entry(text(old)).or_default().push(index);
        }
        waiting.remove(&None);
        let mut candidates = Vec::new();
        for (now, new) in self.now.iter().enumerate().filter(|(now, _)| self.found[*now].is_none()) {
            for &before in waiting.get(&text(new)).into_iter().flatten() {
                let old = &self.before[before];
                let likeness = old.tracking.shared_surroundings(new.tracking);
                if likeness > 0 && old.tracking.is_renumbered(new.tracking) && fits(old, new) {
                    candidates.push((Reverse(likeness), before, now));
                }
            }
        }
        candidates.sort_unstable();
        for (_, before, now) in candidates {
            if !self.taken[before] && self.found[now].is_none() {
                (self.taken[before], self.found[now]) = (true, Some(before));
            }
        }
    }
}
