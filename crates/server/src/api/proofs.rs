//! Reading code, running a test and recording a finding, as the MCP tools of those names do.

use axum::Json;
use axum::extract::{Query, State};
use axum::http::Method;
use axum::response::Response;
use miesc_driver::proving::Reading;
use schemars::JsonSchema;
use serde::Deserialize;

use super::reports::{Presentation, giving_report};
use super::{Api, App, Body};
use crate::notebook::{ReadRequest, Receipt, RunRequest, RunResult, Written};
use crate::problem::Problem;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RecordRequest {
    /// The project's folder; the first root by default.
    path: Option<String>,
    finding: Written,
}

#[derive(Deserialize, JsonSchema)]
struct Project {
    /// The project's folder; the first root by default.
    path: Option<String>,
}

pub(super) fn routes(api: &mut Api) {
    api.operation(
        Method::POST,
        "/read",
        "read",
        "Code with its callers and callees, or a project's fixtures and documents",
    )
    .body::<ReadRequest>()
    .gives::<Reading>(200)
    .may_be_busy()
    .to(read);
    api.operation(Method::POST, "/run", "run", "Run a Foundry test, and judge whether it does harm")
        .body::<RunRequest>()
        .gives::<RunResult>(200)
        .may_be_busy()
        .to(run);
    api.operation(Method::POST, "/record", "record", "Record a finding, whose evidence MIESC decides")
        .body::<RecordRequest>()
        .gives::<Receipt>(200)
        .refuses(&[404])
        .may_be_busy()
        .to(record);
    let reading = api.operation(Method::GET, "/record", "getRecorded", "A project's recorded findings, as a report");
    giving_report(reading.query::<Project>().refuses(&[404, 422])).to(recorded);
}

async fn read(State(jobs): App, Body(request): Body<ReadRequest>) -> Result<Json<Reading>, Problem> {
    jobs.service.read(request).await.map(Json)
}

async fn run(State(jobs): App, Body(request): Body<RunRequest>) -> Result<Json<RunResult>, Problem> {
    jobs.service.run_test(request).await.map(Json)
}

async fn record(State(jobs): App, Body(request): Body<RecordRequest>) -> Result<Json<Receipt>, Problem> {
    jobs.service.record(request.path, request.finding).await.map(Json)
}

async fn recorded(
    State(jobs): App,
    Query(Project { path }): Query<Project>,
    Query(presentation): Query<Presentation>,
) -> Result<Response, Problem> {
    jobs.service.quickly(|service, _| presentation.render(service.recorded(path)?)).await
}
