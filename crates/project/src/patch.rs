//! A unified diff, applied in memory.

use std::path::{Component, Path, PathBuf};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use crate::{Project, Unsaved, paths, read_text};

#[derive(Default)]
pub struct Patch {
    /// The new text of each Solidity file that it changes. One that it deletes is empty.
    pub files: Unsaved,
    /// The other files that it names.
    pub ignored: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error("the patch is no unified diff ({0}); `git diff` writes one")]
    Malformed(String),
    #[error("the patch changes no Solidity file")]
    Empty,
    #[error("the patch changes {0}, which is not in the project")]
    Missing(String),
    #[error("the patch does not fit {0} ({1}); it may be applied already, or be made for another version")]
    Misfit(String, String),
}

impl Project {
    /// Line ends do not count, in the diff or in the files.
    pub fn patch(&self, diff: &str) -> Result<Patch, PatchError> {
        let (diff, mut patch) = (diff.replace("\r\n", "\n"), Patch::default());
        for file in PatchSet::parse(&diff, ParseOptions::unidiff()) {
            let file = file.map_err(|error| PatchError::Malformed(error.to_string()))?;
            let (old, new): (Option<&str>, Option<&str>) = match file.operation() {
                FileOperation::Create(name) => (None, Some(name)),
                FileOperation::Delete(name) => (Some(name), None),
                FileOperation::Modify { original: from, modified: to }
                | FileOperation::Rename { from, to }
                | FileOperation::Copy { from, to } => (Some(from), Some(to)),
            };
            let name = new.or(old).unwrap_or_default();
            let Some(hunks) = file.patch().as_text().filter(|_| name.ends_with(".sol")) else {
                patch.ignored.push(name.to_owned());
                continue;
            };
            let missing = || PatchError::Missing(name.to_owned());
            // `diff -u Pool.sol.orig Pool.sol` names the file only once.
            let existing =
                |old| self.find_patched(name, Path::is_file).or_else(|| self.find_patched(old, Path::is_file));
            let path =
                old.map_or_else(|| self.find_patched(name, |it| it.parent().is_some_and(Path::is_dir)), existing);
            let path = path.ok_or_else(missing)?;
            let before = match (patch.files.0.get(&path), old) {
                (Some(patched), _) => patched.to_string(),
                (None, Some(_)) => read_text(&path).map_err(|_| missing())?.as_str().replace("\r\n", "\n"),
                (None, None) => String::new(),
            };
            let after =
                diffy::apply(&before, hunks).map_err(|it| PatchError::Misfit(name.to_owned(), it.to_string()))?;
            patch.files.0.insert(path, after.into());
        }
        if patch.files.0.is_empty() { Err(PatchError::Empty) } else { Ok(patch) }
    }

    /// A diff's names have a prefix such as `a/` or none, and start at the project or at the repository around it.
    fn find_patched(&self, name: &str, is_it: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let parts: Vec<_> = Path::new(name).components().filter(|it| *it != Component::CurDir).collect();
        let roots: Vec<_> = self.subprojects.iter().map(|it| self.base.join(&it.path)).collect();
        let starts = || [&self.base].into_iter().chain(&roots);
        let tails = (0..parts.len()).map(|skipped| parts[skipped..].iter().collect::<PathBuf>());
        let found = tails.flat_map(|tail| starts().map(move |start| start.join(&tail))).find(|it| is_it(it))?;
        let real =
            found.canonicalize().ok().or_else(|| Some(found.parent()?.canonicalize().ok()?.join(found.file_name()?)));
        real.filter(|real| paths::is_within(real, &self.roots))
    }
}
