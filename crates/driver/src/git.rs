//! Reads a git repository. Its configuration is untrusted, so only commands that run no hook, filter or fetch are used.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use miesc_project::Project;
use miesc_syntax::SourceText;

const CANNOT_RUN: &str = "cannot run git; install it";

pub(crate) struct Repository {
    pub root: PathBuf,
}

/// A file, link or submodule of a commit.
pub(crate) struct TreeEntry {
    pub kind: EntryKind,
    pub object: String,
    /// From the root, and never leading out of it.
    pub path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Link,
    Submodule,
}

/// The root of the git repository that holds `folder`.
pub fn repository_around(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

impl Repository {
    pub(crate) fn around(folder: &Path) -> Option<Self> {
        repository_around(folder).map(|root| Self { root })
    }

    fn git(&self, args: &[&str]) -> Command {
        tracing::info!(program = "git", ?args, folder = %self.root.display(), "starting a process");
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.root).args(args).stdin(Stdio::null());
        git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_NO_REPLACE_OBJECTS", "1")]);
        // A hook's environment would turn every submodule into the repository that is being committed to.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git
    }

    /// `None` if git answers no, and an error if it complains.
    fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.git(args).output().context(CANNOT_RUN)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success() || complaint.is_empty(), "git says: {}", complaint.trim());
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned()))
    }

    pub(crate) fn commit(&self, name: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    }

    /// Where the checked-out history parts from that of `commit`.
    pub(crate) fn fork_point(&self, commit: &str) -> Option<String> {
        self.ask(&["merge-base", commit, "HEAD"]).ok().flatten()
    }

    pub(crate) fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let listing = self.ask(&["ls-tree", "-r", "-z", "--full-tree", commit])?.unwrap_or_default();
        let entry = |line: &str| {
            let (about, path) = line.split_once('\t')?;
            let kind = match about.get(..6)? {
                "120000" => EntryKind::Link,
                "160000" => EntryKind::Submodule,
                _ => EntryKind::File,
            };
            let stays_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            stays_inside.then_some(TreeEntry { kind, object: about.rsplit(' ').next()?.to_owned(), path: path.into() })
        };
        Ok(listing.split('\0').filter_map(entry).collect())
    }

    /// Hands each entry's content to `take`, one at a time.
    pub(crate) fn read(
        &self,
        entries: &[&TreeEntry],
        mut take: impl FnMut(&TreeEntry, &mut dyn Read) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut git = self.git(&["cat-file", "--batch"]);
        let mut git =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context(CANNOT_RUN)?;
        let (mut requests, answers) = git.stdin.take().zip(git.stdout.take()).context(CANNOT_RUN)?;
        let mut answers = BufReader::new(answers);
        let result = entries.iter().try_for_each(|entry| {
            requests.write_all(format!("{}\n", entry.object).as_bytes())?;
            let mut header = String::new();
            answers.read_line(&mut header)?;
            let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
            let mut content = (&mut answers).take(size.with_context(|| format!("git lacks {}", entry.path.display()))?);
            take(entry, &mut content)?;
            std::io::copy(&mut content, &mut std::io::sink())?;
            answers.read_exact(&mut [0])?;
            Ok(())
        });
        drop((requests, answers));
        git.wait()?;
        result
    }

    /// Where the project's paths start. This needs no git.
    pub(crate) fn locate(&self, project: &Project) -> miesc_findings::Repository {
        let folder = project.base.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let folder = folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        miesc_findings::Repository { folder, ..Default::default() }
    }

    /// The checked-out commit, and whether the files in scope differ from it by more than their line endings.
    pub(crate) fn state(&self, project: &Project) -> Result<(String, bool)> {
        let commit = self.commit("HEAD")?.context("there is no commit")?;
        let inside =
            |file: &'_ miesc_project::File| Some(file.disk_path.as_ref()?.strip_prefix(&self.root).ok()?.to_owned());
        let mut unseen: std::collections::HashMap<_, _> = project.files_in_scope().map(|it| (inside(it), it)).collect();
        let tree = self.tree(&commit)?;
        let in_scope: Vec<_> = tree.iter().filter(|entry| unseen.contains_key(&Some(entry.path.clone()))).collect();
        let mut differs = false;
        self.read(&in_scope, |entry, content| {
            let mut bytes = Vec::new();
            content.take(miesc_project::MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            let (committed, file) = (SourceText::decode(&bytes), unseen.remove(&Some(entry.path.clone())));
            differs |= file.is_none_or(|file| file.source.as_str().lines().ne(committed.as_str().lines()));
            Ok(())
        })?;
        Ok((commit, differs || !unseen.is_empty()))
    }
}
