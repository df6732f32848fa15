//! The REST API.

mod audits;
mod catalog;
mod openapi;
mod proofs;
mod reports;
mod triage;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use miesc_syntax::SourceText;
use serde::de::DeserializeOwned;

use self::openapi::{Api, Routes};
use crate::jobs::Jobs;
use crate::problem::Problem;
use crate::request::parse;

type App = axum::extract::State<Arc<Jobs>>;

/// The routes that anyone may call, and those that need the token.
pub(crate) fn routers() -> (Routes, Routes) {
    let (open, closed, document) = api().finish();
    let document = Bytes::from(miesc_render::json::pretty(&document));
    (open.route("/openapi.json", get(([(CONTENT_TYPE, "application/json")], document))), closed)
}

fn api() -> Api {
    let mut api = Api::new();
    for add in [catalog::routes, audits::routes, reports::routes, proofs::routes, triage::routes] {
        add(&mut api);
    }
    api
}

/// A JSON body, whatever its `Content-Type`, and with or without a byte order mark.
struct Body<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let bytes =
            Bytes::from_request(request, state).await.map_err(|it| Problem::new(it.status(), it.body_text()))?;
        let malformed = |error| Problem::new(StatusCode::BAD_REQUEST, format!("the body is no JSON object: {error}"));
        parse(&serde_json::from_str(SourceText::decode(&bytes).as_str()).map_err(malformed)?).map(Self)
    }
}
