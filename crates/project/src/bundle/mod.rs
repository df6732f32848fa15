//! Loads standard JSON and verified-source downloads. Nothing is unpacked, and their paths are only names.

mod formats;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::formats::looks_like_json;
use crate::config::DEPENDENCIES;
use crate::graph::Graph;
use crate::layout::{Layout, Reserved};
use crate::memory::{Memory, Unit};
use crate::remapping::Remapping;
use crate::scope::Scope;
use crate::{Exclusion, ExclusionSource, Problem, ProblemKind, Project, ProjectKind, Subproject};

pub(crate) struct Bundle<'a> {
    /// The bundle's own name in reports.
    pub path: String,
    pub text: &'a str,
    /// Whether it is all that is loaded. If not, its files' names start with its own, which keeps them unique.
    pub is_alone: bool,
}

impl Bundle<'_> {
    pub(crate) fn load(
        self,
        scope: &mut Scope,
        user_remappings: &[Remapping],
        graph: &mut Graph,
        project: &mut Project,
    ) {
        let contents = match formats::read(self.text) {
            Ok(contents) => contents,
            Err(cause) => return project.problems.push(Problem::new(self.path, ProblemKind::InvalidBundle(cause))),
        };
        let mut memory =
            Memory::new(contents.sources, Subproject { path: self.path.clone(), kind: ProjectKind::Bundle });
        memory.remappings = [&contents.remappings, user_remappings].concat();
        memory.compilers = Arc::new(contents.compiler.into());
        for name in confine(&mut memory.units) {
            project.problems.push(Problem::new(self.path.clone(), ProblemKind::EscapingPath(name)));
        }

        let prefix = if self.is_alone { String::new() } else { format!("{}/", self.path) };
        let layout = Layout::conventional();
        // A verified proxy can consist of library code alone.
        let has_own_code = memory.units.iter().any(|unit| reserved(&layout, unit).is_none());
        let mut roots = Vec::new();
        for (index, unit) in memory.units.iter_mut().enumerate() {
            let (path, bases) = (Path::new(&unit.path), [Path::new("")]);
            let reserved = reserved(&layout, unit).filter(|_| has_own_code);
            let passed_over = scope.passes_over(path, &bases, reserved.map(|(folder, _)| folder));
            let left_out = match reserved {
                None => passed_over.map(|source| (path, source)),
                Some((folder, why)) if passed_over.is_none() && scope.reaches_into(folder, why) => None,
                Some((folder, Reserved { role, .. })) => Some((folder, ExclusionSource::Layout { role, origin: None })),
            };
            match scope.excludes(path, &bases).map(|source| (path, source)).or(left_out) {
                None => roots.push((index, true)),
                Some((path, source)) => {
                    project.exclusions.push(Exclusion { path: format!("{prefix}{}", path.display()), source });
                }
            }
            unit.path.insert_str(0, &prefix);
        }
        graph.add(&memory, roots);
    }
}

/// The folder that puts a source out of scope, if one does.
fn reserved<'u>(layout: &Layout, unit: &'u Unit) -> Option<(&'u Path, Reserved)> {
    let is_package = unit.name.starts_with('@') || unit.name.contains("://");
    let (top, _) = unit.path.split_once('/')?;
    let package = is_package.then_some((Path::new(top), Reserved { role: DEPENDENCIES, origin: None }));
    package.or_else(|| layout.reserved_around(Path::new(&unit.path)))
}

/// Gives each source a distinct path that stays inside the bundle. Returns the names that pointed outside it.
fn confine(units: &mut [Unit]) -> Vec<String> {
    let mut escaping = Vec::new();
    for unit in units.iter_mut() {
        let parts: Vec<&str> = unit.name.split(['/', '\\']).collect();
        let is_drive = parts[0].len() == 2 && parts[0].ends_with(':');
        if parts[0].is_empty() || is_drive || parts.contains(&"..") {
            escaping.push(unit.name.clone());
        }
        let kept =
            parts.iter().map(|part| part.replace(':', "")).filter(|part| !matches!(part.as_str(), "" | "." | ".."));
        unit.path = kept.collect::<Vec<_>>().join("/");
    }
    // A source whose name was fine keeps it.
    let mut taken: FxHashSet<String> =
        units.iter().filter(|unit| unit.path == unit.name).map(|unit| unit.path.clone()).collect();
    for (index, unit) in units.iter_mut().enumerate().filter(|(_, unit)| unit.path != unit.name || unit.path.is_empty())
    {
        while unit.path.is_empty() || !taken.insert(unit.path.clone()) {
            unit.path = format!("{}~{index}.sol", unit.path.trim_end_matches(".sol"));
        }
    }
    escaping
}
