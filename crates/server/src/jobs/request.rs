//! The request for an audit, and its way to a run.

use miesc_driver::{Audited, Run};
use miesc_engine::Progress;
use miesc_findings::Layer;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::problem::Problem;
use crate::request::{AuditOptions, Code, MAX_NAME_BYTES};
use crate::upload::{Files, Unpacked};
use crate::{Roots, Service};

/// The code, as `files`, as `sources` or as a `path`, and how to audit it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({ "sources": { "Bank.sol": "contract Bank {}" }, "layers": [1, 7] }))]
pub(crate) struct AuditRequest {
    /// Audits of one project share their decisions. By default it is the path, or the project that the code is recognised
    /// as, or the name of the first source.
    pub project: Option<String>,
    /// A folder's files by their paths in it, with its settings. It is loaded as that folder on disk is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Files>,
    /// Leave these layers out of whatever the server's, the project's or this request's settings choose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<u8>", inner(range(min = 1, max = 7)))]
    pub skip_layers: Vec<Layer>,
    #[serde(flatten)]
    pub code: Code,
    #[serde(flatten)]
    pub options: AuditOptions,
}

pub(crate) struct Prepared {
    pub run: Run,
    upload: Option<Unpacked>,
}

impl AuditRequest {
    pub(crate) fn prepare(&self, service: &Service) -> Result<Prepared, Problem> {
        if self.project.as_ref().is_some_and(|name| name.trim().is_empty() || name.len() > MAX_NAME_BYTES) {
            return Err(Problem::invalid(format!("`project` is a name of up to {MAX_NAME_BYTES} bytes")));
        }
        let mut code = self.code.clone();
        if self.files.is_some() && (code.path.is_some() || code.sources.is_some()) {
            return Err(Problem::invalid("give only one of `files`, `sources` and `path`"));
        }
        let upload = self.files.as_ref().map(Unpacked::new).transpose()?;
        let subject = match &upload {
            Some(upload) => {
                code.path = Some(upload.target.clone());
                code.subject(&Roots::new(std::slice::from_ref(&upload.root))?)?
            }
            None => code.subject(&service.roots)?,
        };
        let run = service.operator.prepare(subject, Some(&self.options));
        let mut run = run.map_err(|error| refusal(&error, upload.as_ref()))?;
        run.plan.analyzers.retain(|selected| !self.skip_layers.contains(&selected.analyzer.info().layer));
        if run.plan.analyzers.is_empty() {
            return Err(Problem::invalid("no analyzer is left to run without those layers"));
        }
        Ok(Prepared { run, upload })
    }

    /// The name of the first uploaded file that is the project's own.
    pub(super) fn first_name(&self) -> &str {
        let is_library = |name: &str| ["@", "lib/", "node_modules/"].iter().any(|start| name.starts_with(start));
        let of_sources = self.code.sources.iter().flat_map(|sources| sources.keys()).min_by_key(|it| is_library(it));
        let of_files = || self.files.as_ref()?.keys().min_by_key(|it| (!it.ends_with(".sol"), is_library(it)));
        of_sources.or_else(of_files).map_or("", String::as_str)
    }
}

impl Prepared {
    pub(super) fn execute(&self, progress: &std::sync::Arc<dyn Progress>) -> Result<Audited, Problem> {
        let mut audited = self.run.execute(progress).map_err(|error| self.refusal(&error))?;
        if let Some(upload) = &self.upload {
            upload.leave(&mut audited.report);
        }
        Ok(audited)
    }

    pub(super) fn refusal(&self, error: &anyhow::Error) -> Problem {
        refusal(error, self.upload.as_ref())
    }
}

fn refusal(error: &anyhow::Error, upload: Option<&Unpacked>) -> Problem {
    let detail = format!("{error:#}");
    Problem::invalid(upload.map(|upload| upload.relative(&detail)).unwrap_or(detail))
}
