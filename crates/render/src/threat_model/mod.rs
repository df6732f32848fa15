//! The threat model by itself, as `miesc threat-model` shows it.

mod diagram;
mod sections;

use miesc_findings::threats::ThreatModel;
use miesc_findings::{Finding, Report};
use serde::Serialize;

pub(crate) use self::sections::standing;
use crate::{Format, blocks, json};

pub const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Markdown];
const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'r> {
    schema_version: u32,
    complete: bool,
    #[serde(flatten)]
    model: &'r ThreatModel,
    /// Those that a threat refers to.
    findings: Vec<&'r Finding>,
}

/// `None` if the report has no threat model.
pub fn render(report: &Report, format: Format) -> Option<String> {
    let model = report.threat_model.as_ref()?;
    let is_cited = |finding: &&Finding| model.threats.iter().any(|threat| threat.findings.contains(&finding.id));
    let findings = report.findings.iter().filter(is_cited).collect();
    let document = Document { schema_version: SCHEMA_VERSION, complete: report.complete, model, findings };
    Some(match format {
        Format::Json => json::pretty(&document),
        Format::Markdown => blocks::markdown("Threat model", &sections::blocks(&document)),
        _ => blocks::text(&sections::blocks(&document)),
    })
}
