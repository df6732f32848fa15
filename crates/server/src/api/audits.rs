//! Starting, following and ending audits.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::header::LOCATION;
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use tokio::sync::watch;

use super::openapi::PREFIX;
use super::{Api, App, Body};
use crate::jobs::{Audit, AuditPage, AuditRequest, Filter, Jobs};
use crate::problem::Problem;
use crate::service::blocking;

pub(super) fn routes(api: &mut Api) {
    api.operation(Method::POST, "/audits", "startAudit", "Queue an audit by every available analyzer")
        .body::<AuditRequest>()
        .gives::<Audit>(202)
        .with_header(202, "Location", "The audit's address.")
        .may_be_busy()
        .to(start);
    api.operation(Method::GET, "/audits", "listAudits", "List audits")
        .query::<Filter>()
        .gives::<AuditPage>(200)
        .to(list);
    api.operation(Method::GET, "/audits/{id}", "getAudit", "An audit's state and progress")
        .gives::<Audit>(200)
        .to(show);
    api.operation(Method::GET, "/audits/{id}/events", "followAudit", "The audit now and at each change, until it ends")
        .gives_as::<serde_json::Value>(200, "text/event-stream")
        .to(follow);
    api.operation(Method::POST, "/audits/{id}/cancel", "cancelAudit", "Stop an audit, and keep what it has found")
        .gives::<Audit>(200)
        .to(cancel);
    api.operation(Method::DELETE, "/audits/{id}", "deleteAudit", "Stop an audit, and delete it with its report")
        .gives_nothing()
        .to(delete);
}

async fn start(State(jobs): App, Body(request): Body<AuditRequest>) -> Result<impl IntoResponse, Problem> {
    let audit = blocking(move || jobs.submit(request)).await?;
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("{PREFIX}/audits/{}", audit.id))], Json(audit)))
}

async fn list(State(jobs): App, Query(filter): Query<Filter>) -> Result<Json<AuditPage>, Problem> {
    blocking(move || jobs.list(&filter)).await.map(Json)
}

async fn show(State(jobs): App, Path(id): Path<String>) -> Result<Json<Audit>, Problem> {
    blocking(move || jobs.audit(&id)).await.map(Json)
}

async fn cancel(State(jobs): App, Path(id): Path<String>) -> Result<Json<Audit>, Problem> {
    blocking(move || jobs.cancel(&id)).await.map(Json)
}

async fn delete(State(jobs): App, Path(id): Path<String>) -> Result<StatusCode, Problem> {
    blocking(move || jobs.delete(&id)).await.map(|()| StatusCode::NO_CONTENT)
}

/// Each event holds the whole audit, so a client that is slow or comes back has missed nothing that matters.
async fn follow(State(jobs): App, Path(id): Path<String>) -> Result<impl IntoResponse, Problem> {
    let follower = Follower { changes: jobs.changes(), jobs, id, sent: None };
    follower.read().await?;
    let events = futures_util::stream::unfold(follower, |mut follower| async move {
        let event = Event::default().json_data(follower.next().await?);
        Some((event, follower))
    });
    Ok(Sse::new(events).keep_alive(KeepAlive::default()))
}

struct Follower {
    jobs: Arc<Jobs>,
    id: String,
    changes: watch::Receiver<()>,
    sent: Option<Audit>,
}

impl Follower {
    async fn read(&self) -> Result<Audit, Problem> {
        let (jobs, id) = (Arc::clone(&self.jobs), self.id.clone());
        blocking(move || jobs.audit(&id)).await
    }

    /// `None` once the audit has ended, or is deleted.
    async fn next(&mut self) -> Option<&Audit> {
        if self.sent.as_ref().is_some_and(|sent| sent.state.is_final()) {
            return None;
        }
        loop {
            let audit = self.read().await.ok()?;
            if self.sent.as_ref() != Some(&audit) {
                return Some(self.sent.insert(audit));
            }
            self.changes.changed().await.ok()?;
        }
    }
}
