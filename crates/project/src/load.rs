//! The ways to get a [`Project`].

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miesc_syntax::SourceText;
use miesc_syntax::ast::Item;

use crate::bundle::{self, Bundle};
use crate::config::{LEFTOVERS, SKIPPED};
use crate::discover::Discovery;
use crate::disk::{Disk, OUTSIDE_ROOTS};
use crate::graph::{Graph, Node};
use crate::layout::{FORBIDDEN, Layout, Layouts};
use crate::link::link;
use crate::memory::Memory;
use crate::resolve::Resolver;
use crate::scope::Scope;
use crate::{
    Exclusion, ExclusionSource, LoadOptions, Problem, ProblemKind, Project, ProjectKind, Subproject, UsageError, paths,
    read,
};

impl Project {
    /// Loads sources from memory. All are in scope but those under `node_modules/` or `lib/`.
    pub fn from_sources(sources: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        let sources = sources.into_iter().map(|(path, text)| (path.into(), Some(text.into()))).collect();
        let memory = Memory::new(sources, Subproject { path: ".".into(), kind: ProjectKind::Plain });
        let is_dependency = |path: &str| path.starts_with("lib/") || path.split('/').any(|part| part == "node_modules");
        let roots = memory.units.iter().map(|unit| !is_dependency(&unit.path)).enumerate().collect();
        let (mut graph, mut project) = (Graph::default(), Self::default());
        graph.add(&memory, roots);
        link(graph, &mut project);
        project
    }

    /// Loads the text of a bundle as if it were the file `name`, and never touches the disk.
    pub fn from_bundle(name: &str, text: &str, options: &LoadOptions) -> Result<Self, UsageError> {
        let scope = Scope::of_globs(options)?;
        let (mut graph, mut project) = (Graph::default(), Self::default());
        Bundle { path: name.into(), text, is_alone: true }.load(&scope, &[], &mut graph, &mut project);
        project.exclusions.sort();
        project.exclusions.dedup();
        if graph.nodes.is_empty() && !project.exclusions.is_empty() {
            project.problems.push(Problem::new(name.into(), ProblemKind::NothingInScope));
        }
        link(graph, &mut project);
        Ok(project)
    }

    /// Loads from disk. Bad input is never an error: it goes into [`Project::problems`], and the rest is loaded.
    pub fn load(options: &LoadOptions) -> Result<Self, UsageError> {
        Self::load_within(options, &[])
    }

    /// As [`Self::load`], but no link, import or remapping leads to a source outside [`Self::roots`].
    pub fn load_within(options: &LoadOptions, roots: &[PathBuf]) -> Result<Self, UsageError> {
        let working_dir = options.working_dir.as_deref().unwrap_or(Path::new("."));
        let working_dir = &working_dir.canonicalize().map_err(UsageError::WorkingDir)?;
        let remappings = options.remappings()?;
        let scope = Scope::new(options, working_dir)?;
        let layouts = Layouts::default();
        let (mut graph, mut project) = (Graph::default(), Self { roots: roots.into(), ..Self::default() });

        let targets = targets(options, working_dir, &layouts, &mut project);
        project.base = base(&targets, working_dir);
        let mut on_disk = Vec::new();
        for target in &targets {
            let path = paths::relative(&target.real, &project.base);
            match target.bundle_text() {
                None => on_disk.push(target),
                Some(Err(problem)) => project.problems.push(Problem::new(path, problem)),
                Some(Ok(text)) => {
                    let bundle = Bundle { path, text: text.as_str(), is_alone: targets.len() == 1 };
                    bundle.load(&scope, &remappings, &mut graph, &mut project);
                }
            }
        }

        let mut discovery = Discovery {
            layouts: &layouts,
            scope: &scope,
            working_dir,
            project: &mut project,
            found: BTreeMap::new(),
            whole_projects: Vec::new(),
        };
        for Target { reached, real, layout } in on_disk {
            for new in options.unsaved.new_files(real).filter(|new| layout.reserved_around(new).is_none()) {
                discovery.add_file(new.clone(), new.clone(), layouts.owner(new.parent().unwrap_or(real)));
            }
            match real.is_dir() {
                true => discovery.add_folder(real.clone(), layout.clone()),
                false => discovery.add_file(reached.clone(), real.clone(), layout.clone()),
            }
        }
        let resolver = Resolver::new(&layouts, &remappings, working_dir, discovery.found.values());
        discovery.add_package_files(&resolver);
        let found = discovery.found;
        project.report_configurations(found.values().map(|file| &*file.layout));
        graph.add(
            &Disk { base: &project.base, roots, resolver, unsaved: &options.unsaved },
            found.into_values().map(|file| (file, true)).collect(),
        );

        project.settle_scope(&targets, &scope, working_dir, graph.nodes.is_empty());
        project.report_files_without_code(&targets, &graph);
        link(graph, &mut project);
        if !scope.selects() {
            project.restore_what_is_imported();
        }
        Ok(project)
    }

    fn report_files_without_code(&mut self, targets: &[Target], graph: &Graph) {
        for Node { description, parsed, in_scope, .. } in graph.nodes.iter().flatten() {
            let is_empty = parsed.errors.is_empty() && parsed.unit.items.iter().all(|it| matches!(it, Item::Pragma(_)));
            if *in_scope && is_empty && targets.iter().any(|it| description.disk_path.as_ref() == Some(&it.real)) {
                self.problems.push(Problem::new(description.path.clone(), ProblemKind::NoCode));
            }
        }
    }

