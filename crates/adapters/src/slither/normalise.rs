//! From Slither's JSON and log to observations and gaps.

use miesc_findings::Observation;
use miesc_syntax::{FileId, Loc, Span};
use miesc_toolchain::Sources;
use serde::Deserialize;
use serde::de::Error;

use super::checks::{Anchor, CHECKS};
use crate::{Mapping, focus};

/// What `slither --json` writes.
#[derive(Debug, Deserialize)]
pub struct Report {
    success: bool,
    error: Option<String>,
    results: Results,
}

#[derive(Debug, Deserialize)]
struct Results {
    #[serde(default)]
    detectors: Vec<Detection>,
}

#[derive(Debug, Deserialize)]
struct Detection {
    check: String,
    impact: String,
    confidence: String,
    description: String,
    elements: Vec<Element>,
}

#[derive(Debug, Deserialize)]
struct Element {
    r#type: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    source_mapping: SourceMapping,
    #[serde(default)]
    additional_fields: Role,
}

#[derive(Debug, Default, Deserialize)]
struct SourceMapping {
    filename_relative: Option<String>,
    start: Option<i64>,
    length: Option<i64>,
}

#[derive(Debug, Default, Deserialize)]
struct Role {
    underlying_type: Option<String>,
    variable_name: Option<String>,
}

impl Report {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let report: Self = serde_json::from_str(json)?;
        if report.success {
            Ok(report)
        } else {
            Err(Error::custom(report.error.as_deref().unwrap_or("it reports failure")))
        }
    }

    /// A result that has no place in the project is put at the start of `first_file`, so that it is not lost.
    pub fn observations(&self, sources: &Sources, first_file: FileId) -> Vec<Observation> {
        // Without a pragma to point at, this check judges the compiler that we chose, not the code.
        let is_about_code = |found: &&Detection| found.check != "solc-version" || !found.elements.is_empty();
        let detections = self.results.detectors.iter().filter(is_about_code);
        detections.flat_map(|detection| detection.observations(sources, first_file)).collect()
    }
}

/// An element that lies in one of the project's files.
type Placed<'a> = (Loc, &'a Element);

impl Detection {
    fn observations(&self, sources: &Sources, first_file: FileId) -> Vec<Observation> {
        let row = CHECKS.iter().find(|(mapping, _)| mapping.check == self.check);
        let (mapping, anchor) = row.unwrap_or(&(Mapping::UNKNOWN, Anchor::Statement));
        let placed: Vec<Placed> =
            self.elements.iter().filter_map(|e| Some((e.source_mapping.loc(sources)?, e))).collect();
        let (mut message, mut subjects) = (self.message(), anchor.subjects(&placed));
        if subjects.is_empty() {
            message.push_str(" (Slither gave no place)");
            subjects.push(Loc::new(first_file, Span::default()));
        }
        let observe = |&subject: &Loc| {
            let mut observation = mapping.observe(&self.check, anchor.narrow(subject, sources), &message, &self.impact);
            observation.confidence = self.confidence(mapping);
            // An element that holds the subject, such as its function, adds nothing to the story.
            let mut story: Vec<_> =
                placed.iter().filter(|(loc, _)| !subjects.iter().any(|s| loc.contains(*s))).collect();
            story.sort_by_key(|(loc, element)| (element.note().0, *loc));
            story.dedup_by_key(|(loc, _)| *loc);
            observation.related = story.iter().map(|(loc, element)| (*loc, element.note().1)).collect();
            observation.state_variables = self.state_variables();
            observation
        };
        subjects.iter().map(observe).collect()
    }

