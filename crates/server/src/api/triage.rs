//! Decisions on findings.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use miesc_findings::triage::Edit;
use miesc_findings::{Decision, Finding, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Api, App, Body};
use crate::problem::Problem;
use crate::request::any_case;
use crate::service::blocking;

const MAX_TEXT_BYTES: usize = 64 << 10;
const TRIAGE_FILE: &str = "application/jsonl";

/// What is left out stays as it is, and empty text takes a part away. Texts are Markdown, the title aside.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TriageEdit {
    decision: Option<Decision>,
    #[serde(default, deserialize_with = "any_case")]
    severity: Option<Severity>,
    /// Why it was decided so.
    note: Option<String>,
    title: Option<String>,
    description: Option<String>,
    recommendation: Option<String>,
    /// The client's answer.
    response: Option<String>,
}

type Ids = Path<(String, String)>;

pub(super) fn routes(api: &mut Api) {
    const TRIAGE: &str = "/audits/{id}/findings/{finding}/triage";
    api.operation(Method::GET, "/audits/{id}/findings/{finding}", "getFinding", "One finding, with its triage")
        .gives::<Finding>(200)
        .refuses(&[409])
        .to(finding);
    api.operation(Method::PATCH, TRIAGE, "decide", "Decide on a finding, in every audit of the project")
        .body::<TriageEdit>()
        .gives::<Finding>(200)
        .refuses(&[409])
        .to(decide);
    api.operation(Method::DELETE, TRIAGE, "clearDecision", "Forget all that was recorded for a finding")
        .gives_nothing()
        .refuses(&[409])
        .to(clear);
    api.operation(Method::GET, "/audits/{id}/triage", "getTriage", "The project's decisions, as a miesc-triage.jsonl")
        .gives_as::<String>(200, TRIAGE_FILE)
        .refuses(&[409])
        .to(file);
}

async fn finding(State(jobs): App, Path((id, finding)): Ids) -> Result<Json<Finding>, Problem> {
    blocking(move || jobs.desk(&id, None)?.finding(&finding).cloned()).await.map(Json)
}

async fn decide(
    State(jobs): App,
    Path((id, finding)): Ids,
    Body(edit): Body<TriageEdit>,
) -> Result<Json<Finding>, Problem> {
    let TriageEdit { decision, severity, note, title, description, recommendation, response } = edit;
    let texts = [&note, &title, &description, &recommendation, &response];
    if texts.into_iter().flatten().any(|text| text.len() > MAX_TEXT_BYTES) {
        return Err(Problem::too_large(format!("a text may have {} KB", MAX_TEXT_BYTES >> 10)));
    }
    let edit = Edit { decision, severity, note, title, description, recommendation, response };
    if edit == Edit::default() {
        return Err(Problem::invalid("give a `decision`, or another part to change"));
    }
    blocking(move || jobs.decide(&id, &finding, Some(edit))?.finding(&finding).cloned()).await.map(Json)
}

async fn clear(State(jobs): App, Path((id, finding)): Ids) -> Result<StatusCode, Problem> {
    blocking(move || jobs.decide(&id, &finding, None)).await.map(|_| StatusCode::NO_CONTENT)
}

async fn file(State(jobs): App, Path(id): Path<String>) -> Result<impl IntoResponse, Problem> {
    Ok(([(CONTENT_TYPE, TRIAGE_FILE)], blocking(move || Ok(jobs.desk(&id, None)?.ledger().to_text())).await?))
}
