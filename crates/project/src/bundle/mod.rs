//! Loads standard JSON and verified-source downloads. Nothing is unpacked, and their paths are only names.

mod formats;
mod own_code;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use self::formats::looks_like_json;
use self::own_code::OwnCode;
use crate::graph::Graph;
use crate::layout::Reserved;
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
    pub(crate) fn load(self, scope: &Scope, user_remappings: &[Remapping], graph: &mut Graph, project: &mut Project) {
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
        if let Some(address) = contents.proxy_to {
            let kind = ProblemKind::ProxyOnly { address, is_alone: self.is_alone };
            project.problems.push(Problem::new(self.path.clone(), kind));
        }
        let own_code = OwnCode::of(&memory.units, contents.contract.as_deref(), contents.contract_file.as_deref());
        let mut roots = Vec::new();
        for (index, unit) in memory.units.iter_mut().enumerate() {
            let (path, bases) = (Path::new(&unit.path), [Path::new("")]);
            let reserved = own_code.reserved(unit);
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
