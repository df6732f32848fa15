//! The project's own tests. They are out of scope, so they are loaded as a project of their own.

use std::io;
use std::path::{Path, PathBuf};

use miesc_project::{ExclusionSource, File, LoadOptions, ProblemKind, Project, ProjectKind};
use miesc_syntax::ast::{Contract, Function, Item};
use miesc_syntax::{Loc, Span};
use miesc_toolchain::{Error, Result};
use walkdir::WalkDir;

use crate::focus;

/// `None` if the layout has no tests, or none of them is in Solidity.
pub(crate) fn load(project: &Project, remaps: &[String]) -> Option<Project> {
    load_paths(project, test_paths(project), remaps)
}

/// All tests of each Foundry project, even if the user named only one of its files. The error says why they are not whole.
pub(crate) fn load_foundry(project: &Project, remaps: &[String]) -> std::result::Result<Option<Project>, String> {
    let foundry = project.subprojects.iter().filter(|it| it.kind == ProjectKind::Foundry);
    let roots = foundry.map(|it| project.base.join(&it.path)).collect();
    let Some(whole) = try_load(project, &project.base, roots, remaps)? else { return Ok(None) };
    let Some(tests) = try_load(project, &project.base, test_paths(&whole), remaps)? else { return Ok(None) };
    if !has_files(&tests) {
        return Ok(None);
    }
    match tests.problems.iter().find(|it| it.kind.makes_incomplete() && it.kind != ProblemKind::NoCode) {
        Some(problem) => Err(format!("the tests cannot be loaded: {problem}")),
        None => Ok(Some(tests)),
    }
}

/// What the layout left out of scope as tests.
fn test_paths(project: &Project) -> Vec<PathBuf> {
    let tests =
        project.exclusions.iter().filter(|it| matches!(it.source, ExclusionSource::Layout { role: "tests", .. }));
    tests.map(|exclusion| project.base.join(&exclusion.path)).collect()
}

/// More files of the audited tree, with those in scope at `paths`.
pub(crate) fn load_paths(project: &Project, paths: Vec<PathBuf>, remaps: &[String]) -> Option<Project> {
    load_from(project, &project.base, paths, remaps)
}

/// The same, with the files named from `base`.
pub(crate) fn load_from(project: &Project, base: &Path, paths: Vec<PathBuf>, remaps: &[String]) -> Option<Project> {
    let loaded = try_load(project, base, paths, remaps);
    loaded
        .inspect_err(|reason| tracing::info!("files beside the scope were not loaded: {reason}"))
        .ok()?
        .filter(has_files)
}

/// `None` if there are no `paths`.
fn try_load(
    project: &Project,
    base: &Path,
    paths: Vec<PathBuf>,
    remaps: &[String],
) -> std::result::Result<Option<Project>, String> {
    if paths.is_empty() {
        return Ok(None);
    }
    let working_dir = Some(base.to_owned());
    let options = LoadOptions { paths, remaps: remaps.to_vec(), working_dir, ..LoadOptions::default() };
    Project::load_within(&options, &project.roots).map(Some).map_err(|error| error.to_string())
}

fn has_files(project: &Project) -> bool {
    project.files_in_scope().next().is_some()
}

/// By their paths from `root`. Links are not followed, so that no tool gets anything from outside the project.
pub(crate) fn files_under(root: &Path, folder: &str, ending: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(root.join(folder)).follow_root_links(false).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|it| it.file_type().is_file() && it.path().extension().is_some_and(|it| it == ending));
    files.filter_map(|entry| entry.path().strip_prefix(root).ok().map(Path::to_owned)).collect()
}

pub(crate) fn read(path: &Path) -> Result<String> {
    let text = miesc_project::read_text(path).map_err(|problem| Error::at(path)(io::Error::other(problem)))?;
    Ok(text.as_str().to_owned())
}

/// For a cache key.
pub(crate) fn content(project: Option<&Project>) -> String {
    let files = project.into_iter().flat_map(|project| &project.files);
    files.flat_map(|file| [&file.path, "\0", file.source.as_str(), "\0"]).collect()
}

pub(crate) fn contracts(file: &File) -> impl Iterator<Item = &Contract> {
    file.unit.items.iter().filter_map(|item| if let Item::Contract(contract) = item { Some(contract) } else { None })
}

pub(crate) fn functions(contract: &Contract) -> impl Iterator<Item = (&str, &Function)> {
    contract.items.iter().filter_map(|item| match item {
        Item::Function(function) if function.body.is_some() => Some((function.name.as_ref()?.name.as_str(), function)),
        _ => None,
    })
}

/// The audited project's own copy of a file of `suite`, if it is in scope there.
pub(crate) fn counterpart<'p>(project: &'p Project, file: &File) -> Option<&'p File> {
    let is_it =
        |own: &&File| if file.disk_path.is_some() { own.disk_path == file.disk_path } else { own.path == file.path };
    project.files_in_scope().find(is_it)
}

/// The code in scope that a test is about: the test itself, if it is in scope; or else the last function in scope that
/// its failing `calls` or its body name; or else the last contract in scope that its file imports.
pub(crate) fn subject(project: &Project, suite: &Project, file: &File, test: &str, calls: &[&str]) -> Loc {
    let test = contracts(file).flat_map(functions).find(|(name, _)| *name == test).map(|(_, function)| function);
    if let Some((own, test)) = counterpart(project, file).zip(test) {
        return Loc::new(own.id, test.header);
    }
    let imported = suite.import_closure([file.id]).into_iter().chain(file.imports.iter().flatten().copied());
    let nearest_first: Vec<_> = imported.rev().filter_map(|id| counterpart(project, suite.file(id))).collect();
    let declared = || nearest_first.iter().flat_map(|own| contracts(own).map(|contract| (own.id, contract)));

    let in_body = test.into_iter().flat_map(|test| focus::calls_within(file, test.span)).map(|(name, _)| name);
    let names: Vec<_> = in_body.chain(calls.iter().copied()).collect();
    let named = |wanted: &&str| {
        let mut all = declared().flat_map(|(id, contract)| functions(contract).map(move |function| (id, function)));
        all.find(|(_, (name, _))| name == wanted).map(|(id, (_, function))| Loc::new(id, function.header))
    };
    let contract = || declared().next().map(|(id, contract)| Loc::new(id, contract.name.span));
    let first_file = || Loc::new(project.files_in_scope().next().map_or(file.id, |first| first.id), Span::default());
    names.iter().rev().find_map(named).or_else(contract).unwrap_or_else(first_file)
}

pub(crate) fn is_public(function: &Function) -> bool {
    use miesc_syntax::ast::Visibility::{Internal, Private};
    !matches!(function.visibility, Some(Internal | Private))
}
