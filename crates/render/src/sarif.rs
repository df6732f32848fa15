//! SARIF 2.1.0, within the limits of GitHub code scanning.

use miesc_findings::{AnalyzerRun, Change, Check, Finding, Location, Problem, Report, Severity, Standing, catalog};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::one_line;
use crate::rules::Page;
use crate::wording::{one_paragraph, problem_line, qualified_name};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub rejects a run with more.
const MAX_RESULTS: usize = 25_000;
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'@');

pub fn render(report: &Report, checks: &[Check]) -> String {
    let writer = Writer { report };
    let rules: Vec<_> = Page::all(checks).iter().map(|page| writer.rule(page)).collect();
    let driver = json!({ "name": "MIESC", "semanticVersion": report.provenance.miesc_version, "rules": rules });
    let run = Run {
        tool: json!({ "driver": driver }),
        invocations: [writer.invocation()],
        column_kind: "unicodeCodePoints",
        results: writer,
    };
    crate::json::pretty(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] })
}

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'static str,
    #[serde(serialize_with = "Writer::results")]
    results: Writer<'a>,
}

struct Writer<'a> {
    report: &'a Report,
}

impl Writer<'_> {
    /// One at a time, since a tree of them all takes many times the memory of their text.
    fn results<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.report.findings.iter().take(MAX_RESULTS).map(|finding| self.result(finding)))
    }

    fn rule(&self, page: &Page<'_>) -> Value {
        let weakness = page.weakness;
        // GitHub scores a rule and not its results, so the rule takes the severity of its worst.
        let worst = self.report.findings.iter().find(|it| it.weakness == weakness.id && !it.is_suggestion());
        let mut properties = match security_severity(worst.map_or(weakness.severity, |finding| finding.severity)) {
            Some(score) => json!({ "security-severity": score }),
            None => json!({}),
        };
        let area = if properties.get("security-severity").is_some() { "security" } else { "maintainability" };
        properties["tags"] = [area.to_owned()].into_iter().chain(weakness.tags()).collect();
        json!({
            "id": weakness.id,
            "shortDescription": { "text": weakness.title },
            "fullDescription": { "text": weakness.description },
            "help": { "text": weakness.recommendation, "markdown": page.body() },
            "defaultConfiguration": { "level": level(weakness.severity) },
            "properties": properties,
        })
    }

    fn result(&self, finding: &Finding) -> Value {
        let related = finding.related.iter().zip(1..).map(|(related, id)| {
            json!({ "id": id, "physicalLocation": self.physical(&related.location), "message": message(&related.note, "related") })
        });
        let mut location = json!({ "physicalLocation": self.physical(&finding.location) });
        if let Some(name) = qualified_name(&finding.location) {
            location["logicalLocations"] = json!([{ "fullyQualifiedName": name }]);
        }
        let mut result = json!({
            "ruleId": finding.weakness,
            "ruleIndex": catalog::all().binary_search_by_key(&&finding.weakness, |entry| &entry.id).map_or(-1, |i| i as i64),
            "level": if finding.is_suggestion() { "note" } else { level(finding.severity) },
            "message": message(&one_paragraph(finding), &finding.description),
            "locations": [location],
            "relatedLocations": related.collect::<Vec<_>>(),
            // GitHub's upload action adds the `primaryLocationLineHash`, and warns of any that is not its own.
            "partialFingerprints": { "miescId/v1": finding.id },
            "properties": {
                "severity": finding.severity,
                "confidence": finding.confidence,
                "evidence": finding.evidence.level,
                "detectedBy": finding.detected_by,
                "status": finding.status,
            },
        });
        if let Some(change) = finding.baseline {
            result["baselineState"] = json!(if change == Change::New { "new" } else { "unchanged" });
        }
        // The standard has every result of a run state its suppressions, or none.
        result["suppressions"] = suppression(finding).into_iter().collect();
        result
    }

    fn invocation(&self) -> Value {
        let report = self.report;
        let mut notifications: Vec<_> = report.coverage.problems.iter().map(|problem| self.problem(problem)).collect();
        notifications.extend(report.analyzers.iter().filter_map(unfinished));
        if report.findings.len() > MAX_RESULTS {
            let text = format!("only the first {MAX_RESULTS} of {} findings are given", report.findings.len());
            notifications.push(json!({ "level": "warning", "message": { "text": text } }));
        }
        json!({
            // GitHub's code scanning refuses the results of a run that was not successful.
            "executionSuccessful": !report.is_empty_handed(),
            "toolExecutionNotifications": notifications,
            "properties": { "complete": report.complete },
        })
    }

    fn problem(&self, problem: &Problem) -> Value {
        let level = if problem.incomplete { "error" } else { "warning" };
        let mut notification = json!({ "level": level, "message": message(&problem_line(problem), "") });
        if let Some(location) = &problem.location {
            notification["locations"] = json!([{ "physicalLocation": self.physical(location) }]);
        }
        notification
    }

    fn physical(&self, location: &Location) -> Value {
        let path = self.report.provenance.path_in_repository(&location.file);
        let scheme = if path.starts_with('/') { "file://" } else { "" };
        json!({
            "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(&path, ESCAPED_IN_PATHS)) },
            "region": {
                "startLine": location.line,
                "startColumn": location.column,
                "endLine": location.end_line,
                "endColumn": location.end_column,
            },
        })
    }
}

fn suppression(finding: &Finding) -> Option<Value> {
    let (kind, reason) = match finding.status {
        Standing::Open | Standing::Confirmed => return None,
        Standing::Suppressed => ("inSource", finding.suppression.as_ref().and_then(|it| it.reason.as_ref())),
        _ => ("external", finding.triage.as_ref().and_then(|triage| triage.note.as_ref())),
    };
    let justification = one_line(reason.map_or(finding.status.label(), String::as_str));
    Some(json!({ "kind": kind, "status": "accepted", "justification": justification }))
}

fn unfinished(run: &AnalyzerRun) -> Option<Value> {
    let text = format!("{} {}: {}", run.name, run.status.name(), run.reason.as_ref()?);
    Some(json!({ "level": if run.is_complete() { "note" } else { "error" }, "message": message(&text, "") }))
}

/// SARIF reads `{0}` as a placeholder and `[a](b)` as a link even in plain text, and GitHub takes no empty message.
fn message(text: &str, if_empty: &str) -> Value {
    let text = Some(one_line(text)).filter(|text| !text.is_empty()).unwrap_or_else(|| if_empty.to_owned());
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Informational => "note",
    }
}

/// The middle of GitHub's band for the severity.
fn security_severity(severity: Severity) -> Option<&'static str> {
    match severity {
        Severity::Critical => Some("9.5"),
        Severity::High => Some("8.0"),
        Severity::Medium => Some("5.5"),
        Severity::Low => Some("2.0"),
        Severity::Informational => None,
    }
}
