//! A finding while a rule builds it.

use miesc_findings::{Observation, catalog};
use miesc_sema::facts::Assumption;
use rustc_hash::FxHashSet;

use crate::places::place_in_contract;
use crate::prelude::*;

/// What an assumption leaves of a rule's confidence.
const CONFIDENCE_IF_ASSUMED: f32 = 1.0 / 3.0;

pub(crate) struct Report {
    observation: Observation,
    /// Further faults of the same kind. Several may share a place.
    listed: Vec<(Loc, String)>,
    /// The calls that lead to the place, which come after the rule's own notes.
    pub(crate) route: Vec<(Loc, String)>,
    /// Where to report a fault that lies wholly in a dependency's code, as this contract sets it up.
    pub(crate) adopter: Option<Loc>,
    /// What the message gains if the finding is lowered by an assumption.
    caveat: Option<String>,
    cause: Option<Loc>,
}

/// A finished report.
pub(crate) struct Found {
    pub(crate) observation: Observation,
    /// See [`Report::caused_by`].
    pub(crate) cause: Option<Loc>,
}

impl Found {
    pub(crate) fn severity(&self) -> Severity {
        severity(&self.observation)
    }
}

fn severity(observation: &Observation) -> Severity {
    observation.severity.unwrap_or_else(|| catalog::get_or_unclassified(observation.weakness).severity)
}

impl Report {
    pub(crate) fn new(observation: Observation) -> Self {
        Self { observation, listed: Vec::new(), route: Vec::new(), adopter: None, caveat: None, cause: None }
    }

    pub(crate) fn severity(&mut self, severity: Severity) -> &mut Self {
        self.observation.severity = Some(severity);
        self
    }

    /// This severity if an outsider can take the step, and Low if it takes a trusted role or may.
    pub(crate) fn if_open(&mut self, facts: &Facts, event: &Event, severity: Severity) -> &mut Self {
        if let Some(loc) = facts.unseen_guard(event.entry) {
            self.caveat = Some(format!("{} may prevent this, but its source is missing", quote(facts.model, loc)));
            self.note_at(loc, "the source of this is missing");
        }
        self.severity(if facts.is_open(event) { severity } else { severity.min(Low) })
    }

    /// For a finding that says that anyone can take a step. It is Low if a guard that is only assumed is in the way.
    pub(crate) fn if_unguarded(&mut self, facts: &Facts, event: &Event, severity: Severity) -> &mut Self {
        self.if_open(facts, event, severity).assuming(facts, facts.assumed_guard(event))
    }

    /// Lowers the finding by what the facts assume of a place in the source. All that rest on it are one finding.
    pub(crate) fn assuming(&mut self, facts: &Facts, assumption: Option<Assumption>) -> &mut Self {
        if let Some(Assumption { loc, claim }) = assumption
            && self.caveat.is_none()
        {
            self.caveat = Some(format!("it is Low because MIESC assumes that {} {claim}", quote(facts.model, loc)));
            self.note_at(loc, format!("MIESC assumes that this {claim}")).caused_by(loc);
        }
        self
    }

    /// Lowers the finding by an exception that is only assumed.
    pub(crate) fn lowered_by(&mut self, exception: Option<Exception>) -> &mut Self {
        if let Some(Exception { reason, .. }) = exception {
            self.caveat.get_or_insert_with(|| format!("it is Low because MIESC assumes that {reason}"));
        }
        self
    }

    /// A rule's findings that name the same cause, such as one view or one token, become one finding.
    pub(crate) fn caused_by(&mut self, cause: Loc) -> &mut Self {
        self.cause.get_or_insert(cause);
        self
    }

    /// Scales the rule's confidence, for a case with weaker evidence than its usual one.
    pub(crate) fn doubt(&mut self, factor: f32) -> &mut Self {
        self.observation.confidence *= factor;
        self
    }

    pub(crate) fn note_at(&mut self, loc: Loc, note: impl Into<String>) -> &mut Self {
        self.observation.related.push((loc, note.into()));
        self
    }

    pub(crate) fn note(&mut self, facts: &Facts, event: &Event, note: impl Into<String>) -> &mut Self {
        self.note_at(place_in_contract(facts, event), note)
    }

    pub(crate) fn list(&mut self, faults: impl IntoIterator<Item = (Loc, String)>) -> &mut Self {
        self.listed.extend(faults);
        self
    }

    /// Names the state that the finding is about, which helps to match it with other analyzers' reports.
    pub(crate) fn about(&mut self, facts: &Facts, place: TermId) -> &mut Self {
        match facts.terms.variable(place) {
            Some(variable) => self.about_variable(facts.model[variable].name().to_string()),
            None => self,
        }
    }

    pub(crate) fn about_variable(&mut self, name: String) -> &mut Self {
        self.observation.state_variables.push(name);
        self
    }

    pub(crate) fn finish(self) -> Found {
        let Self { mut observation, listed, route, adopter, caveat, cause } = self;
        observation.related.extend(route);
        if let Some(caveat) = caveat {
            observation.message += &format!("; {caveat}");
            observation.severity = Some(severity(&observation).min(Low));
            observation.confidence *= CONFIDENCE_IF_ASSUMED;
        }
        if let Some(adopter) = adopter
            && observation.severity >= Some(High)
        {
            let operation = std::mem::replace(&mut observation.loc, adopter);
            observation.related.insert(0, (operation, "it happens here, in inherited code".into()));
        }
        let mut seen = FxHashSet::from_iter([observation.loc]);
        observation.related.retain(|(loc, _)| seen.insert(*loc));
        observation.related.extend(listed);
        Found { observation, cause }
    }
}
