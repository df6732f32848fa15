//! The file of policies.

use std::collections::BTreeSet;

use miesc_findings::Severity;
use miesc_syntax::SourceText;
use serde::{Deserialize, Serialize};

/// Raised when a key is removed or changes its meaning.
pub(super) const VERSION: u32 = 1;
/// What `only` may name besides roles.
pub(super) const HOLDER: &str = "@holder";
pub(super) const SIGNATURE: &str = "@signature";
pub(super) const FIRST_CALLER: &str = "@first-caller";

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PolicyFile {
    pub version: u32,
    #[serde(default, rename = "policy")]
    pub policies: Vec<Policy>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Policy {
    pub id: String,
    pub message: String,
    pub severity: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,

    // Which steps it is about. Each key that is given narrows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moves_funds: bool,

    // What must hold of them.
    /// An empty list lets nobody pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_writes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub together: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls_only: Option<Vec<String>>,
}

/// The error is for the user, who is told the file's name.
pub(super) fn parse(text: &SourceText) -> Result<Vec<Policy>, String> {
    let file: PolicyFile = toml::from_str(text.as_str()).map_err(|error: toml::de::Error| {
        format!("line {}: {}", text.line(error.span().unwrap_or_default().start as u32), error.message())
    })?;
    if file.version != VERSION {
        return Err(format!("it has `version = {}`, and this MIESC reads only {VERSION}", file.version));
    }
    if file.policies.is_empty() {
        return Err("it holds no [[policy]]".to_owned());
    }
    let mut ids = BTreeSet::new();
    for policy in &file.policies {
        let repeat = (!ids.insert(&policy.id)).then_some("another policy has the same id");
        if let Some(fault) = repeat.or_else(|| policy.fault()) {
            return Err(format!("the policy `{}`: {fault}", policy.id));
        }
    }
    Ok(file.policies)
}

impl Policy {
    pub(super) fn severity(&self) -> Option<Severity> {
        self.severity.parse().ok().filter(|&severity| severity < Severity::Critical)
    }

    /// Whether it is about some steps of a function, and not the function as a whole.
    pub(super) fn picks_steps(&self) -> bool {
        !self.writes.is_empty() || !self.calls.is_empty() || self.moves_funds
    }

    fn fault(&self) -> Option<&'static str> {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        let demands_nothing = self.only.is_none()
            && self.calls_only.is_none()
            && [&self.checks, &self.also_writes, &self.together].iter().all(|list| list.is_empty());
        let is_keyword = |name: &String| [HOLDER, SIGNATURE, FIRST_CALLER].contains(&name.as_str());
        let faults = [
            (self.id.is_empty() || !self.id.chars().all(is_in_name), "an id is letters, digits, `-`, `_` and `.`"),
            (self.message.trim().is_empty(), "its `message` is empty"),
            (self.severity().is_none(), "`severity` is high, medium, low or informational; only a proof is critical"),
            (demands_nothing, "it demands nothing; give `only`, `checks`, `also-writes`, `together` or `calls-only`"),
            (self.together.len() == 1, "`together` needs at least two variables"),
            (!self.writes.is_empty() && !self.calls.is_empty(), "no step is both one of `writes` and one of `calls`"),
            (!self.writes.is_empty() && self.calls_only.is_some(), "`calls-only` cannot hold of `writes`"),
            (
                !self.calls.is_empty() && !self.together.is_empty(),
                "`together` cannot hold of `calls`; use `also-writes`",
            ),
            (
                self.only.iter().flatten().any(|name| name.starts_with('@') && !is_keyword(name)),
                "besides roles, `only` takes `@holder`, `@signature` and `@first-caller`",
            ),
        ];
        faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
    }
}
