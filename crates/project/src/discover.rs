//! Finds the files in scope under the paths that the user names.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::config::LEFTOVERS;
use crate::disk::{DiskFile, OUTSIDE_ROOTS};
use crate::layout::{self, Layout, Layouts, Reserved};
use crate::resolve::Resolver;
use crate::scope::Scope;
use crate::{Exclusion, ExclusionSource, Problem, ProblemKind, Project, ProjectKind, paths};

pub(crate) struct Discovery<'a> {
    pub layouts: &'a Layouts,
    pub scope: &'a Scope,
    pub working_dir: &'a Path,
    /// Takes the exclusions and problems.
    pub project: &'a mut Project,
    /// The files in scope, by real path.
    pub found: BTreeMap<PathBuf, DiskFile>,
    /// The projects whose root was walked.
    pub whole_projects: Vec<Arc<Layout>>,
}

/// A file or folder on the way down from a named path.
#[derive(Clone)]
struct Place {
    /// Through the links that led here.
    reached: PathBuf,
    real: PathBuf,
    layout: Arc<Layout>,
    /// The reserved folder that holds it, entered only because the user selects files.
    within: Option<(PathBuf, Reserved)>,
}

/// The walk under one named folder.
struct Walk {
    start: PathBuf,
    /// The user named a folder of tests or scripts, so their file names exclude nothing.
    starts_in_reserved: bool,
    pending: VecDeque<Place>,
    /// Followed after all real folders, so that a file with two names gets its own.
    links: VecDeque<Place>,
    /// With whether it was reached outside the source folder, from which a link may lead to it again.
    visited: FxHashSet<(PathBuf, bool)>,
    in_scope: usize,
}

