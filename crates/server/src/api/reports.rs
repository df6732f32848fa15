//! Reports in every format: a scan's at once, and an audit's when it has ended.

use axum::extract::{Path, Query, State};
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use miesc_driver::Publisher;
use miesc_driver::settings::CoverSettings;
use miesc_findings::{Report, Severity};
use miesc_render::Format;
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
pub(super) struct Presentation {
    /// `json` by default. `dashboard` is the data that the live dashboard draws, in a form that may change.
    format: Option<Format>,
    /// List findings from this severity up.
    #[serde(default, deserialize_with = "any_case")]
    min_severity: Option<Severity>,
    /// The title of a PDF, HTML or Markdown report.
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

pub(super) fn routes(api: &mut Api) {
    let scanning =
        api.operation(Method::POST, "/scan", "scan", "Run the built-in static analysis, and give its report");
    giving_report(scanning.body::<ScanRequest>()).to(scan);
    let reading = api.operation(Method::GET, "/audits/{id}/report", "getReport", "An audit's report, with its triage");
    giving_report(reading.query::<Comparison>().refuses(&[409])).to(report);
}

pub(super) fn giving_report(operation: Operation<'_>) -> Operation<'_> {
    operation
        .query::<Presentation>()
        .gives::<Report>(200)
        .gives_as::<Map<String, Value>>(200, Format::Sarif.media_type())
        .gives_as::<Vec<Value>>(200, Format::Gitlab.media_type())
        .gives_as::<Map<String, Value>>(200, Format::Dashboard.media_type())
        .gives_as::<String>(200, "text/plain")
        .gives_as::<String>(200, "text/markdown")
        .gives_as::<String>(200, "text/html")
        .gives_as::<String>(200, Format::Pdf.media_type())
        .refuses(&[422])
        .may_be_busy()
}

async fn scan(
    State(jobs): App,
    Query(presentation): Query<Presentation>,
    Body(ScanRequest { code }): Body<ScanRequest>,
) -> Result<Response, Problem> {
    jobs.service.quickly(|service, stop| presentation.render(service.scan(code, stop)?.report)).await
}

async fn report(
    State(jobs): App,
    Path(id): Path<String>,
    Query(Comparison { baseline }): Query<Comparison>,
    Query(mut presentation): Query<Presentation>,
) -> Result<Response, Problem> {
    let service = std::sync::Arc::clone(&jobs.service);
    let render = move |_: &Service, _| {
        let Desk { report, audit, .. } = jobs.desk(&id, baseline.as_deref())?;
        let name = audit.project.rsplit('/').next().unwrap_or_default();
        presentation.title.get_or_insert_with(|| format!("Security audit of {name}"));
        presentation.render(report)
    };
    service.quickly(render).await
}

impl Presentation {
    pub(super) fn render(self, mut report: Report) -> Result<Response, Problem> {
        let Self { format, min_severity, title, client, auditor } = self;
        let cover = CoverSettings { title, client, auditor, ..CoverSettings::default() };
        let format = format.unwrap_or(Format::Json);
        let mut body = Publisher::new(format, min_severity, cover)?.publish(&mut report)?;
        if format == Format::Text {
            body = anstream::adapter::strip_bytes(&body).into_vec();
        }
        Ok(([(CONTENT_TYPE, format.media_type())], body).into_response())
    }
}
