//! Where a project keeps what, as its configuration files or the usual conventions say.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::config::{self, Compilers, Config, DEPENDENCIES, MOCKS, NOT_A_SOURCE, Profiles, SKIPPED, TESTS, foundry};
use crate::remapping::Remapping;
use crate::{MAX_FILE_BYTES, ProblemKind, ProjectKind, paths, read};

const FOUNDRY: &[&str] = &["foundry.toml"];
const HARDHAT: &[&str] = &[
    "hardhat.config.ts",
    "hardhat.config.js",
    "hardhat.config.cts",
    "hardhat.config.cjs",
    "hardhat.config.mts",
    "hardhat.config.mjs",
];
const TRUFFLE: &[&str] = &["truffle-config.js", "truffle.js"];
const REMAPPINGS: &str = "remappings.txt";
const PACKAGE: &str = "package.json";
/// Where the Certora Prover's harnesses are kept, for which projects add a profile.
const CERTORA: &str = "certora";
pub(crate) const NODE_MODULES: &str = "node_modules";
/// Why [`Layout::may_read`] refuses.
pub(crate) const FORBIDDEN: &str = "it leads outside the project, to a file that is not named *.sol";

/// Whether a file of this name can make its folder the root of a project.
pub fn is_marker(name: &str) -> bool {
    [FOUNDRY, HARDHAT, TRUFFLE, &[REMAPPINGS, PACKAGE]].iter().any(|names| names.contains(&name))
}

/// Why a layout leaves something out of scope.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reserved {
    pub role: &'static str,
    /// The name of the configuration file that says so.
    pub origin: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub root: PathBuf,
    pub kind: ProjectKind,
    pub libraries: Vec<PathBuf>,
    /// In rising order of precedence.
    pub remappings: Vec<Remapping>,
    pub include_paths: Vec<PathBuf>,
    /// Files of packages that it builds as its own, each as an import would name it.
    pub package_files: Vec<String>,
    pub problems: Vec<(PathBuf, ProblemKind)>,
    /// The name of its first framework's configuration file.
    pub origin: Option<&'static str>,
    sources: Vec<PathBuf>,
    /// Whether a framework names a source folder that exists, so that it builds nothing else.
    builds_only_sources: bool,
    skip: Vec<foundry::Glob>,
    /// As Foundry's other profiles lay it out, where they build other files.
    profiles: Vec<Arc<Layout>>,
    reserved: FxHashMap<PathBuf, Reserved>,
    reserved_endings: Vec<(&'static str, Reserved)>,
    configured: Arc<Compilers>,
    build_info: Vec<PathBuf>,
    // Read on first use, which for most dependencies is never.
    recorded: OnceLock<Arc<Compilers>>,
    package: OnceLock<Value>,
    installed: OnceLock<Vec<PathBuf>>,
}

impl Layout {
    /// The layout that the files in `root` define, or the plain one.
    pub(crate) fn read(root: &Path) -> Self {
        let mut layout = Self::empty(root);
        let Some((name, text)) = layout.read_first(FOUNDRY) else { return layout.completed(None) };
        let read = Profiles::parse(&text).and_then(|all| Ok((foundry::read(&all, &Profiles::selected(), root)?, all)));
        let (selected, profiles) = read.unwrap_or_else(|cause| {
            layout.problems.push((root.join(name), ProblemKind::InvalidConfig(cause)));
            (foundry::defaults(root), Profiles::default())
        });
        for mut other in profiles.names().filter_map(|profile| foundry::read(&profiles, profile, root).ok()) {
            let is_harness = |folder: &String| Path::new(folder).iter().any(|part| part == CERTORA);
            let is_root = |folder: &String| root.starts_with(paths::normalize(&root.join(folder)));
            other.sources.retain(|folder| !is_harness(folder) && !is_root(folder));
            if !other.sources.is_empty() && (&other.sources, &other.skip) != (&selected.sources, &selected.skip) {
                layout.profiles.push(Arc::new(Self::empty(root).completed(Some(other))));
            }
        }
        layout.completed(Some(selected))
    }

