//! Turns the graph of parsed files into a [`Project`]: ids in order of path, imports as ids, and each file's compiler.

use std::collections::BTreeSet;

use miesc_syntax::{FileId, VersionRange};

use crate::graph::{Graph, Node};
use crate::{CompilerSettings, File, Problem, ProblemKind, Project, versions};

pub(crate) fn link(graph: Graph, project: &mut Project) {
    let mut ids = vec![None; graph.nodes.len()];
    let mut nodes = Vec::new();
    for (place, node) in graph.nodes.into_iter().enumerate() {
        match node {
            Ok(node) => nodes.push((place, node)),
            Err(problem) => project.problems.push(problem),
        }
    }
    nodes.sort_by(|(_, a), (_, b)| a.description.path.cmp(&b.description.path));
    for (id, (place, _)) in (0..).zip(&nodes) {
        ids[*place] = Some(FileId(id));
    }
    let subprojects: BTreeSet<_> = nodes.iter().map(|(_, node)| &node.description.subproject).collect();
    project.subprojects = subprojects.into_iter().cloned().collect();

    let mut configured = Vec::new();
    for (id, (_, Node { description, source, sha256, parsed, imports, in_scope })) in (0..).zip(nodes) {
        let file = File {
            id: FileId(id),
            path: description.path,
            disk_path: description.disk_path,
            source,
            sha256,
            unit: parsed.unit,
            errors: parsed.errors,
            comments: parsed.comments,
            imports: imports.iter().map(|target| ids[*target.as_ref().ok()?]).collect(),
            in_scope,
            versions: VersionRange::any(),
            subproject: project.subprojects.partition_point(|other| *other < description.subproject),
            compiler: CompilerSettings::default(),
        };
        for (import, target) in file.unit.imports().zip(imports) {
            if let Err(cause) = target {
                let kind = ProblemKind::UnresolvedImport { import: import.path.clone(), cause };
                project.problems.push(Problem::at(&file, import.path_span, kind));
            }
        }
        project.files.push(file);
        configured.push((description.compilers, description.unit_name));
    }

    versions::close_over_imports(&mut project.files, &mut project.problems);
    for (index, (compilers, unit_name)) in configured.iter().enumerate() {
        let roots = (!compilers.restrictions.is_empty()).then_some(project.files[index].id);
        let closure: Vec<_> =
            project.import_closure(roots).iter().map(|id| configured[id.index()].1.as_str()).collect();
        let file = &mut project.files[index];
        file.compiler = compilers.choose_restricted(unit_name, &closure, &mut file.versions);
        if let Some(version) = &file.compiler.version {
            file.versions = VersionRange::exact(version);
        }
    }
    project.problems.sort_by(|a, b| (&a.path, a.loc).cmp(&(&b.path, b.loc)));
    project.problems.dedup();
}