    /// A file that was passed over for its name is built and deployed all the same if a source imports it.
    fn restore_what_is_imported(&mut self) {
        let files = &mut self.files;
        self.exclusions.retain(|Exclusion { path, source }| {
            let is_by_name = matches!(source, ExclusionSource::Layout { role: SKIPPED | LEFTOVERS, .. });
            let loaded = files.binary_search_by(|file| file.path.cmp(path)).ok().filter(|_| is_by_name);
            loaded.inspect(|&index| files[index].in_scope = true).is_none()
        });
    }

    fn report_configurations<'a>(&mut self, layouts: impl Iterator<Item = &'a Layout>) {
        let faulty = layouts.filter(|layout| !layout.problems.is_empty());
        let distinct: BTreeMap<_, _> = faulty.map(|layout| (layout.root.as_os_str(), layout)).collect();
        for (path, kind) in distinct.values().flat_map(|layout| &layout.problems) {
            self.problems.push(Problem::new(paths::relative(path, &self.base), kind.clone()));
        }
    }

    fn settle_scope(&mut self, targets: &[Target], scope: &Scope, working_dir: &Path, is_empty: bool) {
        let named: Vec<String> = targets.iter().map(|target| paths::relative(&target.real, &self.base)).collect();
        // What one named path's layout leaves out, another may name.
        let is_by_layout = |exclusion: &Exclusion| matches!(exclusion.source, ExclusionSource::Layout { .. });
        self.exclusions.retain(|exclusion| !is_by_layout(exclusion) || !named.contains(&exclusion.path));
        self.exclusions.sort();
        self.exclusions.dedup();

        let roots = targets.iter().flat_map(|target| [target.real.as_path(), &target.layout.root]);
        let bases: Vec<_> = roots.chain([working_dir]).collect();
        for (scope_file, entry) in scope.unmatched(&bases) {
            self.problems.push(Problem::new(scope_file, ProblemKind::UnmatchedScopeEntry(entry)));
        }
        if !is_empty {
            self.problems.extend(scope.idle_globs(&bases).map(|kind| Problem::new(named.join(", "), kind)));
        }
        if is_empty && !self.exclusions.is_empty() {
            self.problems.push(Problem::new(named.join(", "), ProblemKind::NothingInScope));
        }
    }
}

/// A path that the user names.
struct Target {
    /// With every link resolved but the last.
    reached: PathBuf,
    real: PathBuf,
    layout: Arc<Layout>,
}

impl Target {
    /// The text, if this is a bundle. Etherscan's JSON is often saved as `.sol`, and no Solidity starts as JSON does.
    fn bundle_text(&self) -> Option<Result<SourceText, ProblemKind>> {
        if self.real.is_dir() {
            None
        } else if self.real.extension().is_some_and(|extension| extension == "json") {
            Some(read::text(&self.real, read::MAX_BUNDLE_BYTES))
        } else {
            read::text(&self.real, read::MAX_FILE_BYTES)
                .ok()
                .filter(|text| bundle::looks_like_json(text.as_str()))
                .map(Ok)
        }
    }
}

fn targets(options: &LoadOptions, working_dir: &Path, layouts: &Layouts, project: &mut Project) -> Vec<Target> {
    let Project { roots, problems, .. } = project;
    let mut targets = BTreeMap::new();
    let here = [PathBuf::from(".")];
    for path in if options.paths.is_empty() { &here[..] } else { &options.paths } {
        let absolute = working_dir.join(path);
        let real = match absolute.canonicalize() {
            Ok(real) => real,
            Err(_) if options.unsaved.0.contains_key(&absolute) => absolute.clone(),
            Err(error) => {
                let kind = if error.kind() == ErrorKind::NotFound { ProblemKind::MissingPath } else { error.into() };
                problems.push(Problem::new(path.to_string_lossy().into(), kind));
                continue;
            }
        };
        if !paths::is_within(&real, roots) {
            problems.push(Problem::new(path.to_string_lossy().into(), ProblemKind::Unreadable(OUTSIDE_ROOTS.into())));
            continue;
        }
        let beside_link = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        let reached = if real.is_dir() { real.clone() } else { beside_link().unwrap_or_else(|| real.clone()) };
        let layout = layouts.owner(reached.parent().filter(|_| !real.is_dir()).unwrap_or(&reached));
        if reached != real && !layout.may_read(&real) {
            problems.push(Problem::new(path.to_string_lossy().into(), ProblemKind::Unreadable(FORBIDDEN.into())));
            continue;
        }
        targets.insert(real.clone(), Target { reached, real, layout });
    }
    targets.into_values().collect()
}

fn base(targets: &[Target], working_dir: &Path) -> PathBuf {
    if targets.iter().all(|target| target.reached.starts_with(working_dir)) {
        return working_dir.into();
    }
    let roots = targets.iter().map(|target| target.layout.root.as_path());
    roots.reduce(|a, b| paths::common_ancestor(a, b).unwrap_or(a)).unwrap_or(working_dir).into()
}
