//! What a batch is to analyse. Only the names are held, never the contents.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use miesc_project::{MAX_FILE_BYTES, path_list};
use miesc_syntax::SourceText;

use crate::digest::Digest;
use crate::{Folder, Shard};

const MAX_LIST_BYTES: u64 = 256 << 20;

pub struct Targets {
    /// The folder that holds them, or that holds their list.
    base: PathBuf,
    /// Distinct, and in the order of the results.
    names: Vec<Box<Path>>,
    /// What else the folder holds that might have been meant as a target, in order of name.
    pub left_out: Vec<PathBuf>,
}

/// The targets of one shard.
pub(crate) struct Share<'t> {
    pub names: Vec<&'t Path>,
    /// The same for all shards, if they divided the same targets.
    pub input: Digest,
}

impl Targets {
    /// `input` is a folder of targets, or a list of them.
    pub fn find(input: &Path, out: &Folder) -> Result<Self> {
        let find = || {
            let mut left_out = Vec::new();
            let (base, mut names) = if fs::metadata(input)?.is_dir() {
                (path::absolute(input)?, in_folder(input, out, &mut left_out)?)
            } else {
                let base = path::absolute(input)?.parent().unwrap_or(input).to_owned();
                let names = in_list(input, &base)?;
                (base, names)
            };
            left_out.sort_unstable();
            names.sort_unstable_by(|a, b| (a.to_string_lossy(), a).cmp(&(b.to_string_lossy(), b)));
            names.dedup();
            anyhow::Ok(Self { base, names, left_out })
        };
        find().with_context(|| format!("cannot take targets from {}", input.display()))
    }

    /// A list's paths start at the list or else, as `find` prints them, at the working directory.
    pub(crate) fn path(&self, name: &Path) -> PathBuf {
        let beside = self.base.join(name);
        if beside.symlink_metadata().is_ok() { beside } else { path::absolute(name).unwrap_or(beside) }
    }

    pub(crate) fn share(&self, shard: Shard) -> Share<'_> {
        let mut share = Share { names: Vec::new(), input: Digest::default() };
        for name in &self.names {
            let key = if shard == Shard::WHOLE { Digest::default() } else { self.key(name) };
            let [so_far, content] = [share.input, key].map(|digest| digest.number().to_le_bytes());
            share.input = Digest::of([&so_far, name.to_string_lossy().as_bytes(), &content]);
            if shard.owns(key) {
                share.names.push(name);
            }
        }
        share
    }

    /// A file goes by its content, so that all its copies fall to one shard. Anything else goes by its name.
    fn key(&self, name: &Path) -> Digest {
        let path = self.path(name);
        let is_small_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let content = is_small_file.then(|| fs::read(&path).ok()).flatten();
        Digest::of([content.unwrap_or_else(|| name.to_string_lossy().as_bytes().to_owned())])
    }
}

fn is_source_or_bundle(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sol") || ending.eq_ignore_ascii_case("json"))
}

fn in_folder(folder: &Path, out: &Folder, left_out: &mut Vec<PathBuf>) -> Result<Vec<Box<Path>>> {
    let out = out.root().canonicalize().or_else(|_| std::path::absolute(out.root()))?;
    let depth = out.strip_prefix(folder.canonicalize()?).ok().map(|inner| inner.components().count());
    ensure!(depth != Some(0), "it is also --out; name another folder for the results");
    // The folder between the two would be a target of the next run.
    ensure!(depth.is_none_or(|depth| depth == 1), "--out lies deep inside it; put --out directly in it, or elsewhere");
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        let holds_results =
            path.is_dir() && (path.canonicalize().is_ok_and(|it| it == out) || Folder::holds_batch(&path));
        let is_hidden = name.as_encoded_bytes().starts_with(b".");
        if !is_hidden && !holds_results && (is_source_or_bundle(&path) || path.is_dir()) {
            names.push(PathBuf::from(name).into());
        } else if !holds_results && name != ".git" {
            left_out.push(name.into());
        }
    }
    ensure!(!names.is_empty(), "it holds no .sol file, .json bundle or folder");
    Ok(names)
}

fn in_list(list: &Path, base: &Path) -> Result<Vec<Box<Path>>> {
    ensure!(!is_source_or_bundle(list), "name a folder, or a list with a path a line; `miesc scan` takes one file");
    let metadata = list.metadata()?;
    // A pipe could not be read again by a resumed run, or by the tasks of a cluster.
    ensure!(metadata.is_file() && metadata.len() <= MAX_LIST_BYTES, "a list must be a plain file of at most 256 MB");
    let text = SourceText::decode(&fs::read(list)?);
    ensure!(!text.as_str().contains('\0'), "it is not text; a list has a path a line");
    let tidy = |entry: &str| {
        // On Unix a backslash can also be part of a name.
        let is_as_written = !entry.contains('\\') || base.join(entry).exists() || Path::new(entry).exists();
        let entry = if is_as_written { entry.to_owned() } else { entry.replace('\\', "/") };
        Path::new(entry.trim_start_matches("./")).components().collect::<PathBuf>()
    };
    let paths = path_list::entries(text.as_str()).map(tidy).filter(|path| !path.as_os_str().is_empty());
    let names: Vec<Box<Path>> = paths.map(Into::into).collect();
    ensure!(!names.is_empty(), "the list is empty");
    Ok(names)
}
