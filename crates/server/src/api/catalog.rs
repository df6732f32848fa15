//! What the server is, and what it can do.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::Method;
use miesc_driver::registry;
use miesc_findings::AnalyzerEntry;
use miesc_render::rules::{Entry, Page};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Api, App};
use crate::problem::Problem;

#[derive(Serialize, JsonSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    version: &'static str,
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