    /// With a profile of Foundry's, if there is one, and then all other configuration.
    fn completed(self, profile: Option<Config>) -> Self {
        let mut layout = self;
        if let Some(config) = profile {
            layout.add(ProjectKind::Foundry, Some(FOUNDRY[0]), config);
        }
        if let Some((name, text)) = layout.read_first(HARDHAT) {
            layout.add(ProjectKind::Hardhat, Some(name), config::hardhat::read(&text));
        }
        if let Some((name, text)) = layout.read_first(TRUFFLE) {
            layout.add(ProjectKind::Truffle, Some(name), config::truffle::read(&text));
        }
        if layout.kind == ProjectKind::Plain {
            layout.add(ProjectKind::Plain, None, Config::plain());
        }
        if let Some((_, text)) = layout.read_first(&[REMAPPINGS]) {
            layout.add_remappings(&text);
        }
        layout.keep_sources_in_scope();
        layout.builds_only_sources = layout.origin.is_some() && layout.sources.iter().any(|folder| folder.is_dir());
        layout
    }

    /// The plain layout with `lib` for dependencies, for files that are not on disk.
    pub(crate) fn conventional() -> Self {
        let mut config = Config::plain();
        // The last three are how Hardhat names a package's files.
        config.exclude(["lib", "dependencies", "npm", "hardhat", "forge-std"], DEPENDENCIES);
        let mut layout = Self::empty(Path::new(""));
        layout.add(ProjectKind::Bundle, None, config);
        layout
    }

    fn empty(root: &Path) -> Self {
        Self {
            root: root.into(),
            kind: ProjectKind::Plain,
            libraries: Vec::new(),
            remappings: Vec::new(),
            include_paths: Vec::new(),
            package_files: Vec::new(),
            problems: Vec::new(),
            origin: None,
            sources: Vec::new(),
            builds_only_sources: false,
            skip: Vec::new(),
            profiles: Vec::new(),
            reserved: FxHashMap::default(),
            reserved_endings: Vec::new(),
            configured: Arc::default(),
            build_info: Vec::new(),
            recorded: OnceLock::new(),
            package: OnceLock::new(),
            installed: OnceLock::new(),
        }
    }

    /// The first of these files that exists. One that cannot be read is a problem, and counts as empty.
    fn read_first(&mut self, names: &[&'static str]) -> Option<(&'static str, String)> {
        let name = *names.iter().find(|name| self.root.join(name).is_file())?;
        let text = read::text(&self.root.join(name), MAX_FILE_BYTES);
        let text = text.map_err(|problem| self.problems.push((self.root.join(name), problem)));
        Some((name, text.map(|text| text.as_str().into()).unwrap_or_default()))
    }

    /// A project can have several frameworks. Their folders add up, and the first to name a compiler decides.
    fn add(&mut self, kind: ProjectKind, origin: Option<&'static str>, config: Config) {
        if self.kind == ProjectKind::Plain || (config.compilers.names_a_version() && !self.configured.names_a_version())
        {
            self.configured = config.compilers.into();
        }
        if self.kind == ProjectKind::Plain {
            (self.kind, self.origin) = (kind, origin);
        }
        let resolve = |folder: &String| paths::normalize(&self.root.join(folder));
        let sources: Vec<PathBuf> = config.sources.iter().map(resolve).collect();
        let in_sources =
            sources.iter().flat_map(|source| [(source.join("test"), TESTS), (source.join("mocks"), MOCKS)]);
        for (folder, role) in config.excluded.iter().map(|(folder, role)| (resolve(folder), *role)).chain(in_sources) {
            self.reserved.entry(folder).or_insert(Reserved { role, origin });
        }
        self.reserved_endings
            .extend(config.excluded_endings.iter().map(|&(end, role)| (end, Reserved { role, origin })));
        self.libraries.extend(config.libraries.iter().map(resolve));
        self.build_info.extend(config.build_info.iter().map(resolve));
        self.include_paths.extend(config.include_paths.iter().map(resolve));
        self.package_files.extend(config.package_files);
        self.skip.extend(config.skip);
        self.sources.extend(sources);
        self.remappings.extend(config.remappings);
    }

    fn add_remappings(&mut self, text: &str) {
        let mut remappings = Vec::new();
        for (index, line) in text.lines().map(str::trim).enumerate() {
            if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
                continue;
            }
            match Remapping::parse_foundry(line) {
                Some(remapping) => remappings.push(remapping),
                None => {
                    let cause = format!("line {} is not PREFIX=FOLDER", index + 1);
                    self.problems.push((self.root.join(REMAPPINGS), ProblemKind::InvalidConfig(cause)));
                }
            }
        }
        self.remappings.extend(remappings.into_iter().rev());
        // With no such sign, `lib` may as well hold the project's own libraries.
        if text.contains("=lib/") || text.contains("=./lib/") {
            let reserved = Reserved { role: DEPENDENCIES, origin: Some(REMAPPINGS) };
            self.reserved.entry(self.root.join("lib")).or_insert(reserved);
        }
    }