    fn state_variables(&self) -> Vec<String> {
        let writes = self.elements.iter().filter(|element| element.role() == "variables_written");
        let mut names: Vec<String> = writes.filter_map(|write| write.additional_fields.variable_name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Slither's own, discounted where the table says that the check overreaches.
    fn confidence(&self, mapping: &Mapping) -> f32 {
        let own = match self.confidence.as_str() {
            "High" => 0.7,
            "Medium" => 0.6,
            _ => 0.4,
        };
        if mapping.severity.is_some() { own - 0.2 } else { own }
    }

    /// The description on one line, less its places and its innermost lists, which `related` gives better.
    fn message(&self) -> String {
        let lines = self.description.lines().take_while(|line| !line.ends_with("cross function reentrancies:"));
        let mut message = String::new();
        for line in lines.filter(|line| !line.starts_with("\t\t-") || self.check == "missing-zero-check") {
            if !message.is_empty() {
                message.push_str(if message.ends_with([':', '.']) { " " } else { "; " });
            }
            message.push_str(without_places(line).trim().trim_start_matches('-').trim_start());
        }
        message
    }
}

impl Anchor {
    /// The place of each bug that a detection tells of.
    fn subjects(self, placed: &[Placed]) -> Vec<Loc> {
        let having = |test: &dyn Fn(&Element) -> bool| -> Vec<Loc> {
            placed.iter().filter(|(_, element)| test(element)).map(|(loc, _)| *loc).collect()
        };
        let mut statements = having(&|element| element.r#type == "node");
        match self {
            Self::First => statements.clear(),
            Self::Last => statements = placed.last().map(|(loc, _)| *loc).into_iter().collect(),
            Self::Statement | Self::CallTo(_) => statements.truncate(1),
            Self::EachStatement | Self::EachCallTo(_) => {}
            Self::OutsideCall => {
                let calls = having(&|element| matches!(element.role(), "external_calls" | "external_call"));
                let paying = having(&|element| element.role() == "external_calls_sending_eth");
                statements = calls.into_iter().min_by_key(|call| (!paying.contains(call), *call)).into_iter().collect();
            }
        }
        if statements.is_empty() { placed.first().map(|(loc, _)| *loc).into_iter().collect() } else { statements }
    }

    /// From a statement or a function to the call in it, where only one can be meant.
    fn narrow(self, loc: Loc, sources: &Sources) -> Loc {
        let names = match self {
            Self::CallTo(names) | Self::EachCallTo(names) => names,
            Self::OutsideCall => &["call", "delegatecall", "send", "transfer", "transferFrom"],
            _ => return loc,
        };
        let mut calls = focus::calls_within(sources.project().file(loc.file), loc.span);
        if calls.iter().any(|(name, _)| names.contains(name)) {
            calls.retain(|(name, _)| names.contains(name));
        }
        calls.retain(|(name, _)| !matches!(*name, "require" | "assert"));
        match calls.split_first() {
            Some(((_, outer), rest)) if rest.iter().all(|(_, inner)| outer.contains(*inner)) => {
                Loc::new(loc.file, *outer)
            }
            _ => loc,
        }
    }
}

impl Element {
    fn role(&self) -> &str {
        self.additional_fields.underlying_type.as_deref().unwrap_or_default()
    }

    /// What to say of it, after a rank that puts the most telling first.
    fn note(&self) -> (u8, String) {
        let variable = self.additional_fields.variable_name.as_deref().unwrap_or_default();
        match (self.role(), self.r#type.as_str()) {
            ("variables_written", _) => (0, format!("`{variable}` is written after the call")),
            ("stale_balance_use", _) => (0, format!("`{variable}` is used after the call")),
            ("event", _) => (1, "emitted after the call".to_owned()),
            ("balance_before_call", _) => (1, "the balance is read before the call".to_owned()),
            (role, _) if role.starts_with("external_call") => (2, "an outside call".to_owned()),
            (_, "node" | "pragma" | "other") => (3, "also involved".to_owned()),
            (_, kind) => (3, format!("the {kind} `{}`", self.name)),
        }
    }
}

impl SourceMapping {
    fn loc(&self, sources: &Sources) -> Option<Loc> {
        let file = sources.file_named(self.filename_relative.as_deref()?)?;
        sources.loc(file, self.start?, self.start?.checked_add(self.length?)?)
    }
}

/// Drops each ` (File.sol#12-14)`, which names a staged copy and would date as lines move.
fn without_places(line: &str) -> String {
    let mut parts = line.split(" (");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(')') {
            Some((place, rest)) if split_place(place).is_some() => text.push_str(rest),
            _ => text.extend([" (", part]),
        }
    }
    text
}

/// The file and the first line of `File.sol#12-14`.
fn split_place(place: &str) -> Option<(&str, u32)> {
    let (name, lines) = place.rsplit_once('#').filter(|(name, _)| name.ends_with(".sol"))?;
    Some((name, lines.split('-').next()?.parse().ok()?))
}

/// How each message starts that Slither logs when it goes on without some code.
const GAVE_UP: &[&str] = &[
    "Impossible to generate IR",
    "Contract level using for",
    "Error when folding",
    "Missing enum ",
    "Missing event ",
    "Missing function ",
    "Missing inheritance ",
    "Missing modifier ",
    "Missing params ",
    "Missing state variable ",
    "Missing struct ",
    "Missing using for ",
];

/// The code that Slither gave up on, of which only its log tells: it still reports success.
pub fn gaps(log: &str, sources: &Sources) -> Vec<(Option<Loc>, String)> {
    let place = |word: &str| {
        let (name, line) = split_place(word)?;
        let file = sources.project().file(sources.file_named(name)?);
        Some(Loc::new(file.id, focus::operation_at(file, file.source.line_start(line))))
    };
    let gap = |line: &str| {
        // With `--json` its log has neither levels nor the loggers' names.
        let bare = || GAVE_UP.iter().any(|start| line.starts_with(start)).then_some(line);
        let words = line.strip_prefix("ERROR:").and_then(|rest| Some(rest.split_once(':')?.1)).or_else(bare)?;
        let detail = format!("Slither could not model this: {}", without_places(words).trim().trim_end_matches(':'));
        Some((words.split([' ', '(', ')']).find_map(place), detail))
    };
    log.lines().filter_map(gap).collect()
}
