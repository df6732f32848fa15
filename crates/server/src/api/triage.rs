//! Decisions on findings.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use miesc_findings::triage::Edit;
use miesc_findings::{Decision, Finding, Rating, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Api, App, Body};
use crate::jobs::Change;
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
    /// The id of the finding that this one repeats. It is a decision by itself.
    duplicate_of: Option<String>,
    impact: Option<Rating>,
    likelihood: Option<Rating>,
    /// The note as the client last saw it, or empty text. If another has changed it since, the edit is refused.
    previous_note: Option<String>,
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

/// One change of many findings: either an `edit` or `clear`. All are changed, or none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BulkTriage {
    /// Their ids.
    findings: BTreeSet<String>,
    edit: Option<TriageEdit>,
    /// Forget all that was recorded for them.
    #[serde(default)]
    clear: bool,
}

impl TryFrom<TriageEdit> for Change {
    type Error = Problem;

    fn try_from(asked: TriageEdit) -> Result<Self, Problem> {
        let TriageEdit {
            decision,
            duplicate_of,
            impact,
            likelihood,
            previous_note,
            severity,
            note,
            title,
            description,
            recommendation,
            response,
        } = asked;
        let texts = [&note, &title, &description, &recommendation, &response];
        if texts.into_iter().flatten().any(|text| text.len() > MAX_TEXT_BYTES) {
            return Err(Problem::too_large(format!("a text may have {} KB", MAX_TEXT_BYTES >> 10)));
        }
        let decision = decision.or(duplicate_of.is_some().then_some(Decision::Duplicate));
        if (decision == Some(Decision::Duplicate)) != duplicate_of.is_some() {
            return Err(Problem::invalid("the decision `duplicate` goes with `duplicate_of`, and no other does"));
        }
        let edit = Edit {
            decision,
            duplicate_of,
            severity,
            impact,
            likelihood,
            note,
            title,
            description,
            recommendation,
            response,
        };
        if edit == Edit::default() {
            return Err(Problem::invalid("give a `decision`, or another part to change"));
        }
        Ok(Self::Edit { edit: Box::new(edit), previous_note })
    }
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
    api.operation(Method::PATCH, "/audits/{id}/triage", "decideMany", "Decide on many findings at once")
        .body::<BulkTriage>()
        .gives::<Vec<Finding>>(200)
        .refuses(&[409])
        .to(decide_many);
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
    let change = edit.try_into()?;
    blocking(move || jobs.decide(&id, std::slice::from_ref(&finding), change)?.finding(&finding).cloned())
        .await
        .map(Json)
}

async fn decide_many(
    State(jobs): App,
    Path(id): Path<String>,
    Body(BulkTriage { findings, edit, clear }): Body<BulkTriage>,
) -> Result<Json<Vec<Finding>>, Problem> {
    let change = match (edit, clear) {
        _ if findings.is_empty() => return Err(Problem::invalid("`findings` holds no id")),
        (Some(edit), false) => edit.try_into()?,
        (None, true) => Change::Clear,
        _ => return Err(Problem::invalid("give either `edit` or `clear`")),
    };
    let desk = blocking({
        let ids = Vec::from_iter(findings.clone());
        move || jobs.decide(&id, &ids, change)
    });
    let report = desk.await?.report;
    Ok(Json(report.findings.into_iter().chain(report.fixed).filter(|it| findings.contains(&it.id)).collect()))
}

async fn clear(State(jobs): App, Path((id, finding)): Ids) -> Result<StatusCode, Problem> {
    blocking(move || jobs.decide(&id, &[finding], Change::Clear)).await.map(|_| StatusCode::NO_CONTENT)
}

async fn file(State(jobs): App, Path(id): Path<String>) -> Result<impl IntoResponse, Problem> {
    Ok(([(CONTENT_TYPE, TRIAGE_FILE)], blocking(move || Ok(jobs.desk(&id, None)?.ledger().to_text())).await?))
}
