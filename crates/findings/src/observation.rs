//! What an analyzer hands over, before merging.

use miesc_project::Project;
use miesc_syntax::Loc;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Backing, Severity};

/// One analyzer's claim about one place.
///
/// Two observations from one analyzer at different places are two bugs. The same check at the same place, as when
/// several contracts inherit the code, is one.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// A catalog id.
    pub weakness: &'static str,
    /// The analyzer's own name for the check.
    pub check: String,
    /// Our own judgement of this instance, which replaces the catalog's default. An adapter sets it only to rank a
    /// vague check below the default: an external tool can never raise a severity.
    pub severity: Option<Severity>,
    /// The severity that an external tool gave, in its own words. It is recorded and decides nothing.
    pub tool_severity: Option<String>,
    /// The chance that the claim is true, from 0 to 1.
    pub confidence: f32,
    /// The offending operation.
    pub loc: Loc,
    /// The other places that tell the story, the most telling first, each with a note.
    pub related: Vec<(Loc, String)>,
    pub message: String,
    /// Names of the state variables that the claim is about. They help to match reports from different analyzers.
    pub state_variables: Vec<String>,
    pub proof: Option<Proof>,
    /// Whether the check is mostly wrong where `static` sees nothing, so that by itself it ranks no higher than Low.
    pub needs_seconding: bool,
    /// Only for a model's claim.
    pub backing: Backing,
}

impl Observation {
    const DEFAULT_CONFIDENCE: f32 = 0.7;

    pub fn new(weakness: &'static str, check: impl Into<String>, loc: Loc, message: impl Into<String>) -> Self {
        Self {
            weakness,
            check: check.into(),
            severity: None,
            tool_severity: None,
            confidence: Self::DEFAULT_CONFIDENCE,
            loc,
            related: Vec::new(),
            message: message.into(),
            state_variables: Vec::new(),
            proof: None,
            needs_seconding: false,
            backing: Backing::default(),
        }
    }

    #[must_use]
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    #[must_use]
    pub fn with_confidence(self, confidence: f32) -> Self {
        Self { confidence, ..self }
    }

    #[must_use]
    pub fn with_related(mut self, loc: Loc, note: impl Into<String>) -> Self {
        self.related.push((loc, note.into()));
        self
    }

    /// For a model's claim that a test has proven. Its severity now counts, though no loss is less than Medium.
    #[must_use]
    pub fn with_measured_proof(self, mut proof: Proof, claimed: Severity) -> Self {
        let severity = if proof.critical { claimed.max(Severity::Medium) } else { claimed };
        proof.critical &= claimed == Severity::Critical;
        let backing = Backing { measured: true, ..self.backing };
        Self { proof: Some(proof), severity: Some(severity), confidence: 1.0, backing, ..self }
    }

    /// Where it is reported: at the operation or, if that is out of scope, at the most telling place that is not.
    pub fn place_in_scope(&self, project: &Project) -> Option<Loc> {
        let mut places = [self.loc].into_iter().chain(self.related.iter().map(|(loc, _)| *loc));
        places.find(|loc| project.file(loc.file).in_scope)
    }
}

/// A call sequence that was replayed and did the harm again.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Proof {
    pub trace: Vec<Step>,
    pub outcome: String,
    pub balances: Vec<Balance>,
    pub assumptions: Vec<String>,
    /// Whether the harm is a loss of funds or control, which makes the finding Critical.
    pub critical: bool,
    #[serde(default)]
    pub test: Option<ProofTest>,
}

/// A proof as a Foundry test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ProofTest {
    /// A name for its file.
    pub file: String,
    /// Solidity. Its last contract holds the attack.
    pub source: String,
}

/// One transaction of a trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub description: String,
}

/// What one account had of one asset before a trace and after it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Balance {
    pub account: String,
    /// `ether`, or `units of` and a token's name.
    pub asset: String,
    /// An exact decimal number, which may have an exponent.
    pub before: String,
    pub after: String,
}

/// A check of a built-in analyzer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: &'static str,
    /// A catalog id.
    pub weakness: &'static str,
    /// Markdown: what the check reports and what it lets pass.
    pub explanation: &'static str,
}

/// How an analyzer reaches its claims. Analyzers that share a technique tend to share mistakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Technique {
    Static,
    Fuzzing,
    Symbolic,
    Formal,
    Model,
}
