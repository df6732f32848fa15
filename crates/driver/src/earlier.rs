//! The audited code as it was at a commit, laid out in a scratch folder so that the same analyzers can be run on it.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use miesc_project::{LoadOptions, MAX_FILE_BYTES, Project};
use tempfile::TempDir;

use crate::git::{EntryKind, Repository};

/// Source, and all that can say how it is laid out and compiled.
const ENDINGS: [&str; 9] = ["sol", "toml", "txt", "json", "js", "cjs", "mjs", "ts", "cts"];

pub(crate) struct Earlier {
    /// The reference as the user gave it, and the commit that it came to.
    pub name: String,
    pub project: Arc<Project>,
    _folder: TempDir,
}

impl Earlier {
    /// Takes the commit at which the checked-out history left `reference`, as a pull request does.
    pub(crate) fn load(reference: &str, repository: &Repository, now: &Project, options: &LoadOptions) -> Result<Self> {
        let commit = match repository.commit(reference)? {
            Some(commit) => repository.fork_point(&commit).unwrap_or(commit),
            // Before the first commit, everything is new.
            None if reference == "HEAD" => {
                return Ok(Self { name: reference.into(), project: Arc::default(), _folder: scratch()? });
            }
            None => bail!("git knows no such commit; in a shallow clone, fetch it first"),
        };
        Self::at(reference, &commit, repository, now, options)
    }

    /// `now` lends the dependencies that git does not track.
    pub(crate) fn at(
        reference: &str,
        commit: &str,
        repository: &Repository,
        now: &Project,
        options: &LoadOptions,
    ) -> Result<Self> {
        let _folder = scratch()?;
        let mirror = Mirror { scratch: _folder.path().canonicalize()?, root: &repository.root };
        let mut links = Vec::new();
        extract(repository, commit, &mirror.of(mirror.root), &mut links)?;
        let options = mirror.options(options)?;

        // Links come last, and none lies behind another, so nothing is ever written through one.
        for (path, target) in links.into_iter().chain(mirror.untracked_dependencies(now)) {
            let folder = path.parent().unwrap_or(&path);
            if !path.ancestors().any(Path::is_symlink) && !path.exists() {
                fs::create_dir_all(folder).and_then(|()| link(&target, &path)).context("cannot make a link")?;
            }
        }
        let project = match options {
            Some(options) => rayon::scope(|_| Project::load(&options))?,
            None => Project::default(),
        };
        let short = commit.get(..10).unwrap_or(commit);
        let name = if commit.starts_with(reference) { short.to_owned() } else { format!("{reference} ({short})") };
        Ok(Self { name, project: Arc::new(project), _folder })
    }
}

fn scratch() -> Result<TempDir> {
    Ok(miesc_toolchain::scratch_dir()?)
}

fn extract(repository: &Repository, commit: &str, into: &Path, links: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
    let tree = repository.tree(commit)?;
    let matters = |path: &Path| path.extension().is_some_and(|ending| ENDINGS.iter().any(|it| ending == *it));
    let wanted =
        tree.iter().filter(|it| it.kind == EntryKind::Link || (it.kind == EntryKind::File && matters(&it.path)));
    repository.read(&wanted.collect::<Vec<_>>(), |entry, content| {
        let (path, mut content) = (into.join(&entry.path), content.take(MAX_FILE_BYTES + 1));
        fs::create_dir_all(path.parent().unwrap_or(into))?;
        if entry.kind == EntryKind::Link {
            links.push((path, io::read_to_string(content)?.into()));
            return Ok(());
        }
        io::copy(&mut content, &mut fs::File::create(path)?).map(drop)
    })?;
    for entry in tree.iter().filter(|entry| entry.kind == EntryKind::Submodule) {
        let submodule = Repository { root: repository.root.join(&entry.path) };
        if submodule.root.join(".git").exists() && matches!(submodule.commit(&entry.object), Ok(Some(_))) {
            extract(&submodule, &entry.object, &into.join(&entry.path), links)?;
        }
    }
    Ok(())
}

/// Repeats absolute paths under the scratch folder, so that every relative path keeps its meaning.
struct Mirror<'a> {
    scratch: PathBuf,
    root: &'a Path,
}

impl Mirror<'_> {
    fn of(&self, real: &Path) -> PathBuf {
        self.scratch.join(real.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }

    /// `None` if none of the named paths existed then.
    fn options(&self, now: &LoadOptions) -> Result<Option<LoadOptions>> {
        let working_dir = self.of(&Path::new(".").canonicalize()?);
        fs::create_dir_all(&working_dir)?;
        let paths = now
            .paths
            .iter()
            .filter_map(|path| Some(self.of(&path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?)));
        let paths: Vec<_> = paths.filter(|path| path.exists()).collect();
        if paths.is_empty() && !now.paths.is_empty() {
            return Ok(None);
        }
        let copy = |list: &PathBuf| {
            let copy = self.of(&list.canonicalize()?);
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            fs::copy(list, &copy).map(|_| copy)
        };
        // Settings files make their globs and remappings absolute.
        let [from, to] =
            [self.root, &self.of(self.root)].map(|it| it.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let moved = |texts: &[String], from: &str, to: &str| texts.iter().map(|it| it.replacen(from, to, 1)).collect();
        let globs = |globs| moved(globs, &globset::escape(&from), &globset::escape(&to));
        Ok(Some(LoadOptions {
            paths,
            include: globs(&now.include),
            exclude: globs(&now.exclude),
            scope_file: now.scope_file.as_ref().map(copy).transpose()?,
            remaps: moved(&now.remaps, &format!("={from}"), &format!("={to}")),
            working_dir: Some(working_dir),
            ..LoadOptions::default()
        }))
    }

    /// Links to today's `node_modules` and the like: the outermost folders that git lacks and that hold nothing in scope.
    fn untracked_dependencies(&self, now: &Project) -> Vec<(PathBuf, PathBuf)> {
        let on_disk = |in_scope| {
            now.files.iter().filter(move |it| it.in_scope == in_scope).filter_map(|it| it.disk_path.as_deref())
        };
        let own: BTreeSet<_> = on_disk(true).flat_map(Path::ancestors).collect();
        let outermost = |file: &Path| {
            let missing = file.ancestors().skip(1).take_while(|it| !own.contains(it) && !self.of(it).exists());
            missing.last().map(Path::to_owned)
        };
        // What a package manager links to from there has its real path elsewhere.
        let packages = own.iter().map(|folder| folder.join("node_modules")).filter(|folder| folder.is_dir());
        let folders: BTreeSet<_> = on_disk(false).filter_map(outermost).chain(packages).collect();
        folders.into_iter().map(|real| (self.of(&real), real)).collect()
    }
}

fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, path);
}
