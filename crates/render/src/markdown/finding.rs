//! A section of the client report's findings.

use miesc_findings::{Balance, Evidence, EvidenceLevel, Finding, Location, Report};

use super::escape::{code, code_block, prose, sentence};
use super::{Page, at, place};
use crate::document::Section;
use crate::prose::is_web_address;
use crate::wording::{models_words, remarks};

pub(super) fn section(page: &mut Page, report: &Report, section: &Section) {
    let findings: Vec<_> = section.findings.iter().map(|&index| &report.findings[index]).collect();
    let first = findings[0];
    page.heading(3, &format!("{} {}", section.label, first.title));
    let classes = &first.classifications;
    let tags: Vec<_> = [&classes.swc_id, &classes.cwe_id, &classes.owasp].into_iter().flatten().cloned().collect();
    let tags = (!tags.is_empty()).then(|| format!("**Class:** {}", sentence(&tags.join(", "))));
    let severity = format!("**Severity:** {}", first.severity);
    if !section.in_full {
        page.list([Some(severity), tags].into_iter().flatten());
        page.add(prose(&first.description));
        let row = |finding: &&Finding| {
            let others = finding.related.iter().map(|it| format!(", {}", at(&it.location)));
            [place(finding) + &others.collect::<String>(), sentence(&finding.message), code(&finding.id)]
        };
        page.table(["Where", "What", "Id"], findings.iter().map(row));
        return labelled(page, "Recommendation", &first.recommendation);
    }

    let is_own = first.is_written_by_auditor();
    let source = match is_own {
        true => "the auditor's review".to_owned(),
        false => format!("{}; reported by {}", first.evidence.level.name(), sentence(&first.detected_by.join(", "))),
    };
    let facts = [
        severity,
        format!("**Status:** {}", section.status),
        format!("**Where:** {}", place(first)),
        format!("**Evidence:** {source}"),
    ];
    page.list(facts.into_iter().chain(tags).chain([format!("**Id:** {}", code(&first.id))]));
    if !is_own {
        page.add(sentence(&first.message));
    }
    remarks(first).iter().chain(&models_words(first)).for_each(|remark| page.add(sentence(remark)));
    page.add(prose(&first.description));
    if !first.location.code_snippet.is_empty() {
        page.add(code_block(&excerpt(report, &first.location)));
    }
    page.list(first.related.iter().map(|related| format!("{}: {}", at(&related.location), sentence(&related.note))));
    proof(page, &first.evidence);
    labelled(page, "Recommendation", &first.recommendation);
    if let Some(triage) = &first.triage {
        labelled(page, "Auditor's note", triage.note.as_deref().unwrap_or_default());
        labelled(page, "Client's response", triage.response.as_deref().unwrap_or_default());
    }
    let links: Vec<_> =
        first.references.iter().filter(|url| is_web_address(url)).map(|url| format!("<{url}>")).collect();
    if !links.is_empty() {
        page.add(format!("References: {}", links.join(", ")));
    }
}

fn labelled(page: &mut Page, label: &str, markdown: &str) {
    if !markdown.is_empty() {
        page.heading(4, label);
        page.add(prose(markdown));
    }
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
fn excerpt(report: &Report, at: &Location) -> Vec<String> {
    const AROUND: u32 = 4;
    let file = report.sources.binary_search_by(|file| file.path.cmp(&at.file)).ok().map(|index| &report.sources[index]);
    let mut excerpts = file.into_iter().flat_map(|file| &file.excerpts);
    let lines: Vec<(u32, &str)> =
        match excerpts.find(|it| at.line.checked_sub(it.line).is_some_and(|n| (n as usize) < it.lines.len())) {
            Some(excerpt) => (excerpt.line..).zip(excerpt.lines.iter().map(String::as_str)).collect(),
            None => (at.line..).zip(at.code_snippet.lines()).collect(),
        };
    let near = lines.into_iter().filter(|(number, _)| number + AROUND >= at.line && *number <= at.end_line + AROUND);
    let width = (at.end_line + AROUND).to_string().len();
    let mark = |number| if (at.line..=at.end_line).contains(&number) { '>' } else { ' ' };
    near.map(|(number, text)| format!("{} {number:width$}  {text}", mark(number)).trim_end().to_owned()).collect()
}
