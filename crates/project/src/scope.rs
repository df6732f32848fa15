//! The user's changes to the scope: inclusions, exclusions and a scope file.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashSet;

use crate::config::{BUILD_OUTPUT, DEPENDENCIES};
use crate::layout::Reserved;
use crate::{ExclusionSource, LoadOptions, MAX_FILE_BYTES, ProblemKind, UsageError, path_list, paths, read};

pub(crate) struct Scope {
    include: Patterns,
    exclude: Patterns,
    list: Option<ScopeFile>,
}

struct ScopeFile {
    name: String,
    folder: PathBuf,
    entries: Patterns,
}

impl Scope {
    pub(crate) fn new(options: &LoadOptions, working_dir: &Path) -> Result<Self, UsageError> {
        let list = options.scope_file.as_ref().map(|path| ScopeFile::read(path, working_dir)).transpose()?;
        Ok(Self { list, ..Self::of_globs(options)? })
    }

    pub(crate) fn of_globs(options: &LoadOptions) -> Result<Self, UsageError> {
        let patterns =
            |globs: &[String]| Patterns::new(globs.iter().map(|glob| path_list::glob(glob)).collect(), false);
        Ok(Self { include: patterns(&options.include)?, exclude: patterns(&options.exclude)?, list: None })
    }

    /// The exclusion that covers a file or a whole folder. Patterns may start from any of `bases`.
    pub(crate) fn excludes(&self, path: &Path, bases: &[&Path]) -> Option<ExclusionSource> {
        let first = self.exclude.matching(path, bases, None).into_iter().min()?;
        Some(ExclusionSource::Exclude(self.exclude.written[first].clone()))
    }

    /// Whether the user may have asked for something in a folder that the layout leaves out. Installed and generated
    /// code must be asked for by the folder's name, so that `**/*.sol` does not bring in all of `node_modules`.
    pub(crate) fn reaches_into(&self, folder: &Path, reserved: Reserved) -> bool {
        let mut selections = self.list.iter().map(|list| &list.entries).chain([&self.include]);
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        match reserved.role {
            DEPENDENCIES | BUILD_OUTPUT => selections.any(|patterns| patterns.names.contains(name.as_ref())),
            _ => self.selects(),
        }
    }

    pub(crate) fn selects(&self) -> bool {
        self.list.is_some() || !self.include.written.is_empty()
    }

    /// Why a file is not among those that the user selects, if it is not. `reserved` is the file or folder by which the
    /// layout leaves it out: selecting a folder above that, like naming one, does not bring it back.
    pub(crate) fn passes_over(&self, file: &Path, bases: &[&Path], reserved: Option<&Path>) -> Option<ExclusionSource> {
        let is_listed = self.list.as_ref().is_some_and(|list| list.has(file, bases, reserved));
        let is_included = !self.include.matching(file, bases, reserved).is_empty();
        if is_listed || is_included || (!self.selects() && reserved.is_none()) {
            return None;
        }
        Some(
            self.list
                .as_ref()
                .map_or(ExclusionSource::NotIncluded, |list| ExclusionSource::NotListed(list.name.clone())),
        )
    }

    /// The scope file's name with each entry that matched nothing, and is not merely outside the named paths.
    pub(crate) fn unmatched(&self, bases: &[&Path]) -> Vec<(String, String)> {
        let Some(list) = &self.list else { return Vec::new() };
        let bases = [bases, &[&list.folder]].concat();
        list.entries.unmatched(&bases).map(|entry| (list.name.clone(), entry.clone())).collect()
    }

    /// Likewise the inclusions and exclusions.
    pub(crate) fn idle_globs(&self, bases: &[&Path]) -> impl Iterator<Item = ProblemKind> {
        let both = [(ProblemKind::INCLUSION, &self.include), (ProblemKind::EXCLUSION, &self.exclude)];
        both.into_iter().flat_map(move |(setting, globs)| {
            globs.unmatched(bases).map(move |glob| ProblemKind::IdleGlob { setting, glob: glob.clone() })
        })
    }
}

