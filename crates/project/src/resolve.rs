//! Finds the file on disk that an import names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use rustc_hash::FxHashMap;

use crate::config::exports;
use crate::disk::DiskFile;
use crate::layout::{FORBIDDEN, Layout, Layouts, NODE_MODULES};
use crate::remapping::{self, Remapping};
use crate::{ProjectKind, paths};

/// Where in a dependency its importable files can start.
pub(crate) const SOURCE_FOLDERS: [&str; 3] = ["src", "contracts", ""];

pub(crate) struct Resolver<'a> {
    layouts: &'a Layouts,
    user_remappings: &'a [Remapping],
    working_dir: &'a Path,
    /// The real path of each file that was looked for.
    probed: RwLock<FxHashMap<OsString, Option<PathBuf>>>,
}

/// A path as it was reached, and the real one.
type Found = (PathBuf, PathBuf);

impl<'a> Resolver<'a> {
    /// `known` files need not be looked for again.
    pub(crate) fn new<'f>(
        layouts: &'a Layouts,
        user_remappings: &'a [Remapping],
        working_dir: &'a Path,
        known: impl Iterator<Item = &'f DiskFile>,
    ) -> Self {
        let probed = RwLock::new(known.map(|file| (file.reached.clone().into(), Some(file.real.clone()))).collect());
        Self { layouts, user_remappings, working_dir, probed }
    }

    pub(crate) fn resolve(&self, importer: &DiskFile, import: &str) -> Result<DiskFile, String> {
        let (reached, real) = if paths::is_relative_import(import) {
            self.relative(importer, import)?
        } else {
            self.direct(importer, import)?
        };
        if !importer.layout.may_read(&real) {
            return Err(FORBIDDEN.into());
        }
        Ok(DiskFile { reached, real, layout: importer.layout.clone() })
    }

    fn relative(&self, importer: &DiskFile, import: &str) -> Result<Found, String> {
        let root = &importer.layout.root;
        let beside = |file: &Path| paths::normalize(&file.with_file_name(import));
        let target = beside(&importer.reached);
        // solc remaps a relative import too, once it is a name from the root.
        let name = paths::relative(&target, root);
        let remapped = self.remap(importer, &name).ok().flatten();
        let found = remapped.or_else(|| self.probe(&target)).or_else(|| self.probe(&beside(&importer.real)));
        found.ok_or_else(|| format!("there is no file {name}"))
    }

    fn direct(&self, importer: &DiskFile, import: &str) -> Result<Found, String> {
        let project = &*importer.layout;
        let folder = importer.real.parent().unwrap_or(&project.root);
        // A dependency, or a project in a workspace, can have remappings and libraries of its own.
        let in_other_projects = || {
            let mut others = self.layouts.around(folder).filter(|layout| layout.root != project.root);
            others.find_map(|other| self.in_project(&other, &importer.real, import))
        };
        match self.remap(importer, import) {
            Ok(Some(found)) => return Ok(found),
            // Looking further in this project could find another version than the one that it asks for.
            Err(cause) => return in_other_projects().ok_or(cause),
            Ok(None) => {}
        }
        let is_dependency = project.reserved_around(&importer.reached).is_some();
        let in_project = || self.in_project(project, &importer.reached, import);
        let upward = folder.ancestors().take_while(|ancestor| ancestor.starts_with(&project.root));
        // Foundry takes the outermost copy of a library, so that there is one of each contract.
        self.in_libraries(project, import)
            .or_else(|| is_dependency.then(in_other_projects).flatten())
            .or_else(|| self.probe(&project.root.join(import)))
            .or_else(|| project.include_paths.iter().find_map(|included| self.probe(&included.join(import))))
            .or_else(|| self.in_node_modules(project, folder, import))
            .or_else(|| self.in_node_modules(project, &project.root, import))
            .or_else(in_project)
            .or_else(|| self.by_remappings_of_libraries(project, import))
            .or_else(in_other_projects)
            .or_else(|| upward.chain([self.working_dir]).find_map(|ancestor| self.probe(&ancestor.join(import))))
            .ok_or_else(|| match import.contains("://") {
                true => "it is an address, and nothing is downloaded".into(),
                false => "no remapping applies, and it is not in the project, its libraries or node_modules".into(),
            })
    }

    /// By the project's and the user's remappings. It is an error if one applies and leads nowhere.
    fn remap(&self, importer: &DiskFile, import: &str) -> Result<Option<Found>, String> {
        let project = &importer.layout;
        if project.remappings.is_empty() && self.user_remappings.is_empty() {
            return Ok(None);
        }
        let unit = paths::relative(&importer.reached, &project.root);
        let chosen = remapping::choose(project.remappings.iter().chain(self.user_remappings), &unit, import);
        let Some(target) = chosen.map(|remapping| remapping.apply(import)) else { return Ok(None) };
        let by_user = || {
            let target = remapping::choose(self.user_remappings, &unit, import)?.apply(import);
            self.probe(&self.working_dir.join(&target)).or_else(|| self.probe(&project.root.join(&target)))
        };
        let found = self.at_target(project, &target).or_else(by_user);
        found.map(Some).ok_or_else(|| format!("it is remapped to {target}, which does not exist"))
    }

    fn at_target(&self, project: &Layout, target: &str) -> Option<Found> {
        // npm may have moved the package up to a workspace's `node_modules`.
        let hoisted = || {
            self.in_node_modules(project, &project.root, target.trim_start_matches("./").strip_prefix("node_modules/")?)
        };
        self.probe(&project.root.join(target)).or_else(hoisted)
    }

    /// As `project` alone would resolve it.
    fn in_project(&self, project: &Layout, importer: &Path, import: &str) -> Option<Found> {
        if let Some(remapping) =
            remapping::choose(&project.remappings, &paths::relative(importer, &project.root), import)
        {
            return self.at_target(project, &remapping.apply(import));
        }
        let by_own_name = || {
            self.in_package(&project.root, import.strip_prefix(project.package()["name"].as_str()?)?.strip_prefix('/')?)
        };
        self.probe(&project.root.join(import)).or_else(|| self.in_libraries(project, import)).or_else(by_own_name)
    }

    /// By the remappings that Foundry infers: `name/` is the source folder of `lib/name`, however deeply nested.
    fn in_libraries(&self, project: &Layout, import: &str) -> Option<Found> {
        let (name, rest) = import.split_once('/')?;
        let mut named = project.installed().iter().filter(|folder| folder.file_name().is_some_and(|own| own == name));
        named
            .find_map(|folder| self.in_package(folder, rest))
            .or_else(|| project.libraries.iter().find_map(|folder| self.probe(&folder.join(import))))
    }

    /// Foundry adopts its libraries' remappings, which is how `@openzeppelin/contracts/` comes to work unconfigured.
    fn by_remappings_of_libraries(&self, project: &Layout, import: &str) -> Option<Found> {
        let mut libraries = project.installed().iter().filter_map(|folder| self.layouts.at(folder));
        libraries.find_map(|library| {
            self.at_target(&library, &remapping::choose(&library.remappings, "", import)?.apply(import))
        })
    }

    fn in_node_modules(&self, project: &Layout, from: &Path, import: &str) -> Option<Found> {
        let name_length = import.match_indices('/').nth(usize::from(import.starts_with('@')))?.0;
        let (name, rest) = (&import[..name_length], &import[name_length + 1..]);
        from.ancestors().find_map(|folder| {
            let package = folder.join(NODE_MODULES).join(name);
            let (as_written, exported) = (|| self.probe(&package.join(rest)), || self.exported(&package, rest));
            // Only Hardhat heeds `exports`.
            let is_hardhat = project.kind == ProjectKind::Hardhat;
            let found = if is_hardhat { exported().or_else(as_written) } else { as_written().or_else(exported) };
            found.or_else(|| self.in_package(&package, rest))
        })
    }

    fn exported(&self, package: &Path, subpath: &str) -> Option<Found> {
        self.probe(&package.join(exports::resolve(&self.layouts.at(package)?.package()["exports"], subpath)?))
    }

    fn in_package(&self, package: &Path, file: &str) -> Option<Found> {
        SOURCE_FOLDERS.iter().find_map(|folder| self.probe(&package.join(folder).join(file)))
    }

    fn probe(&self, path: &Path) -> Option<Found> {
        const UNPOISONED: &str = "nothing panics while it holds the lock";
        let path = paths::normalize(path);
        let known = self.probed.read().expect(UNPOISONED).get(path.as_os_str()).cloned();
        let real = known.unwrap_or_else(|| {
            let real = path.is_file().then(|| path.canonicalize().ok()).flatten();
            self.probed.write().expect(UNPOISONED).insert(path.clone().into(), real.clone());
            real
        });
        Some((path, real?))
    }
}