    /// Some projects keep their tests in their source folder, or their sources under `lib`.
    fn keep_sources_in_scope(&mut self) {
        for folder in self.sources.iter().flat_map(|source| source.ancestors()) {
            self.reserved.remove(folder);
        }
    }

    pub(crate) fn reserved_folder(&self, folder: &Path) -> Option<Reserved> {
        let is_installed = folder.file_name().is_some_and(|name| name == NODE_MODULES);
        self.reserved.get(folder).copied().or(is_installed.then_some(Reserved { role: DEPENDENCIES, origin: None }))
    }

    pub(crate) fn reserved_file(&self, file: &Path) -> Option<Reserved> {
        let name = file.file_name()?.to_str()?;
        self.reserved_endings.iter().find(|(ending, _)| name.ends_with(ending)).map(|&(_, reserved)| reserved)
    }

    /// The outermost reserved folder that is or holds `path`.
    pub(crate) fn reserved_around<'p>(&self, path: &'p Path) -> Option<(&'p Path, Reserved)> {
        let inside = path.ancestors().take_while(|folder| folder.starts_with(&self.root) && *folder != self.root);
        inside.filter_map(|folder| Some((folder, self.reserved_folder(folder)?))).last()
    }

    /// The layout of the profile that builds `file`: the selected one, or else the first other that does.
    pub(crate) fn building(self: &Arc<Self>, file: &Path) -> Arc<Self> {
        let is_settled = self.profiles.is_empty() || self.builds(file) || self.reserved_around(file).is_some();
        let other = if is_settled { None } else { self.profiles.iter().find(|profile| profile.builds(file)) };
        Arc::clone(other.unwrap_or(self))
    }

    fn builds(&self, file: &Path) -> bool {
        self.sources.iter().any(|folder| file.starts_with(folder)) && !self.skips(file)
    }

    fn skips(&self, file: &Path) -> bool {
        !self.skip.is_empty() && self.skip.iter().any(|glob| glob.matches(&paths::relative(file, &self.root)))
    }

    /// The outermost folder or file around `path` that has nothing to do with a source folder.
    pub(crate) fn outside_sources<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let own = || self.sources.iter();
        if !self.builds_only_sources || own().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let all = || own().chain(self.profiles.iter().flat_map(|profile| &profile.sources));
        let is_apart = |outer: &&Path| outer.starts_with(&self.root) && !all().any(|folder| folder.starts_with(outer));
        path.ancestors().take_while(is_apart).last()
    }

    /// The folder or file by which the framework leaves `file` unbuilt, unless that holds the folder which was `named`.
    pub(crate) fn unbuilt<'p>(&self, file: &'p Path, named: &Path) -> Option<(&'p Path, Reserved)> {
        if let Some(outer) = self.outside_sources(file) {
            return (!named.starts_with(outer))
                .then_some((outer, Reserved { role: NOT_A_SOURCE, origin: self.origin }));
        }
        let is_named = || named != self.root && self.skips(&named.join("_.sol"));
        (self.skips(file) && !is_named()).then_some((file, Reserved { role: SKIPPED, origin: self.origin }))
    }

    /// Reports quote what is read, so the audited tree must not be able to point at the user's other files.
    pub(crate) fn may_read(&self, real: &Path) -> bool {
        paths::is_solidity(real) || real.starts_with(&self.root)
    }

    /// What the configuration says or, if that names no version, what an earlier build used.
    pub(crate) fn compilers(&self) -> Arc<Compilers> {
        let read_recorded = || {
            let choices = self.build_info.iter().flat_map(|folder| config::build_info::read(folder)).collect();
            Arc::new(Compilers { choices, ..Compilers::default() })
        };
        let recorded = (!self.configured.names_a_version()).then(|| self.recorded.get_or_init(read_recorded));
        recorded.filter(|recorded| recorded.names_a_version()).unwrap_or(&self.configured).clone()
    }

    /// Its `package.json`, or null.
    pub(crate) fn package(&self) -> &Value {
        let read = || serde_json::from_str(read::text(&self.root.join(PACKAGE), MAX_FILE_BYTES).ok()?.as_str()).ok();
        self.package.get_or_init(|| read().unwrap_or_default())
    }

    /// The folder of each dependency in the library folders, then of each in their own `lib`, and so on.
    pub(crate) fn installed(&self) -> &[PathBuf] {
        self.installed.get_or_init(|| {
            let libraries = self.libraries.iter().filter(|folder| !folder.ends_with(NODE_MODULES));
            let mut installed: Vec<PathBuf> = libraries.flat_map(|folder| subfolders(folder)).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            let mut next = 0;
            while let Some(dependency) = installed.get(next) {
                if fs::canonicalize(dependency).is_ok_and(|real| seen.insert(real)) {
                    installed.extend(subfolders(&dependency.join("lib")));
                }
                next += 1;
            }
            installed
        })
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// Each folder's layout, read once.
#[derive(Default)]
pub(crate) struct Layouts {
    marked: Mutex<FxHashMap<PathBuf, Option<Arc<Layout>>>>,
}

impl Layouts {
    /// The layout of the project whose root is `folder`, if there is one.
    pub(crate) fn at(&self, folder: &Path) -> Option<Arc<Layout>> {
        let mut marked = self.marked.lock().expect("reading a layout does not panic");
        if let Some(known) = marked.get(folder) {
            return known.clone();
        }
        let mut markers = [FOUNDRY, HARDHAT, TRUFFLE, &[REMAPPINGS, PACKAGE]].into_iter().flatten();
        let layout = markers.any(|name| folder.join(name).is_file()).then(|| Arc::new(Layout::read(folder)));
        marked.insert(folder.into(), layout.clone());
        layout
    }

    /// The projects around `folder`, the nearest first.
    pub(crate) fn around(&self, folder: &Path) -> impl Iterator<Item = Arc<Layout>> {
        folder.ancestors().filter_map(|ancestor| self.at(ancestor))
    }

    /// The project that `folder` belongs to: the nearest that a framework configures, else the nearest package, else
    /// the folder itself. A repository or an installed package belongs to nothing around it.
    pub(crate) fn owner(&self, folder: &Path) -> Arc<Layout> {
        let mut package = None;
        for ancestor in folder.ancestors().take_while(|ancestor| !ancestor.ends_with(NODE_MODULES)) {
            match self.at(ancestor) {
                Some(layout) if layout.kind != ProjectKind::Plain => return layout,
                other => package = package.or(other),
            }
            if ancestor.join(".git").exists() {
                break;
            }
        }
        package.unwrap_or_else(|| Arc::new(Layout::read(folder)))
    }
}
