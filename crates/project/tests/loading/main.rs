//! Loads trees that each test writes to a temporary folder.

mod bad_input;
mod bundles;
mod compilers;
mod foundry;
mod imports;
mod scope;

use std::fs;
use std::path::PathBuf;

use miesc_project::{LoadOptions, Project};
use tempfile::TempDir;

struct Tree(TempDir);

impl Tree {
    fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(TempDir::with_prefix("café project ").unwrap());
        // Keeps whatever surrounds the temporary folder from counting as a project.
        fs::create_dir(tree.path(".git")).unwrap();
        files.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    fn of_empty_files(paths: &[&str]) -> Self {
        Self::new(&paths.iter().map(|&path| (path, "")).collect::<Vec<_>>())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[cfg(unix)]
    fn link(&self, path: &str, target: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    fn options(&self, paths: &[&str]) -> LoadOptions {
        let paths = paths.iter().map(PathBuf::from).collect();
        LoadOptions { paths, working_dir: Some(self.path("")), ..LoadOptions::default() }
    }

    fn load(&self, paths: &[&str]) -> Project {
        Project::load(&self.options(paths)).unwrap()
    }

    fn load_with(&self, change: impl FnOnce(&mut LoadOptions)) -> Project {
        let mut options = self.options(&[]);
        change(&mut options);
        Project::load(&options).unwrap()
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().copied().map(String::from).collect()
}

/// A source file that imports each of these.
fn importing(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("import \"{path}\";\n")).collect()
}

fn in_scope(project: &Project) -> Vec<&str> {
    project.files_in_scope().map(|file| file.path.as_str()).collect()
}

/// The target of each of a file's imports, with `?` for none.
fn targets<'p>(project: &'p Project, path: &str) -> Vec<&'p str> {
    let imports = &project.file_at(path).unwrap_or_else(|| panic!("{path} is not loaded")).imports;
    imports.iter().map(|target| target.map_or("?", |id| &project.file(id).path)).collect()
}

fn versions(project: &Project, path: &str) -> String {
    project.file_at(path).unwrap().versions.to_string()
}

fn exclusions(project: &Project) -> Vec<String> {
    project.exclusions.iter().map(|exclusion| format!("{}: {}", exclusion.path, exclusion.source)).collect()
}

fn problems(project: &Project) -> Vec<String> {
    project.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.kind)).collect()
}
