//! The compiler versions that each file's pragmas and imports allow.

use miesc_syntax::VersionRange;
use miesc_syntax::ast::{Item, Pragma};

use crate::{File, Problem, ProblemKind};

/// Sets each file's `versions` to what its import closure allows, and reports each contradiction once, where it arises.
pub(crate) fn close_over_imports(files: &mut [File], problems: &mut Vec<Problem>) {
    let own: Vec<VersionRange> = files.iter().map(|file| own_range(file, problems)).collect();
    let mut closed = own.clone();
    // The files of an import cycle have one closure, and all else that they import is done before them.
    for cycle in cycles_leaves_first(files) {
        let imports = cycle
            .iter()
            .flat_map(|&index| files[index].unit.imports().zip(&files[index].imports).map(move |pair| (index, pair)));
        let mut allowed = own[cycle[0]].clone();
        for (importer, (import, target)) in imports {
            let Some(target) = target.map(|id| id.index()) else { continue };
            let narrowed = allowed.intersect(&closed[target]);
            if narrowed.is_empty() && !allowed.is_empty() && !closed[target].is_empty() {
                let (needed, path) = (&closed[target], &files[target].path);
                let demands = format!("both `{allowed}`, needed so far, and `{needed}`, needed to import {path}");
                problems.push(Problem::at(&files[importer], import.span, ProblemKind::ContradictoryPragmas(demands)));
            }
            allowed = narrowed;
        }
        for &index in &cycle {
            closed[index] = allowed.clone();
        }
    }
    for ((file, closed), own) in files.iter_mut().zip(closed).zip(own) {
        file.versions = [closed, own].into_iter().find(|range| !range.is_empty()).unwrap_or_else(|| first_pragma(file));
    }
}

fn version_pragmas(file: &File) -> impl Iterator<Item = &Pragma> {
    file.unit.items.iter().filter_map(|item| match item {
        Item::Pragma(pragma) if pragma.name.name == "solidity" => Some(pragma),
        _ => None,
    })
}

fn own_range(file: &File, problems: &mut Vec<Problem>) -> VersionRange {
    let mut allowed = VersionRange::any();
    for pragma in version_pragmas(file) {
        let Ok(range) = VersionRange::parse(&pragma.value) else {
            problems.push(Problem::at(file, pragma.span, ProblemKind::InvalidPragma(pragma.value.clone())));
            continue;
        };
        let narrowed = allowed.intersect(&range);
        if narrowed.is_empty() {
            let demands = match range.is_empty() {
                true => format!("`{}`", pragma.value),
                false => format!("both `{allowed}` and `{}` in one file", pragma.value),
            };
            problems.push(Problem::at(file, pragma.span, ProblemKind::ContradictoryPragmas(demands)));
            return narrowed;
        }
        allowed = narrowed;
    }
    allowed
}

/// What to analyse a file by when it contradicts itself.
fn first_pragma(file: &File) -> VersionRange {
    let mut ranges = version_pragmas(file).filter_map(|pragma| VersionRange::parse(&pragma.value).ok());
    ranges.find(|range| !range.is_empty()).unwrap_or_default()
}

/// The strongly connected components of the import graph, by Tarjan's method with a stack of our own.
fn cycles_leaves_first(files: &[File]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // For a file on `open`, the lowest height there, from 1, that it is known to reach.
    let mut lowest = vec![UNSEEN; files.len()];
    let (mut open, mut cycles) = (Vec::new(), Vec::new());
    for start in 0..files.len() {
        let mut path = Vec::new();
        let mut entering = Some(start).filter(|&start| lowest[start] == UNSEEN);
        loop {
            if let Some(file) = entering.take() {
                open.push(file);
                lowest[file] = open.len();
                path.push((file, open.len(), files[file].imports.iter().flatten().peekable()));
            }
            let Some((file, height, imports)) = path.last_mut() else { break };
            match imports.peek().map(|target| target.index()) {
                Some(target) if lowest[target] == UNSEEN => entering = Some(target),
                Some(target) => {
                    lowest[*file] = lowest[*file].min(lowest[target]);
                    imports.next();
                }
                None => {
                    if lowest[*file] == *height {
                        let cycle = open.split_off(*height - 1);
                        cycle.iter().for_each(|&member| lowest[member] = DONE);
                        cycles.push(cycle);
                    }
                    path.pop();
                }
            }
        }
    }
    cycles
}