impl ScopeFile {
    fn read(path: &Path, working_dir: &Path) -> Result<Self, UsageError> {
        let name = path.to_string_lossy().replace('\\', "/");
        let refuse = |cause: String| UsageError::ScopeFile { path: name.clone(), cause };
        let mut folder = working_dir.join(path).canonicalize().map_err(|error| refuse(error.to_string()))?;
        let text = read::text(&folder, MAX_FILE_BYTES).map_err(|problem| refuse(problem.to_string()))?;
        folder.pop();
        let entries = path_list::entries(text.as_str()).map(|entry| entry.replace('\\', "/")).collect();
        Ok(Self { name, folder, entries: Patterns::new(entries, true)? })
    }

    fn has(&self, file: &Path, bases: &[&Path], top: Option<&Path>) -> bool {
        !self.entries.matching(file, &[bases, &[&self.folder]].concat(), top).is_empty()
    }
}

/// Globs as in `.gitignore`: `*` stops at a slash, a bare name matches at any depth, and a folder covers its contents.
struct Patterns {
    written: Vec<String>,
    /// For each of them, whether it has matched yet.
    has_matched: Vec<Cell<bool>>,
    globs: GlobSet,
    /// For each glob, its place in `written`.
    origins: Vec<usize>,
    /// Every path component that is written.
    names: FxHashSet<String>,
}

impl Patterns {
    /// `are_paths` is for a list of paths, where a bare name matches only at the top and `[` may be just a character.
    fn new(written: Vec<String>, are_paths: bool) -> Result<Self, UsageError> {
        let invalid =
            |glob: &str, error: globset::Error| UsageError::Glob { glob: glob.into(), cause: error.kind().to_string() };
        let compile = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
        let mut globs = GlobSetBuilder::new();
        let mut origins = Vec::new();
        for (index, text) in written.iter().enumerate() {
            let trimmed = text.trim_end_matches('/');
            let depth = if are_paths || trimmed.contains('/') { "" } else { "**/" };
            // Without its `/**` a glob matches the folder itself, which then need not be walked.
            let glob = format!("{depth}{}", trimmed.trim_start_matches("./").trim_end_matches("/**"));
            let readings = match are_paths {
                true => [compile(&globset::escape(&glob)), compile(&glob)].into_iter().flatten().collect(),
                false => vec![compile(&glob).map_err(|error| invalid(text, error))?],
            };
            for reading in readings {
                globs.add(reading);
                origins.push(index);
            }
        }
        let globs = globs.build().map_err(|error| invalid(&written.join(" "), error))?;
        let names = written.iter().flat_map(|text| text.split(['/', '{', ',', '}'])).map(String::from).collect();
        Ok(Self { has_matched: vec![Cell::new(false); written.len()], written, globs, origins, names })
    }

    /// Those that matched nothing, and do not name a file or a folder that was merely not walked.
    fn unmatched(&self, bases: &[&Path]) -> impl Iterator<Item = &String> {
        let exists = move |text: &str| bases.iter().any(|base| base.join(text.trim_end_matches("/**")).exists());
        let all = self.written.iter().zip(&self.has_matched);
        all.filter(move |(text, has_matched)| !has_matched.get() && !exists(text)).map(|(text, _)| text)
    }

    /// The patterns that match `path` or a folder around it, up to `top`, as seen from one of `bases`.
    fn matching(&self, path: &Path, bases: &[&Path], top: Option<&Path>) -> Vec<usize> {
        let mut found = Vec::new();
        if self.written.is_empty() {
            return found;
        }
        let levels = path.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top))).count();
        let mut search = |way: &Path, applies: fn(&str) -> bool| {
            let folders = way.ancestors().take(levels).filter(|folder| !folder.as_os_str().is_empty());
            let patterns = folders.flat_map(|folder| self.globs.matches(folder)).map(|glob| self.origins[glob]);
            found.extend(patterns.filter(|&index| applies(&self.written[index])));
        };
        // Only a pattern that starts outside the bases sees the folders around them, whose names are chance.
        search(path, |pattern| Path::new(pattern).is_absolute());
        for base in bases {
            match path.strip_prefix(base) {
                Ok(way) => search(way, |_| true),
                Err(_) => search(paths::relative(path, base).as_ref(), |pattern| pattern.starts_with("../")),
            }
        }
        found.iter().for_each(|&index| self.has_matched[index].set(true));
        found
    }
}
