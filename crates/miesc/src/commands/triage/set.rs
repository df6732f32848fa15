//! `miesc triage set` and `miesc triage clear`, for one finding or many. Either changes all of them, or none.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use miesc_findings::triage::{Edit, WriteUp, objection_to_duplicate};
use miesc_findings::{Decision, Finding, Report};

use super::desk::Located;
use super::select::Selection;
use super::{Desk, Words, read_write_up, tell, unknown};
use crate::output;

#[derive(Args)]
pub(super) struct SetArgs {
    /// The findings' ids or their first digits, then the decision
    /// [possible values: confirmed, false-positive, accepted, fixed]
    #[arg(value_name = "ID|DECISION", value_delimiter = ',')]
    names: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    /// Let --rule and --in replace the decisions and words that findings already have
    #[arg(long)]
    overwrite: bool,
    /// Close them as repeating this finding, for as long as that is reported
    #[arg(long, value_name = "ID")]
    duplicate_of: Option<String>,
    /// Take the title, description, recommendation and response from Markdown, as `show` prints it; - is standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    words: Words,
}

#[derive(Args)]
pub(super) struct ClearArgs {
    /// The findings' ids, or their first digits
    #[arg(value_name = "ID", value_delimiter = ',')]
    ids: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

pub(super) fn set(desk: &Desk, args: SetArgs) -> Result<()> {
    let SetArgs { names, selection, overwrite, duplicate_of, from, words } = args;
    let (ids, decision) = ids_and_decision(names, duplicate_of.is_some())?;
    ensure!(!ids.is_empty() || !selection.is_empty(), "name findings by their ids, or with --rule or --in");
    let written = from.as_deref().map(read_write_up).transpose()?.unwrap_or_default();
    let reports = desk.reports()?;
    let (mut findings, gone) = named(desk, &reports, &ids)?;
    let current = match findings[..] {
        [(_, only)] if selection.is_empty() => WriteUp::of(only),
        _ => WriteUp::default(),
    };
    let edit = Edit { decision, ..words.over(written.into_edit(&current)) };
    ensure!(edit != Edit::default() || from.is_some(), "give a decision, or a flag such as --severity or --response");

    let original = duplicate_of.map(|id| desk.find(&reports, &id)?.with_context(|| unknown(&id))).transpose()?;
    let mut selected = selection.of(desk, &reports[0])?;
    selected.retain(|it| !findings.iter().chain(&original).any(|(_, named)| named.id == it.id));
    let spared = selected.extract_if(.., |finding| !overwrite && edit.overwrites(finding)).count();
    findings.extend(selected.into_iter().map(|finding| (&reports[0], finding)));
    if let Some((_, original)) = original
        && let Some(objection) = findings.iter().find_map(|(_, it)| objection_to_duplicate(it, original))
    {
        bail!(objection);
    }

    desk.record_all(&findings, &gone, original, &edit)?;
    let changed: Vec<_> = findings.iter().map(|(_, finding)| &finding.id).chain(&gone).collect();
    tell(desk, &name_of(&changed), decision.map_or("updated", Decision::name));
    if spared > 0 {
        output::tell(&format!(
            "Left as they were, having a decision or words already: {spared}. --overwrite replaces those."
        ));
    }
    Ok(())
}

pub(super) fn clear(desk: &Desk, ClearArgs { ids, selection }: ClearArgs) -> Result<()> {
    ensure!(!ids.is_empty() || !selection.is_empty(), "name findings by their ids, or with --rule or --in");
    let reports = desk.reports()?;
    let mut entries = BTreeSet::new();
    for id in &ids {
        let finding = desk.find(&reports, id)?.map(|(_, finding)| finding);
        entries.insert(desk.entry_id(finding, id)?.with_context(|| format!("nothing is recorded for {id}"))?);
    }
    // Clearing removes a finding of the auditor's own for good, so that takes its id.
    let selected = selection.of(desk, &reports[0])?.into_iter().filter(|finding| !finding.is_written_by_auditor());
    entries.extend(selected.filter_map(|finding| Some(finding.triage.as_ref()?.entry.clone())));
    desk.update(|ledger, _| ledger.entries.retain(|id, _| !entries.contains(id)))?;
    tell(desk, &name_of(&entries.iter().collect::<Vec<_>>()), "cleared");
    Ok(())
}

fn ids_and_decision(mut names: Vec<String>, is_duplicate: bool) -> Result<(Vec<String>, Option<Decision>)> {
    let is_id = |name: &str| {
        let name = name.trim().to_ascii_lowercase();
        name.starts_with("miesc-") || name.trim_end_matches('+').chars().all(|c| c.is_ascii_hexdigit())
    };
    let decision = match names.pop_if(|last| !is_id(last)) {
        Some(word) if word == Decision::Duplicate.name() => {
            ensure!(is_duplicate, "say of which finding, with --duplicate-of ID");
            None
        }
        Some(word) => match word.parse() {
            Ok(decision) => Some(decision),
            Err(expected) => bail!("`{word}` is neither an id nor a decision; {expected}"),
        },
        None => None,
    };
    ensure!(decision.is_none() || !is_duplicate, "--duplicate-of is a decision by itself; leave the other out");
    Ok((names, decision.or(is_duplicate.then_some(Decision::Duplicate))))
}

/// The findings with these ids, and the entries of those that are no longer reported.
fn named<'r>(desk: &Desk, reports: &'r [Report], ids: &[String]) -> Result<(Vec<Located<'r>>, Vec<String>)> {
    let (mut findings, mut gone) = (Vec::<(&Report, &Finding)>::new(), Vec::new());
    for id in ids {
        match desk.find(reports, id)? {
            Some((_, finding)) if findings.iter().any(|(_, known)| known.id == finding.id) => {}
            Some(found) => findings.push(found),
            None => gone.push(desk.entry_id(None, id)?.with_context(|| unknown(id))?),
        }
    }
    Ok((findings, gone))
}

fn name_of(ids: &[&String]) -> String {
    match ids {
        [only] => (*only).clone(),
        all => format!("{} findings", all.len()),
    }
}
