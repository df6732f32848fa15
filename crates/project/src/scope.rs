//! The user's changes to the scope: inclusions, exclusions and a scope file.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashSet;

use crate::config::{BUILD_OUTPUT, DEPENDENCIES};
use crate::layout::Reserved;
use crate::{ExclusionSource, LoadOptions, MAX_FILE_BYTES, UsageError, paths, read};

pub(crate) struct Scope {
    include: Patterns,
    exclude: Patterns,
    list: Option<ScopeFile>,
}

struct ScopeFile {
    name: String,
    folder: PathBuf,
    entries: Patterns,
    matched: Vec<bool>,
}

impl Scope {
    pub(crate) fn new(options: &LoadOptions, working_dir: &Path) -> Result<Self, UsageError> {
        let list = options.scope_file.as_ref().map(|path| ScopeFile::read(path, working_dir)).transpose()?;
        Ok(Self { list, ..Self::of_globs(options)? })
    }

    pub(crate) fn of_globs(options: &LoadOptions) -> Result<Self, UsageError> {
        Ok(Self {
            include: Patterns::new(&options.include, false)?,
            exclude: Patterns::new(&options.exclude, false)?,
            list: None,
        })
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

    fn selects(&self) -> bool {
        self.list.is_some() || !self.include.written.is_empty()
    }

    /// Why a file is not among those that the user selects, if it is not. `reserved` is the file or folder by which the
    /// layout leaves it out: selecting a folder above that, like naming one, does not bring it back.
    pub(crate) fn passes_over(
        &mut self,
        file: &Path,
        bases: &[&Path],
        reserved: Option<&Path>,
    ) -> Option<ExclusionSource> {
        let listed = self.list.as_mut().is_some_and(|list| list.mark(file, bases, reserved));
        if listed || (!self.selects() && reserved.is_none()) || !self.include.matching(file, bases, reserved).is_empty()
        {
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
        let exists = |entry: &str| bases.iter().chain([&list.folder.as_path()]).any(|base| base.join(entry).exists());
        let entries = list.entries.written.iter().zip(&list.matched);
        let unmatched = entries.filter(|&(entry, matched)| !matched && !exists(entry));
        unmatched.map(|(entry, _)| (list.name.clone(), entry.clone())).collect()
    }
}

impl ScopeFile {
    fn read(path: &Path, working_dir: &Path) -> Result<Self, UsageError> {
        let name = path.to_string_lossy().replace('\\', "/");
        let refuse = |cause: String| UsageError::ScopeFile { path: name.clone(), cause };
        let mut folder = working_dir.join(path).canonicalize().map_err(|error| refuse(error.to_string()))?;
        let text = read::text(&folder, MAX_FILE_BYTES).map_err(|problem| refuse(problem.to_string()))?;
        folder.pop();
        let lines = text.as_str().lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let entries: Vec<String> = lines.map(|line| line.replace('\\', "/")).collect();
        Ok(Self { name, folder, matched: vec![false; entries.len()], entries: Patterns::new(&entries, true)? })
    }

    fn mark(&mut self, file: &Path, bases: &[&Path], top: Option<&Path>) -> bool {
        let matching = self.entries.matching(file, &[bases, &[&self.folder]].concat(), top);
        for &entry in &matching {
            self.matched[entry] = true;
        }
        !matching.is_empty()
    }
}

/// Globs as in `.gitignore`: `*` stops at a slash, a bare name matches at any depth, and a folder covers its contents.
struct Patterns {
    written: Vec<String>,
    globs: GlobSet,
    /// For each glob, its place in `written`.
    origins: Vec<usize>,
    /// Every path component that is written.
    names: FxHashSet<String>,
}

impl Patterns {
    /// `are_paths` is for a list of paths, where a bare name matches only at the top and `[` may be just a character.
    fn new(written: &[String], are_paths: bool) -> Result<Self, UsageError> {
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
        Ok(Self { written: written.into(), globs, origins, names })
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
        found
    }
}