impl Discovery<'_> {
    /// A file that the user names is in scope whatever the layout says.
    pub(crate) fn add_file(&mut self, reached: PathBuf, real: PathBuf, layout: Arc<Layout>) {
        let layout = layout.building(&reached);
        let bases = [self.working_dir, &layout.root];
        let passed_over = self.scope.passes_over(&reached, &bases, None);
        match self.scope.excludes(&reached, &bases).or(passed_over) {
            Some(source) => self.exclude(&real, source),
            None => _ = self.found.insert(real.clone(), DiskFile { reached, real, layout }),
        }
    }

    pub(crate) fn add_folder(&mut self, folder: PathBuf, layout: Arc<Layout>) {
        let (exclusions, problems) = (self.project.exclusions.len(), self.project.problems.len());
        let mut walk = Walk {
            start: folder.clone(),
            starts_in_reserved: layout.reserved_around(&folder).is_some(),
            pending: VecDeque::from([Place { reached: folder.clone(), real: folder, layout, within: None }]),
            links: VecDeque::new(),
            visited: FxHashSet::default(),
            in_scope: 0,
        };
        loop {
            if let Some(folder) = walk.pending.pop_front() {
                self.list(folder, &mut walk);
            } else if let Some(link) = walk.links.pop_front() {
                self.follow(link, &mut walk);
            } else {
                break;
            }
        }
        let is_explained = self.project.problems[problems..].iter().any(|problem| problem.kind.makes_incomplete());
        if walk.in_scope == 0 && !is_explained && self.project.exclusions.len() == exclusions {
            self.report(&walk.start, ProblemKind::NoSources);
        }
    }

    /// Adds what Hardhat's `npmFilesToBuild` names, since the project deploys it as it does its own contracts.
    pub(crate) fn add_package_files(&mut self, resolver: &Resolver) {
        for layout in std::mem::take(&mut self.whole_projects) {
            let config = layout.root.join(layout.origin.unwrap_or_default());
            let importer = DiskFile { reached: config.clone(), real: config, layout: Arc::clone(&layout) };
            for import in &layout.package_files {
                match resolver.resolve(&importer, import) {
                    Ok(file) if paths::is_within(&file.real, &self.project.roots) => {
                        self.add_file(file.reached, file.real, file.layout);
                    }
                    refused => {
                        let cause = refused.err().unwrap_or_else(|| OUTSIDE_ROOTS.to_owned());
                        self.report(&importer.real, ProblemKind::UnresolvedImport { import: import.clone(), cause });
                    }
                }
            }
        }
    }

    fn list(&mut self, mut folder: Place, walk: &mut Walk) {
        if !walk.visited.insert((folder.real.clone(), folder.layout.outside_sources(&folder.reached).is_some())) {
            return;
        }
        let listing = fs::read_dir(&folder.real).and_then(|entries| {
            entries.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
        });
        let mut entries: Vec<_> = match listing {
            Ok(entries) => entries,
            Err(error) => return self.report(&folder.real, error.into()),
        };
        entries.sort_by(|a, b| a.0.cmp(&b.0));

        // A mere `package.json` inside a framework's project starts no new one.
        if entries.iter().any(|(name, _)| name.to_str().is_some_and(layout::is_marker))
            && let Some(nested) = self.layouts.at(&folder.real)
            && (nested.kind != ProjectKind::Plain || folder.layout.kind == ProjectKind::Plain)
        {
            folder.reached.clone_from(&folder.real);
            folder.layout = nested;
        }
        if folder.real == folder.layout.root {
            self.whole_projects.push(Arc::clone(&folder.layout));
        }
        for (name, kind) in entries {
            let entry = Place { reached: folder.reached.join(&name), real: folder.real.join(&name), ..folder.clone() };
            if !kind.is_dir() && paths::is_leftover(&entry.real) {
                self.exclude_by_layout(&entry.reached, &entry.layout, Reserved { role: LEFTOVERS, origin: None });
            } else if kind.is_symlink() {
                walk.links.push_back(entry);
            } else if kind.is_dir() && name != ".git" {
                self.visit_folder(entry, walk);
            } else if paths::is_solidity(&entry.real) {
                self.visit_file(entry, walk);
            }
        }
    }

    fn follow(&mut self, link: Place, walk: &mut Walk) {
        let bases = [self.working_dir, &walk.start, &link.layout.root];
        if let Some(source) = self.scope.excludes(&link.reached, &bases) {
            return self.exclude(&link.real, source);
        }
        let is_source = paths::is_solidity(&link.real);
        let target = match link.real.canonicalize() {
            Ok(target) => target,
            Err(error) if is_source => return self.report(&link.real, error.into()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => return,
            Err(_) => return self.report(&link.real, ProblemKind::LinkLoop),
        };
        let is_folder = target.is_dir();
        if is_folder && (link.real.starts_with(&target) || walk.start.starts_with(&target)) {
            return self.report(&link.real, ProblemKind::LinkLoop);
        }
        // A dependency stays one under another name.
        if let Some((folder, reserved)) = link.layout.reserved_around(&target)
            && !walk.starts_in_reserved
            && !self.scope.reaches_into(folder, reserved)
            && (is_folder || is_source)
        {
            return self.exclude_by_layout(&link.reached, &link.layout, reserved);
        }
        if (is_folder || is_source) && !paths::is_within(&target, &self.project.roots) {
            self.report(&link.real, ProblemKind::Unreadable(OUTSIDE_ROOTS.into()));
        } else if is_folder {
            self.visit_folder(Place { real: target, ..link }, walk);
        } else if is_source && !link.layout.may_read(&target) {
            self.report(&link.real, ProblemKind::Unreadable(layout::FORBIDDEN.into()));
        } else if is_source {
            self.visit_file(Place { real: target, ..link }, walk);
        }
    }

    fn visit_folder(&mut self, mut folder: Place, walk: &mut Walk) {
        let bases = [self.working_dir, &walk.start, &folder.layout.root];
        if let Some(source) = self.scope.excludes(&folder.reached, &bases) {
            return self.exclude(&folder.reached, source);
        }
        if let Some(reserved) = folder.layout.reserved_folder(&folder.reached) {
            if !self.scope.reaches_into(&folder.reached, reserved) {
                return self.exclude_by_layout(&folder.reached, &folder.layout, reserved);
            }
            folder.within = Some((folder.reached.clone(), reserved));
        }
        walk.pending.push_back(folder);
    }

    fn visit_file(&mut self, mut file: Place, walk: &mut Walk) {
        file.layout = file.layout.building(&file.reached);
        let bases = [self.working_dir, &walk.start, &file.layout.root];
        let by_name = file.layout.reserved_file(&file.reached).filter(|_| !walk.starts_in_reserved);
        let unbuilt = file.layout.unbuilt(&file.reached, &walk.start).filter(|_| !walk.starts_in_reserved);
        let on_its_own = by_name.map(|reserved| (&*file.reached, reserved)).or(unbuilt);
        let reserved = file.within.or(on_its_own.map(|(path, reserved)| (path.to_owned(), reserved)));
        let passed_over = self.scope.passes_over(&file.reached, &bases, reserved.as_ref().map(|(path, _)| &**path));
        if let Some(source) = self.scope.excludes(&file.reached, &bases) {
            self.exclude(&file.reached, source);
        } else if let Some(source) = passed_over {
            match reserved {
                Some((path, reserved)) => self.exclude_by_layout(&path, &file.layout, reserved),
                None => self.exclude(&file.reached, source),
            }
        } else {
            walk.in_scope += 1;
            let Place { reached, real, layout, .. } = file;
            self.found.entry(real.clone()).or_insert(DiskFile { reached, real, layout });
        }
    }

    fn exclude_by_layout(&mut self, path: &Path, layout: &Layout, Reserved { role, origin }: Reserved) {
        let origin = origin.map(|name| self.name(&layout.root.join(name)));
        self.exclude(path, ExclusionSource::Layout { role, origin });
    }

    fn exclude(&mut self, path: &Path, source: ExclusionSource) {
        self.project.exclusions.push(Exclusion { path: self.name(path), source });
    }

    fn report(&mut self, path: &Path, kind: ProblemKind) {
        self.project.problems.push(Problem::new(self.name(path), kind));
    }

    fn name(&self, path: &Path) -> String {
        paths::relative(path, &self.project.base)
    }
}
