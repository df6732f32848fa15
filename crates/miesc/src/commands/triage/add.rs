//! `miesc triage add`: a finding that the auditor made.

use std::collections::btree_map;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use miesc_findings::triage::{Entry, Site, Verdict, WriteUp};
use miesc_findings::{Evidence, EvidenceLevel, catalog};
use miesc_project::File;

use super::{Desk, Words, read_write_up, tell};
use crate::output;

#[derive(Args)]
pub(super) struct AddArgs {
    /// Markdown: `# Title`, the description, then `## Recommendation` and `## Response`; - is standard input
    file: Option<PathBuf>,
    /// The code that it is about [default: the project as a whole]
    #[arg(long, visible_alias = "location", value_name = "FILE:LINE[-LINE]", value_parser = lines_of_file)]
    at: Option<(PathBuf, RangeInclusive<u32>)>,
    /// Its weakness, as `miesc rules` lists them
    #[arg(long = "type", value_name = "WEAKNESS", default_value = catalog::UNCLASSIFIED)]
    weakness: String,
    /// A Foundry test of the finding. It is judged as by `miesc prove`, and its verdict is attached
    #[arg(long, value_name = "TEST.sol")]
    proof: Option<PathBuf>,
    /// With --proof, run only the tests that have this in their name
    #[arg(long = "match", value_name = "NAME", requires = "proof")]
    matching: Option<String>,
    #[command(flatten)]
    words: Words,
}

pub(super) fn run(desk: &Desk, AddArgs { file, at, weakness, proof, matching, words }: AddArgs) -> Result<()> {
    let weakness =
        catalog::get(&weakness).with_context(|| format!("there is no weakness `{weakness}`; see `miesc rules`"))?;
    let written = file.as_deref().map(read_write_up).transpose()?.unwrap_or_default();
    let edit = words.over(written.into_edit(&WriteUp::default()));
    let title = edit.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
    let title = title.context("the finding needs a title: start its file with `# Title`, or pass --title")?;
    let severity = edit.severity.context("the finding needs a --severity")?;
    let place = at.map(|(path, lines)| anyhow::Ok((source_file(desk, &path)?, lines))).transpose()?;
    let site = place.clone().map(|(file, lines)| site(desk, file, lines)).transpose()?;
    let trials = proof.map(|test| desk.prove(test, matching)).transpose()?;
    let verdict = trials.map(|trials| Verdict::of(&trials, place.map(|(file, lines)| (file.path.as_str(), lines))));

    let mut entry = Entry { proof: verdict.clone(), ..Entry::own(title, severity, weakness, site) };
    let (id, own) = (entry.id.clone(), entry.clone());
    let is_added = desk.update(|ledger, now| {
        let btree_map::Entry::Vacant(free) = ledger.entries.entry(entry.id.clone()) else { return false };
        entry.edit(edit, now);
        free.insert(entry);
        true
    })?;
    ensure!(is_added, "{id} has that title and place already; change it with `miesc triage set {id}`");
    match verdict.map(|verdict| verdict.evidence) {
        None => tell(desk, &id, "added"),
        Some(Evidence { level: EvidenceLevel::Proven, .. }) => {
            desk.home.vouch_for([own].iter());
            tell(desk, &id, "added as proven");
        }
        Some(Evidence { outcome, .. }) => {
            output::tell_warning(&outcome.unwrap_or_default());
            tell(desk, &id, "added, and not proven");
        }
    }
    output::print(&format!("{id}\n"))
}

fn source_file<'d>(desk: &'d Desk, path: &Path) -> Result<&'d File> {
    let ((project, _), real) = (desk.scan()?, path.canonicalize().ok());
    let file = project.files.iter().find(|file| real.is_some() && file.disk_path == real);
    let file = file.or_else(|| project.file_at(path.to_str()?));
    file.with_context(|| format!("{} is not a Solidity file of the project", path.display()))
}

fn site(desk: &Desk, file: &File, lines: RangeInclusive<u32>) -> Result<Site> {
    let (project, report) = desk.scan()?;
    let has_them = *lines.end() <= file.source.line_count();
    let site = has_them.then(|| Site::new(project, file, lines, &report.provenance)).flatten();
    site.with_context(|| format!("{} has no code on those lines", file.path))
}

fn lines_of_file(text: &str) -> Result<(PathBuf, RangeInclusive<u32>), &'static str> {
    let parse = || {
        let (path, lines) = text.rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let lines = first.parse().ok().filter(|first| *first > 0)?..=last.parse().ok()?;
        (!lines.is_empty()).then(|| (path.into(), lines))
    };
    parse().ok_or("expected a file and its lines, as in src/Bank.sol:20 or src/Bank.sol:20-24")
}
