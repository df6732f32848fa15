//! Running a tool on many files at once, so that one which crashes it does not cost the others.

use std::collections::BTreeSet;

use miesc_engine::{Context, Error};
use miesc_syntax::FileId;
use miesc_syntax::ast::Item;
use miesc_toolchain::{Program, Result};

/// Enough to corner a few bad files among hundreds. After that the tool is taken to be at fault.
const MOST_RETRIES: usize = 24;

/// The account of which files one analyzer examined.
pub(crate) struct Batches<'a> {
    pub cx: &'a Context,
    tool: &'static str,
    retries_left: usize,
    examined_any: bool,
    first_failure: Option<String>,
    notes: BTreeSet<String>,
}

impl<'a> Batches<'a> {
    pub(crate) fn new(cx: &'a Context, tool: &'static str) -> Self {
        Self { cx, tool, retries_left: MOST_RETRIES, examined_any: false, first_failure: None, notes: BTreeSet::new() }
    }

    /// Calls `analyze` on `files`, and on each half whenever the tool malfunctions.
    /// `analyze` returns the files that the tool refused, with the reasons.
    pub(crate) fn run(
        &mut self,
        files: &[FileId],
        analyze: &impl Fn(&[FileId]) -> Result<Vec<(FileId, String)>>,
    ) -> Result<()> {
        match analyze(files) {
            Ok(refused) => {
                for &file in files {
                    match refused.iter().find(|(refused, _)| *refused == file) {
                        Some((_, reason)) => self.leave_out(file, reason.clone()),
                        None => self.examined(file),
                    }
                }
            }
            Err(error) if !error.is_malfunction() => return Err(error),
            Err(_) if files.len() > 1 && self.retries_left > 0 => {
                self.retries_left -= 1;
                let (first, second) = files.split_at(files.len() / 2);
                self.run(first, analyze)?;
                self.run(second, analyze)?;
            }
            Err(error) => {
                let reason =
                    format!("{error}; leave the file out with --exclude, or the tool with --skip {}", self.tool);
                files.iter().for_each(|&file| self.leave_out(file, reason.clone()));
            }
        }
        Ok(())
    }

    pub(crate) fn leave_out(&mut self, file: FileId, reason: String) {
        self.first_failure.get_or_insert_with(|| format!("{}: {reason}", self.cx.project().file(file).path));
        self.cx.file_not_examined(file, reason);
    }

    /// Adds a remark to the report, once.
    pub(crate) fn note(&mut self, note: String) {
        if self.notes.insert(note.clone()) {
            self.cx.note(note);
        }
    }

    pub(crate) fn note_confinement(&mut self, name: &str, program: &Program) {
        if let Some(reason) = program.confinement().why_unconfined() {
            self.note(format!("{name} ran unconfined: {reason}"));
        }
    }

    /// A tool that examined no file at all has failed.
    pub(crate) fn finish(self) -> std::result::Result<(), Error> {
        self.first_failure.filter(|_| !self.examined_any).map_or(Ok(()), |reason| Err(Error::Failed(reason)))
    }

    fn examined(&mut self, file: FileId) {
        self.examined_any = true;
        self.cx.functions_examined(functions_in(&self.cx.project().file(file).unit.items));
    }
}

fn functions_in(items: &[Item]) -> usize {
    let count = |item: &Item| match item {
        Item::Contract(contract) => functions_in(&contract.items),
        Item::Function(function) => function.body.is_some().into(),
        _ => 0,
    };
    items.iter().map(count).sum()
}
