//! What the server is, and what it can do.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::Method;
use miesc_driver::registry;
use miesc_findings::{AnalyzerEntry, Layer};
use miesc_render::rules::{Entry, Page};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Api, App, Body};
use crate::jobs::{AuditRequest, Suggestion};
use crate::problem::Problem;

#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct PlannedAnalyzer {
    name: &'static str,
    layer: Layer,
}

pub(super) fn routes(api: &mut Api) {
    api.operation(Method::GET, "/health", "getHealth", "Whether the server answers")
        .gives::<Health>(200)
        .open_to(async || Json(Health { status: "ok", version: env!("CARGO_PKG_VERSION") }));
    api.operation(Method::GET, "/analyzers", "listAnalyzers", "Each analyzer, and whether it can run")
        .gives::<Vec<AnalyzerEntry>>(200)
        .may_be_busy()
        .to(analyzers);
    api.operation(
        Method::GET,
        "/rules",
        "listRules",
        "The weaknesses that findings are classified by, with their rules",
    )
    .gives::<Vec<Entry>>(200)
    .to(rules);
    api.operation(
        Method::GET,
        "/rules/{name}",
        "findRules",
        "The weaknesses with this id, rule or tag, such as SWC-107",
    )
    .gives::<Vec<Entry>>(200)
    .to(rule);
    api.operation(Method::GET, "/projects", "listProjects", "The paths of the roots, and of the projects in them")
        .gives::<Vec<String>>(200)
        .may_be_busy()
        .to(projects);
    api.operation(Method::POST, "/projects/suggest", "suggestProject", "The project that this code seems to belong to")
        .body::<AuditRequest>()
        .gives::<Suggestion>(200)
        .may_be_busy()
        .to(suggest);
    api.operation(Method::GET, "/plan", "getPlan", "The analyzers that an audit runs under the server's settings")
        .gives::<Vec<PlannedAnalyzer>>(200)
        .may_be_busy()
        .to(plan);
}

async fn analyzers(State(jobs): App) -> Result<Json<Vec<AnalyzerEntry>>, Problem> {
    jobs.service.analyzers().await.map(Json)
}

async fn rules() -> Json<Vec<Entry>> {
    Json(Page::all(&registry::checks()).into_iter().map(Entry::from).collect())
}

async fn rule(State(jobs): App, Path(name): Path<String>) -> Result<Json<Vec<Entry>>, Problem> {
    jobs.service.explain(&name).map(Json)
}

async fn projects(State(jobs): App) -> Result<Json<Vec<String>>, Problem> {
    let found = jobs.service.quickly(|service, _| Ok(service.roots.projects())).await?;
    Ok(Json(found.iter().filter_map(|path| path.to_str()).map(str::to_owned).collect()))
}

async fn suggest(State(jobs): App, Body(request): Body<AuditRequest>) -> Result<Json<Suggestion>, Problem> {
    let service = std::sync::Arc::clone(&jobs.service);
    service.quickly(move |service, _| jobs.suggest(&request, &request.prepare(service)?)).await.map(Json)
}

async fn plan(State(jobs): App) -> Result<Json<Vec<PlannedAnalyzer>>, Problem> {
    let planned = jobs.service.planned().await?;
    Ok(Json(planned.iter().map(|info| PlannedAnalyzer { name: info.name, layer: info.layer }).collect()))
}
