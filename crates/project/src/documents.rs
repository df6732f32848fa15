//! What a project's authors have written about it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use miesc_syntax::SourceText;
use walkdir::WalkDir;

use crate::{Project, paths, read};

const ENDINGS: [&str; 4] = ["md", "markdown", "rst", "adoc"];
const FOLDERS: [&str; 4] = ["docs", "doc", "spec", "specs"];
const FOLDER_DEPTH: usize = 3;
const NOT_ABOUT_THE_CODE: [&str; 6] =
    ["changelog", "license", "licence", "contributing", "code_of_conduct", "security"];
const MAX_DOCUMENTS: usize = 100;
const MAX_DOCUMENT_BYTES: u64 = 1 << 20;

pub struct Document {
    /// Written as [`File::path`](crate::File::path) is.
    pub path: String,
    pub text: SourceText,
}

impl Project {
    /// Those beside the code in scope and at its root, and then those in `docs/`. Links are not followed.
    pub fn documents(&self) -> Vec<Document> {
        let on_disk = || self.files_in_scope().filter(|file| file.disk_path.is_some());
        let roots = on_disk().filter_map(|file| self.base.join(&self.subproject_of(file).path).canonicalize().ok());
        let roots: BTreeSet<_> = roots.collect();
        let beside_code = on_disk().filter_map(|file| Some(file.disk_path.as_ref()?.parent()?.to_owned()));
        let near: BTreeSet<_> = beside_code.chain(roots.iter().cloned()).collect();
        let folders = roots.iter().flat_map(|root| FOLDERS.map(|name| root.join(name)));

        let found = near.iter().flat_map(|it| documents_in(it, 1));
        let found = found.chain(folders.flat_map(|it| documents_in(&it, FOLDER_DEPTH)));
        let mut seen = BTreeSet::new();
        let found = found.filter(|path| paths::is_within(path, &self.roots) && seen.insert(path.clone()));
        let document = |path: PathBuf| {
            let text = read::text(&path, MAX_DOCUMENT_BYTES).ok()?;
            Some(Document { path: paths::relative(&path, &self.base), text })
        };
        found.filter_map(document).take(MAX_DOCUMENTS).collect()
    }
}

fn documents_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_root_links(false).max_depth(depth).sort_by_file_name().into_iter();
    let shown = walk.filter_entry(|it| it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.'));
    let files = shown.flatten().filter(|it| it.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.filter(|path| is_document(path)).collect()
}

fn is_document(path: &Path) -> bool {
    let [stem, ending] = [path.file_stem(), path.extension()].map(|it| it.unwrap_or_default().to_ascii_lowercase());
    ENDINGS.iter().any(|it| ending == *it) && !NOT_ABOUT_THE_CODE.iter().any(|it| stem == *it)
}
