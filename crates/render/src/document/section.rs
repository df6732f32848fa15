//! The findings as the client is told of them.

use std::collections::{BTreeMap, BTreeSet};

use miesc_findings::{Change, Decision, Finding, Overruled, Report, Severity, Standing};
use serde::{Serialize, Serializer};

use super::title;
use crate::wording::{models_words, place, qualified_name, suppression, technique, why_unchecked};

#[derive(Serialize)]
pub(crate) struct Chapters<'r> {
    pub findings: Vec<Section<'r>>,
    /// Gone from the code.
    pub fixed: Vec<Section<'r>>,
    pub not_rechecked: Vec<Section<'r>>,
    /// What rests on a language model's word alone.
    pub suggested: Vec<Section<'r>>,
    /// What was High or above before a comment or a triage file of the audited tree hid or lowered it.
    pub set_aside: Vec<Section<'r>>,
}

/// One finding in full, or the minor ones of one weakness as a list.
#[derive(Serialize)]
pub(crate) struct Section<'r> {
    /// As in `H-1`.
    pub label: String,
    pub title: String,
    pub severity: Severity,
    pub status: &'static str,
    /// Never empty.
    #[serde(serialize_with = "ids")]
    pub members: Vec<&'r Finding>,
    pub in_full: bool,
    pub facts: Vec<(&'static str, String)>,
    /// Unless the title says it all.
    pub message: Option<&'r str>,
    pub remarks: Vec<String>,
    /// Markdown.
    pub note: Option<&'r str>,
    /// Markdown.
    pub response: Option<&'r str>,
    /// The part of the proof's test that makes the attack.
    pub attack: Option<&'r str>,
}

fn ids<S: Serializer>(findings: &[&Finding], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.iter().map(|finding| &finding.id))
}

impl<'r> Chapters<'r> {
    pub(super) fn of(report: &'r Report) -> Self {
        let mut duplicates: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for finding in report.findings.iter().filter(|finding| finding.status == Standing::Duplicate) {
            let original = finding.triage.as_ref().and_then(|triage| triage.duplicate_of.as_deref());
            duplicates.entry(original.unwrap_or_default()).or_default().push(finding);
        }
        let writer = Writer { report, duplicates };
        let those = |all: &'r [Finding], wanted: fn(&Finding) -> bool| all.iter().filter(move |it| wanted(it));
        let set_aside = report.findings.iter().filter_map(|finding| writer.set_aside(finding));
        Self {
            findings: numbered(writer.grouped(those(&report.findings, was_reported)), None),
            fixed: numbered(writer.grouped(those(&report.fixed, was_reported)), Some('F')),
            not_rechecked: numbered(writer.grouped(those(&report.not_rechecked, was_reported)), Some('U')),
            suggested: numbered(
                those(&report.findings, Finding::is_suggestion).map(|it| writer.one(it)).collect(),
                Some('S'),
            ),
            set_aside: numbered(set_aside.collect(), Some('X')),
        }
    }
}

/// Whether it is, or before its fix was, one of the findings that a client is given.
pub(super) fn was_reported(finding: &Finding) -> bool {
    let is_left_out = |status| matches!(status, Standing::FalsePositive | Standing::Suppressed | Standing::Duplicate);
    let decision = finding.triage.as_ref().and_then(|triage| triage.decision);
    match finding.status {
        Standing::Fixed => !decision.is_some_and(|decision| is_left_out(decision.into())),
        status => !is_left_out(status) && !finding.is_suggestion(),
    }
}

/// With no `letter`, each severity is numbered under its own.
fn numbered(mut sections: Vec<Section<'_>>, letter: Option<char>) -> Vec<Section<'_>> {
    sections.sort_by_key(|section| std::cmp::Reverse(section.severity));
    let mut numbers = BTreeMap::new();
    for section in &mut sections {
        let letter = letter.map_or_else(|| format!("{:.1}", section.severity), String::from);
        let number = numbers.entry(letter.clone()).and_modify(|number| *number += 1).or_insert(1);
        section.label = format!("{letter}-{number}");
    }
    title::tell_apart(&mut sections);
    sections
}

impl<'r> Section<'r> {
    pub(crate) fn lead(&self) -> &'r Finding {
        self.members[0]
    }

    /// The id of its heading.
    pub(crate) fn anchor(&self) -> String {
        format!("paper-{}", self.label)
    }

    pub(crate) fn fact(&self, name: &str) -> Option<&str> {
        self.facts.iter().find(|(it, _)| *it == name).map(|(_, value)| value.as_str())
    }
}

