//! One line of the triage file.

use serde::{Deserialize, Serialize};

use super::{FILE_NAME, Site, Verdict};
use crate::fingerprint::{hash, short};
use crate::{
    Decision, Evidence, EvidenceLevel, Finding, Location, Metadata, Provenance, Rating, Severity, Tracking, Weakness,
    catalog,
};

/// What a reviewer reads in a diff comes first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// The id of another entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Rating>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<Rating>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<String>,
    /// RFC 3339, in UTC.
    pub updated: String,
    pub about: Subject,
    /// Only of the auditor's own findings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Verdict>,
}

/// Enough of a finding to recognise it, and to report it once it is gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    #[serde(rename = "type")]
    pub weakness: String,
    pub severity: Severity,
    pub message: String,
    pub detected_by: Vec<String>,
    /// Its path starts at the repository's root.
    pub location: Location,
    pub tracking: Tracking,
}

/// A change to an entry. `None` leaves a part as it is, and empty text takes it away.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    pub decision: Option<Decision>,
    /// With [`Decision::Duplicate`], what [`Ledger::original`](super::Ledger::original) gave.
    pub duplicate_of: Option<String>,
    pub severity: Option<Severity>,
    pub impact: Option<Rating>,
    pub likelihood: Option<Rating>,
    pub note: Option<String>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub recommendation: Option<String>,
    pub response: Option<String>,
}

impl Edit {
    /// Whether it would replace a decision that is in force, or a text, with another.
    pub fn overwrites(&self, finding: &Finding) -> bool {
        let Some(triage) = &finding.triage else { return false };
        let differs = |new: &Option<String>, old: &Option<String>| new.is_some() && old.is_some() && new != old;
        let decided = triage.decision.filter(|_| triage.overruled.is_none());
        self.decision.zip(decided).is_some_and(|(new, old)| new != old)
            || differs(&self.note, &triage.note)
            || differs(&self.response, &triage.response)
            || self.title.is_some() && triage.original.title.is_some()
            || self.description.is_some() && triage.original.description.is_some()
            || self.recommendation.is_some() && triage.original.recommendation.is_some()
    }
}

impl Entry {
    /// An entry that says nothing yet.
    pub(super) fn about(id: String, about: Subject) -> Self {
        let (note, title, description, recommendation, response, updated) = Default::default();
        let (decision, duplicate_of, severity, impact, likelihood) = Default::default();
        Self {
            id,
            decision,
            duplicate_of,
            note,
            severity,
            impact,
            likelihood,
            title,
            description,
            recommendation,
            response,
            updated,
            about,
            proof: None,
        }
    }

    /// The first version of the file's format that can hold it.
    pub(super) fn version(&self) -> u32 {
        let is_rated = self.impact.is_some() || self.likelihood.is_some();
        if self.duplicate_of.is_some() || is_rated || self.proof.is_some() { 2 } else { 1 }
    }

    /// A finding of the auditor's own. One with no site is about the project as a whole.
    pub fn own(title: &str, severity: Severity, weakness: &Weakness, site: Option<Site>) -> Self {
        let Site { location, tracking } = site.unwrap_or_else(|| Site {
            location: Location {
                file: FILE_NAME.to_owned(),
                line: 1,
                column: 1,
                end_line: 1,
                end_column: 1,
                contract: None,
                function: None,
                code_snippet: String::new(),
                snippet_column: 1,
            },
            tracking: Tracking::default(),
        });
        let id = format!("MIESC-{}", short(hash([title, &location.file, &tracking.place])));
        let (weakness, detected_by) = (weakness.id.clone(), vec![Finding::AUDITOR.to_owned()]);
        let about = Subject { weakness, severity, message: title.to_owned(), detected_by, location, tracking };
        Self { decision: Some(Decision::Confirmed), title: Some(title.to_owned()), ..Self::about(id, about) }
    }

    pub fn is_own(&self) -> bool {
        self.about.detected_by == [Finding::AUDITOR]
    }

    pub fn edit(&mut self, edit: Edit, now: &str) {
        if edit.decision.is_some() {
            (self.decision, self.duplicate_of) = (edit.decision, edit.duplicate_of);
        }
        self.impact = edit.impact.or(self.impact);
        self.likelihood = edit.likelihood.or(self.likelihood);
        match edit.severity {
            Some(severity) if self.is_own() => self.about.severity = severity,
            severity => self.severity = severity.or(self.severity),
        }
        for (part, text) in [
            (&mut self.note, edit.note),
            (&mut self.title, edit.title),
            (&mut self.description, edit.description),
            (&mut self.recommendation, edit.recommendation),
            (&mut self.response, edit.response),
        ] {
            if let Some(text) = text {
                *part = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
            }
        }
        now.clone_into(&mut self.updated);
    }

    /// The finding as the entry remembers it, before the entry's own changes.
    pub(super) fn finding(&self, provenance: &Provenance) -> Finding {
        let about = self.about.clone();
        let weakness = catalog::get_or_unclassified(&about.weakness);
        let own = |text: &Option<String>| self.is_own().then(|| text.clone().unwrap_or_default());
        let message = self.title.clone().filter(|_| self.is_own()).unwrap_or(about.message);
        Finding {
            id: self.id.clone(),
            title: if self.is_own() { message.clone() } else { weakness.title.clone() },
            weakness: about.weakness,
            severity: about.severity,
            confidence: 1.0,
            location: about.location,
            loc: None,
            related: Vec::new(),
            message,
            description: own(&self.description).unwrap_or_else(|| weakness.description.clone()),
            recommendation: own(&self.recommendation).unwrap_or_else(|| weakness.recommendation.clone()),
            references: weakness.references(),
            classifications: weakness.into(),
            detected_by: about.detected_by,
            reports: Vec::new(),
            evidence: Evidence::unproven(EvidenceLevel::Flagged),
            explanation: None,
            metadata: Metadata {
                first_detected: self.updated.clone(),
                analysis_duration_ms: 0,
                miesc_version: provenance.miesc_version.clone(),
            },
            status: Default::default(),
            triage: None,
            suppression: None,
            baseline: None,
            tracking: about.tracking,
        }
    }
}

impl Subject {
    pub(super) fn of(finding: &Finding, provenance: &Provenance) -> Self {
        let file = provenance.path_in_repository(&finding.location.file);
        Self {
            weakness: finding.weakness.clone(),
            severity: finding.analysed_severity(),
            message: finding.message.clone(),
            detected_by: finding.detected_by.clone(),
            location: Location { file, ..finding.location.clone() },
            tracking: finding.tracking.clone(),
        }
    }
}
