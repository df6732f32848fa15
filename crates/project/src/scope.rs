//! The user's changes to the scope: inclusions, exclusions and a scope file.

use std::path::{Path, PathBuf};

use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};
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
        Ok(Self {
            include: Patterns::new(&options.include, false)?,
            exclude: Patterns::new(&options.exclude, false)?,
            list,
        })
    }

    /// The exclusion that covers a file or a whole folder. Patterns may start from any of `bases`.
    pub(crate) fn excludes(&self, path: &Path, bases: &[&Path]) -> Option<ExclusionSource> {
        let first = self.exclude.matching(path, bases).into_iter().min()?;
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

    /// Whether the user says what is in scope, in place of the layout.
    pub(crate) fn selects(&self) -> bool {
        self.list.is_some() || !self.include.written.is_empty()
    }

    /// Why a file is not among those that the user selects, if it is not.
    pub(crate) fn passes_over(&mut self, file: &Path, bases: &[&Path]) -> Option<ExclusionSource> {
        let listed = self.list.as_mut().is_some_and(|list| list.mark(file, bases));
        if listed || !self.selects() || !self.include.matching(file, bases).is_empty() {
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

    fn mark(&mut self, file: &Path, bases: &[&Path]) -> bool {
        let matching = self.entries.matching(file, &[bases, &[&self.folder]].concat());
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

    /// The patterns that match `path` or a folder around it, as seen from one of `bases`.
    fn matching(&self, path: &Path, bases: &[&Path]) -> Vec<usize> {
        if self.written.is_empty() {
            return Vec::new();
        }
        let matches = |path: &Path| self.globs.matches_candidate(&Candidate::new(path)).into_iter();
        let from_bases = bases.iter().filter_map(|base| path.strip_prefix(base).ok()).flat_map(Path::ancestors);
        let relative = from_bases.filter(|way| !way.as_os_str().is_empty()).flat_map(matches);
        let mut found: Vec<usize> = relative.map(|glob| self.origins[glob]).collect();
        // A pattern that starts outside the bases must not match the names of the folders around them by chance.
        let absolute = path.ancestors().flat_map(matches).map(|glob| self.origins[glob]);
        found.extend(absolute.filter(|&index| Path::new(&self.written[index]).is_absolute()));
        if let Some(base) = bases.first().filter(|base| !path.starts_with(base)) {
            let way = PathBuf::from(paths::relative(path, base));
            let upward = way.ancestors().flat_map(matches).map(|glob| self.origins[glob]);
            found.extend(upward.filter(|&index| self.written[index].starts_with("../")));
        }
        found
    }
}
