//! A language model's part in a report.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What stands behind a model's claim, besides its word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Backing {
    /// MIESC's own data flow and ordering bear it out.
    pub confirmed: bool,
    /// The model has passed `miesc model-check`, so its agreement with another analyzer counts.
    pub checked: bool,
    /// The model wrote a test, in which MIESC measured a harm and saw the claim's line run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub measured: bool,
}

impl Backing {
    pub(crate) fn is_none(&self) -> bool {
        *self == Self::default()
    }
}

/// The model that a run asked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelUse {
    pub name: String,
    pub server: String,
    /// Whether source went to an address other than loopback, as `--allow-remote model` permits.
    pub remote: bool,
    /// Its last `miesc model-check`, if it has had one.
    pub score: Option<ModelScore>,
}

/// How a model did on pairs of buggy and fixed functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelScore {
    pub pairs: usize,
    /// The pairs in which it judged both twins right.
    pub right: usize,
    /// Whether that is better than chance.
    pub passed: bool,
}

/// A finding in a model's words, which nothing has checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub model: String,
    pub text: String,
}

/// Whether the model upheld the claim for each twin. `None` if it gave no usable answer.
#[derive(Serialize)]
pub struct Answers {
    pub pair: &'static str,
    pub buggy: Option<bool>,
    pub fixed: Option<bool>,
}

impl Answers {
    pub fn are_right(&self) -> bool {
        (self.buggy, self.fixed) == (Some(true), Some(false))
    }
}

/// The whole result of `miesc model-check`.
#[derive(Serialize)]
pub struct Measurement {
    pub schema_version: u32,
    pub model: String,
    #[serde(flatten)]
    pub score: ModelScore,
    /// The fewest right pairs that pass.
    pub needed: usize,
    /// The chance that guessing gets as many right.
    pub p_value: f64,
    pub seconds: f64,
    pub tokens_read: u64,
    pub tokens_written: u64,
    pub answers: Vec<Answers>,
    /// What `ai-audit` made of small protocols. It has no part in `passed`.
    pub audits: Vec<AuditedTwins>,
}

/// A protocol with one bug, and its fixed twin.
#[derive(Serialize)]
pub struct AuditedTwins {
    pub protocol: &'static str,
    pub buggy: Claims,
    pub fixed: Claims,
}

/// How many a model made, and how many of those its tests proved.
#[derive(Serialize)]
pub struct Claims {
    pub made: usize,
    pub proven: usize,
    /// Why the audit did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}
