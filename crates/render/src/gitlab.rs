//! GitLab's code-quality report. It has no way to mark a finding as dismissed, so those are left out.

use miesc_findings::{Finding, Report, Severity};
use serde_json::json;

use crate::one_line;
use crate::wording::one_paragraph;

pub fn render(report: &Report) -> String {
    let issue = |finding: &Finding| {
        let at = &finding.location;
        json!({
            "description": one_line(&one_paragraph(finding)),
            "check_name": finding.weakness,
            "fingerprint": finding.id,
            "severity": if finding.is_suggestion() { "info" } else { severity(finding.severity) },
            "location": {
                "path": report.provenance.path_in_repository(&at.file),
                "lines": { "begin": at.line, "end": at.end_line },
            },
        })
    };
    let active = report.findings.iter().filter(|finding| finding.status.is_active());
    crate::json::pretty(&active.map(issue).collect::<Vec<_>>())
}

fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "blocker",
        Severity::High => "critical",
        Severity::Medium => "major",
        Severity::Low => "minor",
        Severity::Informational => "info",
    }
}
