//! Asks the built-in rules what they make of one line.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use miesc_project::{File, Project};
use miesc_views::why::Why;

use crate::Run;

/// A line of source, as users write it: `src/Vault.sol:42`.
#[derive(Clone, Debug)]
pub struct SourceLine {
    file: PathBuf,
    line: u32,
}

impl FromStr for SourceLine {
    type Err = String;

    /// A column after the line is ignored, so that a place can be copied from a report.
    fn from_str(text: &str) -> Result<Self, String> {
        let split = |text: &str| {
            let (file, number) = text.rsplit_once(':')?;
            Some((file.to_owned(), number.parse::<u32>().ok()?))
        };
        let (file, line) = split(text).ok_or("give a file and a line, as src/Vault.sol:42")?;
        let (file, line) = split(&file).unwrap_or((file, line));
        Ok(Self { file: file.into(), line })
    }
}

impl SourceLine {
    /// The file by its path from the working directory, or by the name that reports give it.
    fn file_in<'p>(&self, project: &'p Project) -> Option<&'p File> {
        let real = self.file.canonicalize().ok();
        let on_disk = project.files.iter().find(|file| real.is_some() && file.disk_path == real);
        on_disk.or_else(|| project.file_at(self.file.to_str()?))
    }
}

impl Run {
    pub fn why(&self, asked: &SourceLine) -> Result<Why> {
        let cx = miesc_engine::Context::new(Arc::new(self.project()?));
        let name = asked.file.display();
        let file =
            asked.file_in(cx.project()).with_context(|| format!("{name} is not among the files that were scanned"))?;
        ensure!(file.in_scope, "{name} is out of scope, so nothing is reported in it; name it as a PATH to scan it");
        let lines = file.source.line_count();
        ensure!((1..=lines).contains(&asked.line), "{name} has no line {}; its last is {lines}", asked.line);
        // The pool's threads have the stack that the analysis needs.
        Ok(rayon::scope(|_| miesc_rules::why(cx.model(), file, asked.line)))
    }
}
