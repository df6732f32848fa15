//! A section of the client report's findings.

use std::collections::BTreeMap;

use miesc_findings::{Balance, Evidence, EvidenceLevel, Finding, Location, Report};

use super::escape::{code, code_block, prose, sentence};
use super::{Page, at};
use crate::document::Section;
use crate::prose::is_web_address;
use crate::wording::{count, place};

pub(super) fn section(page: &mut Page, report: &Report, section: &Section<'_>) {
    let lead = section.lead();
    opening(page, section);
    page.add(prose(&lead.description));
    if section.in_full {
        if !lead.location.code_snippet.is_empty() {
            page.add(code_block(&excerpt(report, &lead.location)));
        }
        page.list(lead.related.iter().map(|it| format!("{}: {}", at(&it.location), sentence(&it.note))));
        proof(page, &lead.evidence);
    }
    if let Some((test, attack)) = lead.evidence.test.as_ref().zip(section.attack) {
        page.heading(4, "Test");
        page.add(format!("The attack, from the Foundry test {}:", code(&test.file)));
        page.add(code_block(&attack.lines().map(str::to_owned).collect::<Vec<_>>()));
    }
    page.prose(4, "Recommendation", Some(&lead.recommendation));
    answers(page, section);
    let links: Vec<_> =
        lead.references.iter().filter(|url| is_web_address(url)).map(|url| format!("<{url}>")).collect();
    if section.in_full && !links.is_empty() {
        page.add(format!("References: {}", links.join(", ")));
    }
}

/// Without the code and the advice, for what is gone or is not put to the client as a finding.
pub(super) fn brief(page: &mut Page, section: &Section<'_>) {
    opening(page, section);
    if section.lead().is_suggestion() {
        proof(page, &section.lead().evidence);
    }
    answers(page, section);
}

fn opening(page: &mut Page, section: &Section<'_>) {
    page.heading(3, &format!("{} {}", section.label, section.title));
    let rank = [("Severity", section.severity.to_string()), ("Status", section.status.to_owned())];
    page.facts(&[&rank[..], &section.facts].concat());
    if !section.in_full {
        let row = |finding: &&Finding| {
            let others = finding.related.iter().map(|it| format!(", {}", at(&it.location)));
            [sentence(&place(finding)) + &others.collect::<String>(), sentence(&finding.message), code(&finding.id)]
        };
        page.table(["Where", "What", "Id"], section.members.iter().map(row));
    } else if let Some(message) = section.message {
        page.add(sentence(message));
    }
    section.remarks.iter().for_each(|remark| page.add(sentence(remark)));
}

fn answers(page: &mut Page, section: &Section<'_>) {
    page.prose(4, "Note", section.note);
    page.prose(4, "Client's response", section.response);
}

fn proof(page: &mut Page, evidence: &Evidence) {
    if evidence.trace.is_empty() {
        return;
    }
    page.heading(4, if evidence.level == EvidenceLevel::Proven { "Proof" } else { "Counterexample" });
    let steps = evidence.trace.iter().zip(1..).map(|(step, n)| format!("{n}. {}", sentence(&step.description)));
    page.add(steps.collect::<Vec<_>>().join("\n"));
    evidence.outcome.iter().for_each(|outcome| page.add(sentence(outcome)));
    let row = |it: &Balance| [&it.account, &it.asset, &it.before, &it.after].map(|cell| sentence(cell));
    page.table(["Account", "Asset", "Before", "After"], evidence.balances.iter().map(row));
    if !evidence.assumptions.is_empty() {
        page.add("The replay assumes:".to_owned());
        page.list(evidence.assumptions.iter().map(|assumption| sentence(assumption)));
    }
}

/// The lines around a place, numbered, with its own marked.
pub(crate) fn excerpt(report: &Report, at: &Location) -> Vec<String> {
    const AROUND: u32 = 4;
    let file = report.sources.binary_search_by(|file| file.path.cmp(&at.file)).ok().map(|index| &report.sources[index]);
    let mut excerpts = file.into_iter().flat_map(|file| &file.excerpts);
    let mut lines: BTreeMap<u32, &str> = (at.line..).zip(at.code_snippet.split('\n')).collect();
    if let Some(around) =
        excerpts.find(|it| at.line.checked_sub(it.line).is_some_and(|n| (n as usize) < it.lines.len()))
    {
        lines.extend((around.line..).zip(around.lines.iter().map(String::as_str)));
    }
    lines.retain(|number, _| number + AROUND >= at.line && *number <= at.end_line + AROUND);
    let missing = lines.last_key_value().map_or(0, |(last, _)| at.end_line.saturating_sub(*last));
    let width = (at.end_line + AROUND).to_string().len();
    let mark = |number| if (at.line..=at.end_line).contains(&number) { '>' } else { ' ' };
    let shown = lines.into_iter().map(|(number, text)| format!("{} {number:width$}  {text}", mark(number)));
    let cut = (missing > 0).then(|| format!("> {:width$}  ... and {}", "", count(missing as usize, "more line")));
    shown.map(|line| line.trim_end().to_owned()).chain(cut).collect()
}
