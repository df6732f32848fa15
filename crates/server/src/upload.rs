//! An uploaded folder. It is written to a private scratch folder, so that it loads exactly as it would on disk.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use miesc_findings::Report;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::problem::Problem;
use crate::request::{MAX_FILES, MAX_NAME_BYTES};

/// Sources, settings and data. No program is taken, since some analyzers run the tests that they find.
const ENDINGS: [&str; 8] = ["sol", "json", "jsonl", "toml", "txt", "md", "yml", "yaml"];

pub(crate) type Files = BTreeMap<String, Content>;

/// A file's text or, if that is not UTF-8, its bytes.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a file is its text, or an object with its bytes as `base64`")]
#[schemars(inline)]
pub(crate) enum Content {
    Text(String),
    Bytes { base64: String },
}

/// The folder is deleted when this is dropped.
pub(crate) struct Unpacked {
    _scratch: TempDir,
    /// A real path.
    pub root: PathBuf,
    /// What to audit, from `root`. One file is named, since it may be a bundle.
    pub target: String,
}

impl Unpacked {
    pub(crate) fn new(files: &Files) -> Result<Self, Problem> {
        let target = match Vec::from_iter(files.keys())[..] {
            [] => return Err(Problem::invalid("`files` holds no file")),
            [only] => only.clone(),
            _ if files.len() > MAX_FILES => {
                return Err(Problem::too_large(format!("{} files is over the limit of {MAX_FILES}", files.len())));
            }
            _ => ".".to_owned(),
        };
        files.keys().try_for_each(|name| check_name(name))?;
        let (scratch, root) =
            private_folder().map_err(|error| Problem::internal(format!("cannot make a scratch folder: {error}")))?;
        for (name, content) in files {
            let refusal = |cause: String| Problem::invalid(format!("cannot take the file {name}: {cause}"));
            let written = match content {
                Content::Text(text) => create(&root.join(name), text.as_bytes()),
                Content::Bytes { base64 } => {
                    create(&root.join(name), &BASE64_STANDARD.decode(base64).map_err(|it| refusal(it.to_string()))?)
                }
            };
            written.map_err(|error| refusal(error.to_string()))?;
        }
        Ok(Self { _scratch: scratch, root, target })
    }

    /// Has paths start at the upload, as they do for the command line in that folder.
    pub(crate) fn relative(&self, text: &str) -> String {
        // Some names start at the server's working directory, if that holds the scratch folder.
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let roots = [&*self.root, self.root.strip_prefix(here).unwrap_or(&self.root)].map(Path::to_string_lossy);
        let without =
            |text: String, root: &Cow<str>| text.replace(&format!("{root}{MAIN_SEPARATOR}"), "").replace(&**root, ".");
        roots.iter().fold(text.to_owned(), without)
    }

    /// Takes the scratch folder out of all that the report says.
    pub(crate) fn leave(&self, report: &mut Report) {
        let Report { provenance, coverage, analyzers, .. } = report;
        provenance.repository = None;
        let exclusions = coverage.exclusions.iter_mut().flat_map(|it| [&mut it.origin, &mut it.reason]);
        let problems = coverage.problems.iter_mut().flat_map(|it| [&mut it.file, &mut it.reason]);
        let gaps = coverage.gaps.iter_mut().map(|gap| &mut gap.reason);
        let notes = analyzers.iter_mut().flat_map(|run| run.notes.iter_mut().chain(&mut run.reason));
        let files = provenance.settings_files.iter_mut().chain(&mut provenance.triage_file);
        for text in files.chain(exclusions).chain(problems).chain(gaps).chain(notes) {
            *text = self.relative(text);
        }
    }
}

fn check_name(name: &str) -> Result<(), Problem> {
    let is_plain = |part: &str| {
        !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git") && !part.contains(['\\', ':', '\0'])
    };
    if name.len() > MAX_NAME_BYTES || !name.split('/').all(is_plain) {
        return Err(Problem::invalid(format!("{name:.200} is no path within a folder, such as src/Bank.sol")));
    }
    let file = name.rsplit('/').next().unwrap_or_default();
    let ending = file.rsplit_once('.').map_or("", |(_, ending)| ending);
    if !ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)) && !miesc_project::is_marker(file) {
        let endings = ENDINGS.join(", .");
        return Err(Problem::invalid(format!("{name} is neither a framework's settings nor one of .{endings}")));
    }
    Ok(())
}

fn private_folder() -> io::Result<(TempDir, PathBuf)> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("miesc-").tempdir()?;
    // The search for settings, for a triage file and for a repository all end here. Git refuses an empty file.
    fs::write(scratch.path().join(".git"), "")?;
    let root = scratch.path().canonicalize()?;
    Ok((scratch, root))
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::File::create_new(path)?.write_all(bytes)
}
