//! The names under which compilers and tools see a project's files.
//!
//! No code moves, so a byte offset from a tool is an offset into the project's file. Every import is
//! steered to the file that the project resolved it to, whatever layout or remappings that took.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;

use miesc_project::{File, Project, join_import};
use miesc_syntax::{FileId, Loc, Span};
use tempfile::TempDir;

use crate::{Result, scratch};

#[derive(Debug)]
pub struct Sources<'p> {
    project: &'p Project,
    names: Vec<String>,
    ids: HashMap<String, FileId>,
}

impl<'p> Sources<'p> {
    pub fn new(project: &'p Project) -> Self {
        let mut taken = HashSet::new();
        let mut unique = |stem: String| {
            let names = (1..).map(|n| if n == 1 { format!("{stem}.sol") } else { format!("{stem}~{n}.sol") });
            // Some file systems do not tell case apart.
            names.into_iter().find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
        };
        let names: Vec<String> = project.files.iter().map(|file| unique(safe_stem(&file.path))).collect();
        let ids = names.iter().cloned().zip(project.files.iter().map(|file| file.id)).collect();
        Self { project, names, ids }
    }

    pub fn project(&self) -> &'p Project {
        self.project
    }

    /// A plain relative path that ends in `.sol`, so that no tool can take the file for its configuration.
    pub fn name(&self, file: FileId) -> &str {
        &self.names[file.index()]
    }

    pub fn file_named(&self, name: &str) -> Option<FileId> {
        self.ids.get(name).copied()
    }

    /// A range of bytes as a tool gave it. `None` if it does not lie within the file.
    pub fn loc(&self, file: FileId, start: i64, end: i64) -> Option<Loc> {
        let span = Span::new(start.try_into().ok()?, end.try_into().ok()?);
        self.project.file(file).source.as_str().get(span.range()).map(|_| Loc::new(file, span))
    }

    /// solc's remappings for the imports of `files`, each confined to one import of one file.
    pub fn remappings(&self, files: &[FileId]) -> Vec<String> {
        let mut remappings = BTreeSet::new();
        for file in files.iter().map(|&id| self.project.file(id)) {
            let importer = self.name(file.id);
            let imports = file.unit.imports().zip(&file.imports);
            let routes: Vec<(String, &str)> = imports
                .filter_map(|(import, target)| Some((source_unit_name(importer, &import.path), self.name((*target)?))))
                .collect();
            // A remapping matches by prefix, so once a file has one, its other imports need their own.
            if routes.iter().any(|(from, to)| from != to) {
                remappings.extend(routes.iter().map(|(from, to)| format!("{importer}:{from}={to}")));
            }
        }
        remappings.into_iter().collect()
    }

    /// Writes `files`, and nothing else of the project's, into a new scratch folder.
    ///
    /// The copies need no remappings, which each tool reads in its own way. Their offsets and lines are the originals'.
    pub fn stage(&self, files: &[FileId]) -> Result<TempDir> {
        let dir = crate::scratch_dir()?;
        for &file in files {
            let path = dir.path().join(self.name(file));
            let written = fs::create_dir_all(path.parent().unwrap_or(dir.path()));
            written.and_then(|()| fs::write(&path, self.staged_text(file))).map_err(scratch::unusable)?;
        }
        Ok(dir)
    }

    /// An import that would need a remapping is blanked out, and written anew after the end of the file.
    pub fn staged_text(&self, file: FileId) -> String {
        let File { source, unit, imports, .. } = self.project.file(file);
        let mut text = source.as_str().to_owned();
        for (import, target) in unit.imports().zip(imports) {
            let Some(name) = target.map(|target| self.name(target)) else { continue };
            if source_unit_name(self.name(file), &import.path) != name {
                let (whole, path) = (import.span, import.path_span);
                let (before, after) = (Span::new(whole.start, path.start), Span::new(path.end, whole.end));
                let blank = source.slice(whole).bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
                text.replace_range(whole.range(), &blank.collect::<String>());
                text.extend(["\n", source.slice(before), "\"", name, "\"", source.slice(after), "\n"]);
            }
        }
        text
    }
}

/// `path` less its extension and all that could lead out of a folder or mean something to a glob or a remapping.
fn safe_stem(path: &str) -> String {
    const LONGEST_PART: usize = 100;
    let safe_part = |part: &str| -> String {
        let is_safe = |(at, c): (usize, char)| c.is_ascii_alphanumeric() || c == '@' || (at > 0 && ".-".contains(c));
        let part = part.trim_end_matches(".sol");
        part.char_indices().take(LONGEST_PART).map(|pair| if is_safe(pair) { pair.1 } else { '_' }).collect()
    };
    let parts = path.split('/').filter(|part| !matches!(*part, "." | "..")).map(safe_part);
    let stem = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    if stem.is_empty() { "_".to_owned() } else { stem }
}

/// What solc makes of an import before it applies remappings.
fn source_unit_name(importer: &str, import: &str) -> String {
    let is_relative = matches!(import.split('/').next(), Some("." | ".."));
    if is_relative { join_import(importer, import) } else { import.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_and_mean_nothing_to_tools() {
        for (path, stem) in [
            ("src/Pool.sol", "src/Pool"),
            ("../node_modules/@oz/a-b/T.t.sol", "node_modules/@oz/a-b/T.t"),
            ("/home/Zoë/my [v2]/A=B:C.sol", "home/Zo_/my__v2_/A_B_C"),
            ("-rf/.git/slither.config.json", "_rf/_git/slither.config.json"),
            ("out/A.sol/B.sol", "out/A/B"),
            (".sol", "_"),
        ] {
            assert_eq!(safe_stem(path), stem);
        }
    }

    #[test]
    fn relative_imports_start_at_the_importer() {
        assert_eq!(source_unit_name("a/b/C.sol", "../x/./Y.sol"), "a/x/Y.sol");
        assert_eq!(source_unit_name("a/C.sol", "../../../Y.sol"), "Y.sol");
        assert_eq!(source_unit_name("a/C.sol", "lib/../Y.sol"), "lib/../Y.sol");
    }
}
