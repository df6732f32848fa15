//! Reports in every format: a scan's at once, and an audit's when it has ended.

use axum::extract::{Path, Query, State};
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use miesc_findings::{Report, Severity};
use miesc_render::{Cover, gitlab, html, json, markdown, sarif, text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::openapi::Operation;
use super::{Api, App, Body};
use crate::Service;
use crate::jobs::Desk;
use crate::problem::Problem;
use crate::request::{Code, any_case};

/// The code, as `sources` or as a `path`. solc's standard JSON is such a request.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({ "sources": { "Bank.sol": "contract Bank {}" } }))]
struct ScanRequest {
    #[serde(flatten)]
    code: Code,
}

#[derive(Deserialize, JsonSchema)]
struct Presentation {
    /// `json` by default. `dashboard` is the data that the live dashboard draws, in a form that may change.
    format: Option<Format>,
    /// List findings from this severity up.
    #[serde(default, deserialize_with = "any_case")]
    min_severity: Option<Severity>,
    /// The title of an HTML or Markdown report.
    title: Option<String>,
    /// Who the report is for.
    client: Option<String>,
    /// Who the report is from.
    auditor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Comparison {
    /// The id of an earlier audit. Findings are then marked as new, unchanged or fixed.
    baseline: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Format {
    Json,
    Text,
    Sarif,
    Markdown,
    MarkdownShort,
    Html,
    Gitlab,
    Dashboard,
}

const SARIF: &str = "application/sarif+json";
const GITLAB: &str = "application/vnd.gitlab.code-quality+json";
const DASHBOARD: &str = "application/vnd.miesc.dashboard+json";

pub(super) fn routes(api: &mut Api) {
    let scanning =
        api.operation(Method::POST, "/scan", "scan", "Run the built-in static analysis, and give its report");
    giving_report(scanning.body::<ScanRequest>()).to(scan);
    let reading = api.operation(Method::GET, "/audits/{id}/report", "getReport", "An audit's report, with its triage");
    giving_report(reading.query::<Comparison>().refuses(&[409])).to(report);
}

fn giving_report(operation: Operation<'_>) -> Operation<'_> {
    operation
        .query::<Presentation>()
        .gives::<Report>(200)
        .gives_as::<Map<String, Value>>(200, SARIF)
        .gives_as::<Vec<Value>>(200, GITLAB)
        .gives_as::<Map<String, Value>>(200, DASHBOARD)
        .gives_as::<String>(200, "text/plain")
        .gives_as::<String>(200, "text/markdown")
        .gives_as::<String>(200, "text/html")
        .may_be_busy()
}

async fn scan(
    State(jobs): App,
    Query(presentation): Query<Presentation>,
    Body(ScanRequest { code }): Body<ScanRequest>,
) -> Result<Response, Problem> {
    jobs.service.quickly(|service, stop| Ok(presentation.render(service.scan(code, stop)?, service))).await
}

async fn report(
    State(jobs): App,
    Path(id): Path<String>,
    Query(Comparison { baseline }): Query<Comparison>,
    Query(mut presentation): Query<Presentation>,
) -> Result<Response, Problem> {
    let service = std::sync::Arc::clone(&jobs.service);
    let render = move |service: &Service, _| {
        let Desk { report, audit, .. } = jobs.desk(&id, baseline.as_deref())?;
        let name = audit.project.rsplit('/').next().unwrap_or_default();
        presentation.title.get_or_insert_with(|| format!("Security audit of {name}"));
        Ok(presentation.render(report, service))
    };
    service.quickly(render).await
}

impl Presentation {
    fn render(self, mut report: Report, service: &Service) -> Response {
        const MARKDOWN: &str = "text/markdown; charset=utf-8";
        let Self { format, min_severity, title, client, auditor } = self;
        let (cover, least) = (&Cover { title, client, auditor }, min_severity.unwrap_or(Severity::Informational));
        report.retain_from(least);
        let (media_type, body) = match format.unwrap_or(Format::Json) {
            Format::Json => ("application/json", json::render(&report)),
            Format::Text => {
                ("text/plain; charset=utf-8", anstream::adapter::strip_str(&text::render(&report, least)).to_string())
            }
            Format::Sarif => (SARIF, sarif::render(&report, &service.auditor.checks())),
            Format::Markdown => (MARKDOWN, markdown::render(&report, cover)),
            Format::MarkdownShort => {
                (MARKDOWN, markdown::render_short(&report, cover, min_severity.unwrap_or(Severity::Medium)))
            }
            Format::Html => ("text/html; charset=utf-8", html::render(&report, cover)),
            Format::Gitlab => (GITLAB, gitlab::render(&report)),
            Format::Dashboard => (DASHBOARD, html::view(&report, cover)),
        };
        ([(CONTENT_TYPE, media_type)], body).into_response()
    }
}
