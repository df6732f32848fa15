//! REST, the live dashboard and MCP.
//!
//! Both protocols turn a `request` into a run of the driver, by way of the [`Service`], so they give the command
//! line's findings. `api` adds a queue of `jobs` that outlasts the process, and `mcp` adds results that fit an
//! assistant's context. `http` listens, and lets in only what the `guard` passes.

mod api;
mod dashboard;
mod guard;
mod http;
mod jobs;
mod mcp;
mod notebook;
mod operator;
mod problem;
mod request;
mod roots;
mod service;
mod upload;

pub use guard::Token;
pub use http::{Config, Server};
pub use mcp::serve_standard_streams;
pub use operator::Operator;
pub use roots::Roots;
pub use service::Service;

/// Writes a line to standard error. Nothing that a client sent belongs in it.
fn log(line: &str) {
    let now = humantime::format_rfc3339_millis(std::time::SystemTime::now());
    // A log that nobody reads any more is no reason to stop serving.
    let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{now} {line}\n").as_bytes());
}
