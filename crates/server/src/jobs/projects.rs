//! Which project an upload belongs to. Two clients may both call their folder `contracts`, so it goes by content.

use std::collections::BTreeSet;

use miesc_findings::SourceFile;
use schemars::JsonSchema;
use serde::Serialize;

use super::request::Prepared;
use super::{AuditRequest, Jobs};
use crate::problem::Problem;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ProjectSuggestion")]
pub(crate) struct Suggestion {
    /// The project that the code is recognised as, or else the request's `project` made into a name that none has yet.
    project: String,
    recognised: bool,
    /// Every project that has audits or decisions.
    projects: BTreeSet<String>,
    files_in_scope: usize,
}

impl Jobs {
    pub(crate) fn suggest(&self, request: &AuditRequest, prepared: &Prepared) -> Result<Suggestion, Problem> {
        let code = prepared.run.project().map_err(|error| prepared.refusal(&error))?;
        let (hashes, projects) = (SourceFile::hashes(&code), self.store.projects()?);
        let known = self.store.uploads()?.into_iter().find(|(_, earlier)| is_most_of(earlier, &hashes));
        let name = request.project.as_deref().unwrap_or(request.first_name());
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name} ({number})")));
        let unused = names.find(|name| !projects.contains(name)).unwrap_or_default();
        Ok(Suggestion {
            recognised: known.is_some(),
            project: known.map_or(unused, |(project, _)| project),
            projects,
            files_in_scope: code.files_in_scope().count(),
        })
    }

    pub(super) fn project_of(&self, request: &AuditRequest, prepared: &Prepared) -> Result<String, Problem> {
        if let Some(name) = request.project.as_ref().or(request.code.path.as_ref()) {
            return Ok(name.clone());
        }
        // Clients that send `sources` count on the first one's name to choose the project.
        if request.code.sources.is_some() && self.store.projects()?.contains(request.first_name()) {
            return Ok(request.first_name().to_owned());
        }
        Ok(self.suggest(request, prepared)?.project)
    }
}

/// Whether most of the `earlier` files are there unchanged. Unrelated projects share a copied library or two.
pub(super) fn is_most_of(earlier: &[String], now: &BTreeSet<String>) -> bool {
    2 * earlier.iter().filter(|hash| now.contains(*hash)).count() > earlier.len()
}
