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
    /// Another finding reports the same bug.
    Duplicate,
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
            Self::Duplicate => "Duplicate",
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
    /// Goes with `duplicate_of`.
    Duplicate,
}

impl Decision {
    /// Those that need no other finding.
    pub const ALL: [Self; 4] = [Self::Confirmed, Self::FalsePositive, Self::Accepted, Self::Fixed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::FalsePositive => "false-positive",
            Self::Accepted => "accepted",
            Self::Fixed => "fixed",
            Self::Duplicate => "duplicate",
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
            Decision::Duplicate => Self::Duplicate,
        }
    }
}

/// An auditor's rating of a finding's impact or likelihood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Rating {
    #[serde(alias = "low")]
    Low,
    #[serde(alias = "medium")]
    Medium,
    #[serde(alias = "high")]
    High,
}

impl Rating {
    pub fn label(self) -> &'static str {
        match self {
            Self::Low => "Low",
            Self::Medium => "Medium",
            Self::High => "High",
        }
    }
}

impl FromStr for Rating {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rating = [Self::High, Self::Medium, Self::Low].into_iter().find(|it| it.label().eq_ignore_ascii_case(text));
        rating.ok_or("expected one of high, medium, low")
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
    /// The severity that was asked for and is not in force, for the reason in `overruled`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_severity: Option<Severity>,
    /// The id of the finding that this one repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate_of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Rating>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<Rating>,
    /// Whether the user vouches for the entry, having named its file or made it through the server. If not, it may have
    /// come with the audited tree.
    #[serde(default)]
    pub vouched: bool,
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
    /// It is marked as a duplicate of a finding that this run does not report.
    OriginalGone,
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