struct Writer<'r> {
    report: &'r Report,
    /// By the id of the finding that they repeat.
    duplicates: BTreeMap<&'r str, Vec<&'r Finding>>,
}

impl<'r> Writer<'r> {
    fn grouped(&self, findings: impl Iterator<Item = &'r Finding>) -> Vec<Section<'r>> {
        let (mut groups, mut positions): (Vec<Vec<&Finding>>, _) = (Vec::new(), BTreeMap::new());
        for finding in findings {
            let alone = self.deserves_a_section(finding).then_some(&finding.id);
            let key =
                (finding.severity, &finding.weakness, status(finding), why_unchecked(self.report, finding), alone);
            let position = *positions.entry(key).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(finding);
        }
        groups.into_iter().map(|members| self.section(members)).collect()
    }

    /// Whether there is more to say of it than a row of a list can hold.
    fn deserves_a_section(&self, finding: &Finding) -> bool {
        let has_words = finding.triage.as_ref().is_some_and(|it| {
            let original = &it.original;
            [&it.note, &it.response, &original.title, &original.description, &original.recommendation]
                .iter()
                .any(|text| text.is_some())
                || it.impact.or(it.likelihood).is_some()
        });
        finding.severity >= Severity::Medium
            || has_words
            || finding.is_proven()
            || finding.is_written_by_auditor()
            || self.duplicates.contains_key(finding.id.as_str())
    }

    fn section(&self, members: Vec<&'r Finding>) -> Section<'r> {
        let lead = members[0];
        let alone = self.one(lead);
        if self.deserves_a_section(lead) {
            return alone;
        }
        let title = match members.len() {
            1 => alone.title.clone(),
            number => format!("{} in {number} places", lead.title),
        };
        let facts = classes(lead).map(|classes| ("Class", classes)).into_iter().collect();
        let remarks = why_unchecked(self.report, lead).into_iter().collect();
        Section { title, members, in_full: false, facts, remarks, ..alone }
    }

    fn one(&self, finding: &'r Finding) -> Section<'r> {
        let within = qualified_name(&finding.location).map(|name| format!(", in `{name}`")).unwrap_or_default();
        let repeats = self.duplicates.get(finding.id.as_str());
        let facts = [
            ("Where", Some(place(finding) + &within)),
            ("Also at", repeats.map(|all| all.iter().map(|it| place(it)).collect::<Vec<_>>().join(", "))),
            ("Impact", impact(finding)),
            ("Likelihood", likelihood(finding)),
            ("Found by", Some(self.found_by(finding))),
            ("Class", classes(finding)),
            ("Id", Some(format!("`{}`", finding.id))),
        ];
        let remarks = [suppression(finding), why_unchecked(self.report, finding), models_words(finding)];
        let test = finding.evidence.test.as_ref().map(|test| test.source.as_str());
        let title = title::of(finding);
        let adds_to_title = !title.to_lowercase().ends_with(finding.message.to_lowercase().trim_end_matches('.'));
        Section {
            label: String::new(),
            message: (adds_to_title && !finding.is_written_by_auditor()).then_some(&finding.message),
            title,
            severity: finding.severity,
            status: status(finding),
            members: vec![finding],
            in_full: true,
            facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            remarks: remarks.into_iter().flatten().collect(),
            note: note(finding),
            response: finding.triage.as_ref().and_then(|triage| triage.response.as_deref()),
            attack: test.map(|source| source[source.rfind("\ncontract ").unwrap_or(0)..].trim()),
        }
    }

    fn found_by(&self, finding: &Finding) -> String {
        let runs = self.report.analyzers.iter().filter(|run| finding.detected_by.contains(&run.name));
        let techniques: BTreeSet<_> = runs.map(|run| run.technique).collect();
        if finding.is_written_by_auditor() {
            "Manual review".to_owned()
        } else if techniques.is_empty() {
            finding.detected_by.join(", ")
        } else {
            let mut words = techniques.into_iter().map(technique).collect::<Vec<_>>().join(" and ");
            words[..1].make_ascii_uppercase();
            words
        }
    }

    fn set_aside(&self, finding: &'r Finding) -> Option<Section<'r>> {
        let severity = finding.analysed_severity().max(finding.severity);
        if severity < Severity::High {
            return None;
        }
        let by_file = self.decision_of_tree(finding).map(|it| format!("A triage file in the audited code {it}."));
        if by_file.is_none() && finding.status != Standing::Suppressed {
            return None;
        }
        let mut section = Section { severity, ..self.one(finding) };
        section.facts.retain(|(name, _)| matches!(*name, "Where" | "Id"));
        section.remarks.extend(by_file);
        Some(section)
    }

    /// What a triage file that the auditor does not vouch for has done to hide the finding, if anything.
    fn decision_of_tree(&self, finding: &Finding) -> Option<String> {
        let triage = finding.triage.as_ref().filter(|triage| !triage.vouched)?;
        let stands_for_it = |it: &Finding| {
            Some(&it.id) == triage.duplicate_of.as_ref()
                && was_reported(it)
                && it.severity >= finding.analysed_severity()
        };
        match finding.status {
            Standing::FalsePositive => Some("calls it a false positive".to_owned()),
            Standing::Duplicate if self.report.findings.iter().any(stands_for_it) => None,
            Standing::Duplicate => Some("calls it a duplicate of a lesser finding".to_owned()),
            _ => (finding.severity < finding.analysed_severity()).then(|| format!("rates it {}", finding.severity)),
        }
    }
}

/// After a review of fixes, it says what has become of the finding.
fn status(finding: &Finding) -> &'static str {
    let overruled = finding.triage.as_ref().and_then(|triage| triage.overruled);
    match finding.baseline {
        Some(Change::NotRechecked) => "Not checked again",
        _ if !finding.status.is_active() => finding.status.label(),
        _ if overruled == Some(Overruled::StillDetected) => "Not fixed",
        // No analyzer can look for it again.
        _ if finding.is_written_by_auditor() => finding.status.label(),
        Some(Change::New) => "New",
        Some(Change::Unchanged) => "Not fixed",
        _ => finding.status.label(),
    }
}

/// The reason for a dismissal that no longer holds would mislead.
fn note(finding: &Finding) -> Option<&str> {
    let triage = finding.triage.as_ref()?;
    let has_lapsed = triage.overruled.is_some_and(|it| it != Overruled::StillDetected);
    if has_lapsed && triage.decision != Some(Decision::Confirmed) { None } else { triage.note.as_deref() }
}

/// The auditor's rating, or else what the severity means.
fn impact(finding: &Finding) -> Option<String> {
    let rated = finding.triage.as_ref().and_then(|triage| triage.impact);
    let meaning = match finding.severity {
        Severity::Critical | Severity::High => Some("Loss of funds or control"),
        Severity::Medium => Some("Loss of funds, control or availability, under further conditions"),
        Severity::Low => Some("Small, or open only to a trusted role"),
        Severity::Informational => None,
    };
    rated.map(|rating| rating.label()).or(meaning).map(str::to_owned)
}

/// The auditor's rating, and what is known without one. No analyzer can tell how likely an attack is.
fn likelihood(finding: &Finding) -> Option<String> {
    match finding.triage.as_ref().and_then(|triage| triage.likelihood) {
        Some(rating) if finding.is_proven() => Some(format!("{}; the attack was replayed", rating.label())),
        Some(rating) => Some(rating.label().to_owned()),
        None if finding.is_proven() => Some("Demonstrated: the attack was replayed".to_owned()),
        None if finding.severity < Severity::Medium || finding.is_written_by_auditor() => None,
        None => Some("Not demonstrated by a replay".to_owned()),
    }
}

fn classes(finding: &Finding) -> Option<String> {
    let classes = &finding.classifications;
    let owasp = classes.owasp.as_ref().map(|id| format!("OWASP {}", id.replace('-', " ")));
    let tags: Vec<_> = [classes.swc_id.clone(), classes.cwe_id.clone(), owasp].into_iter().flatten().collect();
    (!tags.is_empty()).then(|| tags.join(", "))
}
