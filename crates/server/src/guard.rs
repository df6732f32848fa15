//! What a request has to pass before any route sees it, and what every response gets.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use crate::problem::Problem;

pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
const BODY_TIME: Duration = Duration::from_mins(1);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The secret that every client shows. It has no `Debug` or `Display`, so it cannot slip into a log.
#[derive(Clone)]
pub struct Token(Arc<str>);

impl Token {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string().into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    fn is_shown_in(&self, headers: &HeaderMap) -> bool {
        let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}

impl FromStr for Token {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let text = text.trim();
        ensure!(!text.is_empty(), "it is empty; unset it to have a token made");
        ensure!(text.bytes().all(|byte| byte.is_ascii_graphic()), "a token is ASCII, with no spaces");
        Ok(Self(text.into()))
    }
}

/// The names by which clients may address the server.
pub(crate) struct Hosts {
    pub names: Vec<String>,
    pub is_public: bool,
}

impl Hosts {
    /// A page elsewhere can point its own name at us, but cannot have one of our addresses as its name.
    fn check(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let is_ours = |authority: &Authority| match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) if self.is_public || address.is_loopback() => true,
            _ => self.names.iter().any(|name| name.eq_ignore_ascii_case(authority.host())),
        };
        let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()).filter(is_ours);
        let host =
            host.ok_or_else(|| Problem::forbidden("`Host` is not a name of this server; --allow-host adds one"))?;
        let is_same = |origin: &HeaderValue| {
            let origin = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            matches!(origin, Some(("http" | "https", authority)) if host == authority)
        };
        if headers.get_all(ORIGIN).iter().all(is_same) {
            Ok(())
        } else {
            Err(Problem::forbidden("pages of another origin may not call this server"))
        }
    }
}

/// Stands before every route.
pub(crate) async fn outer(State(hosts): State<Arc<Hosts>>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = match hosts.check(request.headers()) {
        Ok(()) => as_problem(next.run(request).await).await,
        Err(problem) => problem.into_response(),
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    // The route's pattern, since the address itself is the client's text.
    let (route, status) = (route.as_ref().map_or("-", MatchedPath::as_str), response.status().as_u16());
    crate::log(&format!("{method:.10} {route} {status} {}ms", started.elapsed().as_millis(), method = method.as_str()));
    response
}

/// Stands before the routes that need the token. No body is read for a stranger.
pub(crate) async fn inner(State(token): State<Token>, request: Request, next: Next) -> Result<Response, Problem> {
    if !token.is_shown_in(request.headers()) {
        return Err(Problem::new(StatusCode::UNAUTHORIZED, "send the server's token as `Authorization: Bearer TOKEN`"));
    }
    let (parts, body) = request.into_parts();
    let too_large = || Problem::too_large(format!("a body has to arrive whole, within {} MB", MAX_BODY_BYTES >> 20));
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let too_slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took over a minute to arrive");
    let bytes = tokio::time::timeout(BODY_TIME, to_bytes(body, MAX_BODY_BYTES)).await.map_err(too_slow)?;
    Ok(next.run(Request::from_parts(parts, Body::from(bytes.map_err(|_| too_large())?))).await)
}

/// The libraries refuse in plain text, or with no body at all.
async fn as_problem(response: Response) -> Response {
    let is_plain = response.headers().get(CONTENT_TYPE).is_none_or(|it| it.as_bytes().starts_with(b"text/plain"));
    if response.status().as_u16() < 400 || !is_plain {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let said = to_bytes(body, MAX_BODY_BYTES).await.unwrap_or_default();
    let detail = if said.is_empty() { "/openapi.json lists the routes".into() } else { String::from_utf8_lossy(&said) };
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    (parts.headers, Problem::new(parts.status, detail)).into_response()
}
