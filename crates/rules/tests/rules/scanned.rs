//! Files, which may import a real library, scanned by every analyzer of this crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use miesc_engine::{Analyzer, Context};
use miesc_findings::{Observation, Severity};
use miesc_project::{LoadOptions, Project};
use miesc_rules::{ANALYZERS, STATIC};
use miesc_syntax::Loc;
use miesc_toolchain::Sources;
use serde_json::json;

use crate::npm::{compile, package};
use crate::{on_analysis_thread, severity};

/// An npm package at a pinned version.
#[derive(Clone, Copy)]
pub(crate) struct Library {
    name: &'static str,
    version: &'static str,
    /// The folder that imports of the package start from.
    sources: &'static str,
}

pub(crate) const OPENZEPPELIN_4: [Library; 2] = openzeppelin("4.9.6");
pub(crate) const OPENZEPPELIN_5: [Library; 2] = openzeppelin("5.7.0");
pub(crate) const SOLADY: Library = Library { name: "solady", version: "0.1.26", sources: "src" };
pub(crate) const SOLMATE: Library = Library { name: "solmate", version: "6.8.0", sources: "src" };

const fn openzeppelin(version: &'static str) -> [Library; 2] {
    [
        Library { name: "@openzeppelin/contracts", version, sources: "" },
        Library { name: "@openzeppelin/contracts-upgradeable", version, sources: "" },
    ]
}

/// The Solidity files directly in a folder under `fixtures`, in order.
pub(crate) fn fixtures_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sol"));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no fixtures");
    paths
}

fn load(paths: &[PathBuf], libraries: &[Library]) -> Project {
    let remap = |it: &Library| format!("{}/={}", it.name, package(it.name, it.version).join(it.sources).display());
    let options = LoadOptions {
        paths: paths.to_vec(),
        remaps: libraries.iter().map(remap).collect(),
        working_dir: paths[0].parent().map(Path::to_owned),
        ..LoadOptions::default()
    };
    let project = on_analysis_thread(|| Project::load(&options).unwrap());
    assert!(project.problems.is_empty(), "{:?}", project.problems);
    assert_eq!(project.files.iter().filter(|file| file.in_scope).count(), paths.len());
    project
}

/// Has a real solc check the files' names and types, in one batch.
pub(crate) fn assert_compile(solc: &str, paths: &[PathBuf], libraries: &[Library]) {
    let project = load(paths, libraries);
    let sources = Sources::new(&project);
    let ids: Vec<_> = project.files.iter().map(|file| file.id).collect();
    let texts = project.files.iter().map(|file| (sources.name(file.id).to_owned(), file.source.as_str().to_owned()));
    let selection = json!({ "*": { "*": ["abi"] } });
    compile(solc, texts, json!({ "remappings": sources.remappings(&ids), "outputSelection": selection }));
}

/// The fixtures of the `static` analyzer's rules.
pub(crate) static FIXTURES: LazyLock<Vec<Scanned>> = LazyLock::new(|| scan_folder("", &[]));
/// Those of the rules of upgrades, gas and practices.
pub(crate) static REVIEWS: LazyLock<Vec<Scanned>> = LazyLock::new(|| scan_folder("reviews", &[]));

pub(crate) fn scan_folder(folder: &str, libraries: &[Library]) -> Vec<Scanned> {
    fixtures_in(folder).iter().map(|path| Scanned::new(path, libraries)).collect()
}

pub(crate) struct Scanned {
    /// The file's name with its folder's, such as `solady/roles.sol`.
    pub(crate) name: String,
    pub(crate) project: Arc<Project>,
    /// Those that a report would show, by line and rule.
    pub(crate) findings: Vec<Observation>,
}

impl Scanned {
    pub(crate) fn new(path: &Path, libraries: &[Library]) -> Self {
        let folder = path.parent().and_then(Path::file_name).unwrap();
        let name = format!("{}/{}", folder.display(), path.file_name().unwrap().display());
        Self::of_project(name, load(&[path.to_owned()], libraries))
    }

    pub(crate) fn of_text(name: &str, text: &str) -> Self {
        let project = on_analysis_thread(|| Project::from_sources([(name, text)]));
        assert!(project.files[0].errors.is_empty(), "{:?} in\n{text}", project.files[0].errors);
        Self::of_project(name.to_owned(), project)
    }

    fn of_project(name: String, project: Project) -> Self {
        let project = Arc::new(project);
        let output = on_analysis_thread(|| {
            let cx = Context::new(Arc::clone(&project));
            let members: Vec<_> = ANALYZERS.iter().map(|analyzer| (analyzer.info().name, &cx)).collect();
            (STATIC.shared_pass().unwrap().run)(&members).into_iter().for_each(Result::unwrap);
            cx.take_output()
        });
        assert_eq!(output.files_not_examined, [], "{name}");
        let mut scanned = Self { name, project, findings: Vec::new() };
        let mut findings = output.observations;
        findings.retain(|finding| finding.place_in_scope(&scanned.project).is_some());
        findings.sort_by_cached_key(|it| (scanned.line(it), it.check.clone(), it.message.clone()));
        scanned.findings = findings;
        scanned
    }

    pub(crate) fn text(&self) -> &str {
        self.project.files.iter().find(|file| file.in_scope).unwrap().source.as_str()
    }

    /// Where a report shows the finding.
    pub(crate) fn line(&self, finding: &Observation) -> u32 {
        self.line_at(finding.place_in_scope(&self.project).unwrap())
    }

    pub(crate) fn line_at(&self, loc: Loc) -> u32 {
        self.project.file(loc.file).source.line(loc.span.start)
    }

    /// The findings at Medium or above.
    pub(crate) fn serious(&self) -> impl Iterator<Item = &Observation> {
        self.findings.iter().filter(|finding| severity(finding) >= Severity::Medium)
    }
}
