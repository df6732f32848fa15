//! The tools that need no code.

use miesc_findings::AnalyzerEntry;
use miesc_render::rules::Entry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tool::{Call, Tool};
use crate::problem::Problem;

/// Explains a weakness: what it is, how to avoid it, and what each built-in rule for it looks for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExplainRule {
    /// A finding's `type` such as `reentrancy`, a rule's name, or a tag such as `SWC-107`. Required.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Weaknesses {
    weaknesses: Vec<Entry>,
}

impl Tool for ExplainRule {
    const NAME: &str = "explain_rule";
    const PAGED: Option<&str> = Some("weaknesses");
    type Answer = Weaknesses;

    async fn run(self, call: &Call) -> Result<Weaknesses, Problem> {
        Ok(Weaknesses { weaknesses: call.assistant.service.explain(&self.id)? })
    }
}

/// Lists the analyzers that `audit` can use, with their layers, whether each can run here, and how to get it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListAnalyzers {}

#[derive(Serialize, JsonSchema)]
pub(super) struct Analyzers {
    analyzers: Vec<AnalyzerEntry>,
}

impl Tool for ListAnalyzers {
    const NAME: &str = "list_analyzers";
    const PAGED: Option<&str> = Some("analyzers");
    type Answer = Analyzers;

    async fn run(self, call: &Call) -> Result<Analyzers, Problem> {
        Ok(Analyzers { analyzers: call.assistant.service.analyzers().await? })
    }
}
