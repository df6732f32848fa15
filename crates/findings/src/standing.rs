//! What people have made of a finding, and how it compares with an earlier run.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Severity;

/// Where a finding stands. Only `open` and `confirmed` ones can fail a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// Nobody has decided on the code as it is now.
    #[default]
    Open,
    Confirmed,
    FalsePositive,
    /// A real risk that the owners choose to run.
    Accepted,
    Fixed,
    /// By a comment in the code.
    Suppressed,
}

impl Standing {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Open | Self::Confirmed)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::Confirmed => "Confirmed",
            Self::FalsePositive => "False positive",
            Self::Accepted => "Accepted",
            Self::Fixed => "Fixed",
            Self::Suppressed => "Suppressed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Confirmed,
    FalsePositive,
    Accepted,
    Fixed,
}

impl Decision {
    pub const ALL: [Self; 4] = [Self::Confirmed, Self::FalsePositive, Self::Accepted, Self::Fixed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::FalsePositive => "false-positive",
            Self::Accepted => "accepted",
            Self::Fixed => "fixed",
        }
    }
}

impl FromStr for Decision {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let decision = Self::ALL.into_iter().find(|decision| decision.name().eq_ignore_ascii_case(text));
        decision.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl From<Decision> for Standing {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Confirmed => Self::Confirmed,
            Decision::FalsePositive => Self::FalsePositive,
            Decision::Accepted => Self::Accepted,
            Decision::Fixed => Self::Fixed,
        }
    }
}

/// What the triage file says of a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Triage {
    /// The id under which the file has it. It is not the finding's own after a rename.
    pub entry: String,
    pub decision: Option<Decision>,
    /// Why the decision, or the severity given with it, is not in force.
    pub overruled: Option<Overruled>,
    /// Markdown.
    pub note: Option<String>,
    /// The client's answer, in Markdown.
    pub response: Option<String>,
    /// RFC 3339, in UTC.
    pub updated: String,
    /// What the analyzers said, where the auditor has rewritten it.
    pub original: Wording,
    /// The entries that were made for findings which are now among this one's related places.
    #[serde(skip)]
    pub absorbed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Overruled {
    /// The code is no longer what was decided on.
    CodeChanged,
    /// It is marked fixed, but a later run found it.
    StillDetected,
    /// It is proven, and the decision comes from the audited tree.
    Proven,
    /// It was decided for a finding that is now only one of this finding's related places.
    Regrouped,
}

/// The parts of a finding that an auditor can rewrite.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Wording {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recommendation: Option<String>,
}

/// A comment in the audited code that silences a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Suppression {
    /// The tool that the comment addresses.
    pub tool: String,
    /// In the finding's file.
    pub line: u32,
    pub reason: Option<String>,
}

/// How a finding compares with the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The baseline lacks it, or has it as less severe.
    New,
    Unchanged,
    Fixed,
    /// Only the baseline has it, but its analyzers or its file were left out this time.
    NotRechecked,
}
